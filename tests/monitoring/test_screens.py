import re

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.install import json_lines
from tests.support.rules import cards, rules_for


def test_a_trouble_shows_on_the_wall_and_the_home_page_and_in_the_trends(install, site, page):
    install.env["WEBCRAWL_LOG_FORMAT"] = "json"
    server = install.serve()
    server.sign_in(page, role="admin")
    expect(page.get_by_role("button", name="Run the demo")).to_be_visible()
    url = site.serve("/", cards("a", "b"), "<p>Gone")
    first = server.run_rules(rules_for(url, {"<b>name": "a"}, selector="li", name="shop", source={"render": "always"}))
    page.reload()
    expect(page.get_by_role("heading", name="All is well")).to_be_visible()

    with pytest.raises(InvalidStatus):
        connect(f"{server.url.replace('http', 'ws')}/ws/wall/")
    page.get_by_role("link", name="Status wall").click()
    expect(page.locator("[data-region=verdict]")).to_have_text("All is well")
    held = server.api("POST", "spiders/shop/runs/?wait=100").json()
    expect(page.locator("[data-region=verdict]")).to_have_text("1 thing needs attention")
    [trouble] = server.get("troubles/?kind=run_held")["results"]
    assert (trouble["spider"], server.get("status/")["records"]) == ("shop", 2)

    page.set_viewport_size({"width": 375, "height": 700})
    page.get_by_role("link", name="Leave").click()
    for link in page.get_by_role("navigation", name="Main").get_by_role("link").all():
        expect(link).to_be_in_viewport(ratio=0.99)
    page.get_by_role("link", name="Review the run").click()
    expect(page).to_have_url(re.compile(f"/runs/{held['id']}/$"))

    page.goto(f"{server.url}/spiders/shop/trends/")
    expect(page.get_by_role("group", name="Items by run: from 0 to 2, last 0.")).to_be_visible()
    expect(page.get_by_role("group", name="<b>name by run: from 100% to 100%")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    trends = server.get("spiders/shop/trends/")
    assert all(run["cost"]["browser_seconds"] > 0 for run in trends["results"])
    assert trends["total_cost"]["requests"] == len(site.asked)

    events = json_lines("\n".join(line for line in server.log.read_text().split("\n") if line.startswith("{")))
    assert {(event["spider"], event["run"]) for event in events} == {("shop", first["id"]), ("shop", held["id"])}
