from playwright.sync_api import expect

from tests.support.postgres import free_port
from tests.support.rules import rules_for


def test_an_admin_sets_up_pools_and_a_run_uses_them(install, page, proxy, site):
    def press(name):
        page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).click()

    server, good = install.serve(), proxy("microsocks", "ada", "s3cr3t")
    server.sign_in(page, role="admin")
    press("Admin")
    press("Proxy pools")
    press("New pool")
    page.get_by_label("Name").fill("main")
    page.get_by_label("Proxies, one a line").fill(f"{good.line}\n127.0.0.1")
    press("Create the pool")
    expect(page.get_by_role("alert")).to_contain_text("Line 2 of your list: It is not a proxy")
    page.get_by_label("Proxies, one a line").fill(f"127.0.0.1:{free_port()}")
    press("Add")
    expect(page.locator("tbody .badge")).to_have_text(["live", "down"])
    press(f"127.0.0.1:{good.port}")
    press("Save and test")
    expect(page.get_by_role("status")).to_contain_text("passed the test")
    press("Test now")
    expect(page.get_by_role("status")).to_have_text("1 of 2 proxies passed the test.")

    press("User agents")
    press("New pool")
    press("Add the mobile set")
    page.get_by_label("Name").fill("phones")
    page.get_by_label("Name").press("Enter")
    expect(page.get_by_role("status")).to_have_text("The pool phones is saved.")

    runtime = {"proxy_pool": "main", "agent_pool": "phones"}
    run = server.run_rules(rules_for(site.serve("/", "<h1>x</h1>"), {"title": "h1"}, runtime=runtime))
    assert (run["state"], site.peers) == ("succeeded", {good.exit}) and "Mobile" in site.asked[0].headers["User-Agent"]
    page.goto(f"{server.url}/admin/proxy-pools/main/")
    expect(page.locator(".subject")).to_contain_text("100% of 2 requests")
    assert not any(word in server.log.read_text() for word in ("Traceback", "s3cr3t"))
