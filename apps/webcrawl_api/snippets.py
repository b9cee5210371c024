"""A spider's calls, ready to paste. Each runs it and prints its records as JSON Lines."""

import json
import shlex
from urllib.parse import quote

from webcrawl.web.shapes import Json


def _curl(origin: str, name: str, params: Json) -> str:
    token = '-H "Authorization: Bearer $WEBCRAWL_TOKEN"'
    body = shlex.quote(json.dumps({"params": params}, ensure_ascii=False))
    return f"""\
api={shlex.quote(origin + "/api/v1")}
run=$(curl -sS {token} \\
  -d {body} \\
  "$api/spiders/{quote(name, safe="")}/runs/?wait=600")
printf '%s\\n' "$run" >&2
id=$(printf '%s' "$run" | sed -n 's/^{{"id":\\([0-9]*\\).*/\\1/p')
[ -n "$id" ] && curl -sS {token} "$api/runs/$id/items/?format=jsonl"
"""


def _python(origin: str, name: str, params: Json) -> str:
    return f"""\
import json

from webcrawl.client import Client

client = Client({origin!r})  # Reads WEBCRAWL_TOKEN.
run = client.run({name!r}, {params!r})
if not run.is_accepted:
    raise SystemExit(f'{{run.state}}: {{run.reason}}')
for record in client.items(run):
    print(json.dumps(record))
"""


def _javascript(origin: str, name: str, params: Json) -> str:
    text = json.dumps({"params": params}, ensure_ascii=False)
    # An object literal would round long numbers, and take a key named __proto__ for its prototype.
    is_plain = "__proto__" not in text and json.loads(text, parse_int=float) == {"params": params}
    body = f"JSON.stringify({text})" if is_plain else json.dumps(text, ensure_ascii=False)
    return f"""\
async function call(path, options) {{
  const headers = {{ Authorization: `Bearer ${{process.env.WEBCRAWL_TOKEN}}` }};
  const response = await fetch({json.dumps(origin + "/api/v1/")} + path, {{ headers, ...options }});
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}}

const body = {body};
let run = await (await call("spiders/{quote(name, safe="")}/runs/", {{ method: "POST", body }})).json();
while (["queued", "running"].includes(run.state)) run = await (await call(`runs/${{run.id}}/?wait=25`)).json();
if (!["succeeded", "partial"].includes(run.state)) throw new Error(`${{run.state}}: ${{run.reason}}`);
console.log(await (await call(`runs/${{run.id}}/items/?format=jsonl`)).text());
"""


def snippets_for(origin: str, name: str, params: Json) -> list[tuple[str, str, str]]:
    """Each one's language, what it needs, and its text."""
    return [
        ("curl", "For sh, bash and zsh. It waits up to ten minutes.", _curl(origin, name, params)),
        ("Python", "Needs the webcrawl package.", _python(origin, name, params)),
        ("JavaScript", "For Node 18 or later. Save it as run.mjs.", _javascript(origin, name, params)),
    ]
