"""Programs that a user would have: the calls on a spider's page, and a client made from the document."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.install import json_lines
from tests.support.rules import cards, rules_for

TOOLS = Path(__file__).parents[2] / ".tools/typescript/node_modules"
ODD = 'it\'s "$HOME" `id` \\n ${x} </pre> 壶\n!#'
needs_node = pytest.mark.skipif(not (shutil.which("node") and TOOLS.is_dir()), reason="scripts/test gets Node's tools")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@needs_node
def test_a_typescript_client_made_from_the_document_checks_types_and_starts_a_run(shared_server, site, tmp_path):
    shutil.copytree(Path(__file__).with_name("typescript"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "node_modules").symlink_to(TOOLS)
    (tmp_path / "openapi.json").write_text(json.dumps(shared_server.get("schema/")))
    output_of(TOOLS / ".bin/openapi-typescript", "openapi.json", "-o", "webcrawl.ts", cwd=tmp_path)
    options = ("--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext")
    output_of(TOOLS / ".bin/tsc", *options, "run.ts", cwd=tmp_path)

    url = site.serve("/", lambda asked: cards(asked.query["q"]))
    printed = output_of("node", "run.js", f"{shared_server.url}/api/v1", shared_server.token, url, cwd=tmp_path)
    assert json.loads(printed) == ["succeeded", 1, [{"name": "kettle"}], 1]


@needs_node
def test_the_calls_on_a_spiders_page_run_as_copied_and_the_reference_works_offline(shared_server, site, page):
    params = {"q": ODD, "id": 2**53 + 1, "new": True, "none": None}
    rules = rules_for(site.serve("/", cards("lamp")) + "?q={q}&id={id}", {"name": "a"}, name="odd.v2", params=params)
    assert shared_server.api("POST", "spiders/", {"rules": rules}).status_code == 201
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    shared_server.sign_in(page)
    page.goto(f"{shared_server.url}/spiders/odd.v2/")
    page.get_by_role("link", name="API", exact=True).click()

    runners = {"curl": ["sh"], "Python": [sys.executable], "JavaScript": ["node", "--input-type=module"]}
    for language, runner in runners.items():
        snippet = page.get_by_role("region", name=language)
        snippet.get_by_role("button", name="Copy").click()
        snippet.get_by_role("button", name="Copied").wait_for()
        text, env = (
            page.evaluate("navigator.clipboard.readText()"),
            os.environ | {"WEBCRAWL_TOKEN": shared_server.token},
        )
        assert json_lines(output_of(*runner, input=text, env=env)) == [{"name": "lamp"}], language
    assert [run["params"] for run in shared_server.every("spiders/odd.v2/runs/")] == [params] * 3

    page.get_by_role("link", name="API reference").click()
    page.get_by_role("button", name="Authorize").click()
    page.get_by_label("auth-bearer-value").fill(shared_server.token)
    page.get_by_label("Apply credentials").click()
    page.get_by_role("button", name="Close").last.click()
    page.get_by_text("List the spiders").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    page.locator(".live-responses-table").get_by_text("odd.v2").wait_for()
    assert [url for url in asked if not url.startswith((shared_server.url, "data:"))] == complaints == []
