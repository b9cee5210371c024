"""The product as pip installs it, far from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import requests

from tests.support.install import Install
from tests.support.rules import rules_for

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}")


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def build_wheel(folder):
    run(UV, "build", "--quiet", "--out-dir", folder, cwd=ROOT)
    [wheel] = folder.glob("*.whl")
    tops = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert all(top.startswith("webcrawl") for top in tops), tops
    return wheel


@pytest.mark.timeout(600)
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_webcrawl_crawls_and_serves(site, tmp_path, origin):
    if not UV or (origin == "git" and not (shutil.which("git") and (ROOT / ".git").exists())):
        pytest.skip("uv is not installed, or this is no git checkout")
    requirement = build_wheel(tmp_path) if origin == "wheel" else f"git+{ROOT.as_uri()}"
    locked = run(UV, "export", "--quiet", "--frozen", "--no-dev", "--no-hashes", "--no-emit-project", cwd=ROOT)
    (tmp_path / "locked.txt").write_text(locked)
    run(UV, "venv", "--quiet", "--python", sys.executable, "venv", cwd=tmp_path)
    run(UV, "pip", "install", "--quiet", "--python", "venv", "--constraint", "locked.txt", requirement, cwd=tmp_path)

    with Install(tmp_path) as install:
        install.program = tmp_path / "venv/bin/webcrawl"
        fields = {"t": "//h1", "d": "p | date", "n": "i | re('.+') | float", "j": "b | json('$..a')"}
        rules = rules_for(site.serve("/", '<h1>x</h1><p>4 March 2025</p><i>1,299</i><b>{"a":1}'), fields, locale="de")
        assert install.run("crawl", install.write_rules(rules)).stdout == '{"t":"x","d":"2025-03-04","n":1.299,"j":1}\n'

        server, browser = install.serve(), requests.Session()
        assert server.run_rules(rules)["state"] == "succeeded"
        browser.get(server.setup_link)
        form = {
            "username": "admin",
            "password": "a long password",
            "csrfmiddlewaretoken": browser.cookies["webcrawl_csrf"],
        }
        browser.post(server.setup_link, form)
        assets = re.findall(r'"(/static/[^"]+)"', browser.get(f"{server.url}/new/").text)
        assert len(assets) > 6
        assert {browser.get(server.url + asset).status_code for asset in assets} == {200}
