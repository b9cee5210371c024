"""The command `repair`."""

import mimetypes
import time
from pathlib import Path

from webcrawl.cli.failures import UsageError, say
from webcrawl.cli.inputs import read_file, read_rules
from webcrawl.cli.output import write
from webcrawl.rules.errors import excerpt
from webcrawl.rules.interface import Response
from webcrawl.rules.repair.outcome import Mend
from webcrawl.rules.repair.proposing import repair_page
from webcrawl.rules.urls import web_url
from webcrawl.rules.values import as_text


def run_repair(rules_file: Path, before: Path, after: Path, url: str | None, param_options: list[str]) -> int:
    loaded, params = read_rules(rules_file, param_options)
    if url and not web_url(url):
        raise UsageError("--url names the address of the saved pages, starting with https:// or http://.")
    address = (url and web_url(url)) or loaded.plans(params)[0].first_request().url

    def page(file: Path) -> Response:
        body = read_file(file, int(loaded.rules.runtime.max_body_mb * 1e6))
        return Response(address, body, mimetypes.guess_type(file)[0] or "", time.time())

    repair = repair_page(loaded, params, before=page(before), after=page(after))
    for mend in repair.mends:
        say(_describe(mend))
    for refusal in repair.refusals:
        say(f"{refusal.label} ({refusal.place}) cannot be repaired. {refusal.reason}")
    if repair.refusals:
        return 3
    if not repair.mends:
        say("The rules work on the new page as they are.")
    write([repair.text.encode()], None)
    return 0


def _describe(mend: Mend) -> str:
    lines = [f"{mend.label}: {mend.old_path}  ->  {mend.new_path}", *mend.evidence]
    for example in mend.examples[:2]:
        before, mended = (excerpt(as_text(value)) for value in (example.before, example.mended))
        lines.append(f"Was {before}, now {mended}.")
    return "\n  ".join(lines)
