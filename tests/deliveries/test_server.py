from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.deliveries import rules_of, stock
from tests.support.install import wait_until


def ended(server, path):
    return wait_until(lambda: all(one["finished_at"] for one in server.every(path)) and server.every(path))


def test_the_api_adds_tests_delivers_and_redelivers(shared_server, site, other_site, tmp_path):
    server, admin = shared_server, shared_server.install.run("token", "boss", "--role", "admin").stdout.strip()
    editor = server.install.run("token", "ed", "--role", "editor").stdout.strip()
    body = {"name": "hooks", "uri": other_site.serve("/t0ken", "ok")}
    assert server.api("POST", "destinations/", body, token=editor).status_code == 403
    assert server.api("POST", "destinations/", body | {"uri": "x\0"}, token=admin).status_code == 400
    shown = server.api("POST", "destinations/", body, token=admin).json()
    assert shown["uri"] == f"{other_site.origin}/********"
    assert server.api("PUT", "destinations/hooks/", shown, token=admin).json() == shown
    assert server.api("POST", "destinations/hooks/test/", token=admin).json()["ok"]

    run = server.run_rules(rules_of(stock(site, [(1, "a")]), {"type": "file", "path": f"{tmp_path}/a.csv"}, name="api"))
    [file] = ended(server, f"runs/{run['id']}/deliveries/")
    download = server.api("GET", server.url + file["download"])
    assert (download.content.decode("utf-8-sig"), list(tmp_path.iterdir())) == ("id,v\r\n1,a\r\n", [])
    assert download.headers["Content-Disposition"] == 'attachment; filename="a.csv"'

    assert server.api("POST", "spiders/api/outputs/", {"type": "webhook", "destination": "hooks"}).json()["number"] == 2
    [sent] = server.api("POST", "spiders/api/outputs/2/send/").json()["results"]
    ended(server, "spiders/api/deliveries/")
    assert server.api("POST", f"deliveries/{sent['id']}/cancel/").status_code == 409
    assert server.api("POST", f"deliveries/{sent['id']}/redeliver/").status_code == 202
    assert [one["state"] for one in ended(server, "spiders/api/deliveries/")] == ["delivered"] * 3
    secret = server.api("POST", "destinations/hooks/signing-secret/", token=admin).json()["secret"]
    events = [Webhook(secret).verify(asked.body, dict(asked.headers))["type"] for asked in other_site.asked]
    assert events == ["webcrawl.test", "webcrawl.items", "webcrawl.items"]
    assert server.api("DELETE", "spiders/api/outputs/1/").status_code == 204
    assert [one["label"] for one in server.every("spiders/api/outputs/")] == ["Webhook in hooks"]
    assert server.api("DELETE", "spiders/api/").status_code == 204


def test_an_output_is_added_without_yaml(shared_server, page, site, tmp_path):
    run = shared_server.run_rules(rules_of(stock(site, [(1, "a")]), [], name="forms", key=[]))
    shared_server.sign_in(page, "boss", "admin")
    page.goto(f"{shared_server.url}/admin/destinations/new/")
    page.get_by_label("Name").fill("warehouse")
    page.get_by_label("Address").fill(f"sqlite:///{tmp_path}/a.db")
    page.get_by_role("button", name="Save and test").click()
    expect(page.get_by_role("alert")).to_contain_text("starts with https://")
    page.get_by_role("combobox").select_option("sql")
    page.get_by_role("button", name="Save and test").click()
    expect(page.get_by_text("warehouse: The connection works.")).to_be_visible()

    page.goto(f"{shared_server.url}/spiders/forms/")
    for link in ("Deliveries", "Add an output", "SQL database"):
        page.get_by_role("link", name=link).click()
    expect(page.get_by_label("this spider has no key")).to_have_value("id")
    page.get_by_label("Table").fill("products")
    page.get_by_role("button", name="Add and test").click()
    page.get_by_role("button", name="Send now").click()
    page.get_by_text("delivered", exact=True).wait_for()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Remove the output").click()
    expect(page.get_by_text("No outputs yet")).to_be_visible()
    page.goto(f"{shared_server.url}/runs/{run['id']}/")
    page.get_by_role("link", name="SQL database products in warehouse").click()
    expect(page.get_by_text("Every record arrived.")).to_be_visible()


def test_deleting_a_spider_tells_of_what_has_not_arrived(shared_server, page, site):
    output = {"type": "webhook", "url": site.url("/missing")}
    shared_server.run_rules(rules_of(stock(site, [(1, "a")]), output, name="doomed"))
    shared_server.sign_in(page)
    page.goto(f"{shared_server.url}/spiders/doomed/delete/")
    expect(page.get_by_text("of which 1 has not been sent yet")).to_be_visible()
    refused = shared_server.api("DELETE", "spiders/doomed/")
    assert (refused.status_code, len(shared_server.every("spiders/doomed/deliveries/"))) == (409, 1)
    assert "?drop_deliveries=true" in refused.json()["detail"]
    assert shared_server.api("DELETE", "spiders/doomed/?drop_deliveries=true").status_code == 204
