"""A real server behind nginx with TLS, set up as docs/deploying.md says, and used in Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
import trustme
from playwright.sync_api import expect

from tests.support.install import PASSWORD, wait_until
from tests.support.rules import cards, rules_for

ROOT = Path(__file__).parents[2]
NOTE_VIOLATIONS = """if (window === top) addEventListener("securitypolicyviolation", (event) => {
  throw new Error(`${location.pathname}: ${event.violatedDirective} ${event.blockedURI}`);
})"""
REACH_OUT = """async (address) => Promise.all([() => document.cookie, () => top.document.title, () => fetch(address)].map(
  async (attempt) => { try { await attempt(); return true } catch { return false } }))"""


@contextmanager
def nginx(folder, port, upstream):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("nginx is not installed")
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := folder / "crawl.pem")
    text = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deploying.md").read_text(), re.DOTALL)[1]
    text = re.sub(r"/etc/ssl/crawl\.\w+", str(pem), text).replace("/var/log/nginx", str(folder))
    text = text.replace("listen 443", f"listen 127.0.0.1:{port}").replace("http://127.0.0.1:8000", upstream)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    text += "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    top = f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{top} http {{ access_log off; {text} }}")
    process = subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"])
    try:
        wait_until(lambda: process.poll() is not None or (folder / "nginx.pid").exists())
        yield
    finally:
        process.terminate()
        process.wait(30)


@pytest.fixture
def public_url(install):
    with socket.create_server(("127.0.0.1", 0)) as free:
        install.env["WEBCRAWL_PUBLIC_URL"] = f"https://127.0.0.1:{free.getsockname()[1]}"
    return install.env["WEBCRAWL_PUBLIC_URL"]


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_team_works_through_the_proxy_within_the_content_policy(install, public_url, site, chromium, tmp_path):
    server, errors = install.serve(), []
    context = chromium.new_context(ignore_https_errors=True, base_url=public_url)
    context.add_init_script(NOTE_VIOLATIONS)
    (page := context.new_page()).on("pageerror", lambda error: errors.append(error))
    hostile = "<script>top.document.title = 'taken'</script>"
    run = server.run_rules(rules_for(site.serve("/", cards("a", "b") + hostile), {"t": "a"}, selector="li"))["id"]
    direct = requests.get(f"{server.url}/sign-in/", timeout=30)
    assert (direct.status_code, "X-Forwarded-Proto" in direct.text) == (400, True)

    with nginx(tmp_path, public_url.rpartition(":")[2], server.url), context:
        assert "max-age" in page.goto(server.setup_link).headers["strict-transport-security"]
        page.get_by_label("Username").fill("ada")
        page.get_by_label("Password").fill(PASSWORD)
        click(page, "Create admin")
        page.get_by_role("button", name="Sign out").wait_for()
        assert all(cookie["secure"] for cookie in context.cookies())
        with page.expect_websocket() as opened:
            page.goto(f"/runs/{run}/")
        assert opened.value.url.startswith("wss:")
        for path in ("", "wall/", "templates/", "schedules/new/?spider=test", "spiders/test/trends/", "admin/audit/"):
            assert page.goto(f"/{path}").ok
        watch = "url => new Promise(done => Object.assign(new WebSocket(url), {onmessage: () => done(1), onclose: () => done(0)}))"
        assert page.evaluate(watch, opened.value.url)

        page.goto("/spiders/test/edit/")
        expect(page.frame_locator("iframe").get_by_text("b", exact=True)).to_be_visible()
        assert page.frames[1].evaluate(REACH_OUT, f"{public_url}/spiders/") == [False] * 3
        expect(page.locator(".ace_editor .ace_scroller")).to_have_css("position", "absolute")

        page.goto("/spiders/test/data/")
        click(page, "Download")
        page.get_by_role("link", name="Link for a spreadsheet").click()
        click(page, "Make the link")
        url = page.get_by_label("Address").input_value()
        assert context.request.get(url).text().split()[1:] == ["a", "b"]

        page.goto("/admin/users/")
        page.get_by_label("Username").fill("bo")
        click(page, "Make an invitation link")
        page.goto(link := page.get_by_label("Link", exact=True).input_value())
        page.get_by_label("Password").fill(PASSWORD)
        click(page, "Save and sign in")
        page.get_by_role("link", name="bo", exact=True).click()
        expect(page.get_by_text("No tokens yet")).to_be_visible()
    logs = server.log.read_text() + (tmp_path / "webcrawl.log").read_text()
    assert (errors, [one for one in (url[-20:], link.split("/")[-3], "Traceback") if one in logs]) == ([], [])


def test_the_deployment_checks_are_clean(install, public_url):
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    checked = subprocess.run(command, env=install.env, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stderr
