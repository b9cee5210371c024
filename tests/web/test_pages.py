import itertools
import json

import pytest
from playwright.sync_api import expect

from tests.support.rules import cards, rules_for
from tests.support.site import Reply

ROW = {"name": "a", "_url": "a::attr(href)"}
LINKS = {"selector": "li", "follow": {"field": "_url", "extract": {"fields": {"title": "h1"}}}}
names = (f"spider-{number}" for number in itertools.count())


@pytest.fixture
def server(shared_server, page):
    shared_server.sign_in(page)
    yield shared_server
    assert "Traceback" not in shared_server.log.read_text()


def shop(site, size, **keys):
    site.serve("/p", lambda asked: f"<h1>Title {asked.query['n']}</h1>")
    return rules_for(site.serve("/", cards(*range(size), link="/p?n={}")), ROW, name=next(names), **LINKS, **keys)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_failures_are_grouped_and_can_be_retried(site, server, page):
    for number, status in enumerate([403, 403, 404]):
        site.serve(f"/p?n={number}", Reply(status=status), "<h1>Back</h1>")
    page.goto(f"{server.url}/runs/{server.run_rules(shop(site, 60), wait=0)['id']}/")
    expect(page.locator("h1 .badge").first).to_have_text("partial")
    expect(page.locator("[data-region=causes] tbody b")).to_have_text(["HTTP 403", "HTTP 404"])
    page.locator("[data-region=causes]").get_by_role("link", name="2", exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(2)
    click(page, "Retry failed pages")
    expect(page.locator("h1 .badge")).to_have_text("succeeded")
    page.locator("[data-tab=items]").click()
    page.get_by_role("link", name="Next items").click()
    expect(page.locator("tbody td:first-of-type")).to_have_text([str(n) for n in range(50, 60)])


def test_a_run_is_paused_resumed_cancelled_and_deleted(site, server, page):
    rules = shop(site, 200, runtime={"rate_limit": 5})
    page.goto(f"{server.url}/runs/{server.run_rules(rules, wait=0)['id']}/")
    expect(page.locator("h1 .badge")).to_have_text("running")
    for button, state in [("Pause", "paused"), ("Resume", "running"), ("Cancel run", "cancelled")]:
        click(page, button)
        expect(page.locator("h1 .badge")).to_have_text(state)
    page.get_by_role("link", name="Delete").click()
    click(page, "Delete the run")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    page.get_by_role("link", name="Delete").click()
    click(page, "Delete the spider")
    assert server.api("GET", f"spiders/{rules['name']}/").status_code == 404


def test_params_are_typed_into_the_spiders_page_and_kept_for_another_run(site, server, page):
    url = site.serve("/", lambda asked: cards(asked.query["q"] + asked.query["n"]))
    server.api(
        "POST", "spiders/", {"rules": rules_for(url + "?q={q}&n={n}", ROW, name="asks", params={"q": ["a"], "n": 1})}
    )
    page.goto(f"{server.url}/spiders/?q=ASK")
    page.get_by_role("link", name="asks").click()
    page.get_by_label("q (one a line)").fill("x\n\ny\n")
    click(page, "Run")
    expect(page.locator("h1 .badge")).to_have_text("succeeded")
    click(page, "Run again")
    expect(page.locator("h1 .badge")).to_have_text("succeeded")
    assert [run["params"] for run in server.every("spiders/asks/runs/")] == [{"q": ["x", "y"], "n": 1}] * 2


def test_crawled_text_stays_text_and_big_numbers_keep_their_digits(site, server, page):
    hostile = "<img src=x onerror=alert(1)>"
    url = site.serve("/", [{"t": hostile, "l": "javascript:alert(1)", "id": 123456789012345678901234}, {"t": hostile}])
    fields = {"items": "t", "link": "l", hostile: "t | int", "list": "t | list", "id": {"path": "id", "required": True}}
    rules = rules_for(url, fields | {"d": "t | date"}, name=next(names))
    run = server.run_rules(rules)["id"]
    for path in (
        f"runs/{run}/",
        f"runs/{run}/items/?rejected=true",
        f"runs/{run}/items/",
        f"spiders/{rules['name']}/edit/",
    ):
        page.goto(f"{server.url}/{path}")
        expect(page.locator("table.data td").filter(has_text=hostile).first).to_be_visible()
        expect(page.locator("main img[src=x], a[href^=javascript]")).to_have_count(0)
    expect(page.get_by_text("123456789012345678901234")).to_be_visible()
    page.goto(f"{server.url}/runs/{run}/pages/")
    page.get_by_role("link", name="Source").click()
    assert json.loads(page.locator("pre").inner_text())[1] == {"t": hostile}


def test_another_site_cannot_watch_a_run_with_the_users_cookie(site, server, page):
    run = server.run_rules(shop(site, 1))["id"]
    opens = "url => new Promise(done => Object.assign(new WebSocket(url), {onopen: () => done(true), onclose: () => done(false)}))"
    address = f"ws{server.url[4:]}/ws/runs/{run}/"
    assert page.evaluate(opens, address)
    page.goto(site.url())
    assert not page.evaluate(opens, address)


def test_every_page_fits_a_phone_in_both_themes(site, server, page):
    rules = shop(site, 3)
    run, spider = f"runs/{server.run_rules(rules)['id']}/", f"spiders/{rules['name']}/"
    page.set_viewport_size({"width": 390, "height": 800})
    grounds = set()
    for _ in range(2):
        page.get_by_role("button", name="Switch between light and dark").click()
        for path in ("", "runs/", "new/", spider, f"{spider}delete/", run, f"{run}items/", f"{run}pages/", "no/such/"):
            assert page.goto(f"{server.url}/{path}").status == (404 if path == "no/such/" else 200)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(grounds) == 2


def test_a_viewer_sees_no_controls_and_cannot_use_them(site, shared_server, page):
    rules = shop(site, 1)
    shared_server.run_rules(rules)
    shared_server.sign_in(page, "onlooker", "viewer")
    page.goto(f"{shared_server.url}/spiders/{rules['name']}/")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_hidden()
    page.evaluate("document.forms.run.submit()")
    expect(page.get_by_text("Your role is viewer")).to_be_visible()
