import base64
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.install import json_lines
from tests.support.rules import rules_for
from tests.support.site import Reply

DOT = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
BIG = 123456789012345678901234
FIELDS = {"id": "i | int", "name": "h2", "price": "b | float", "photo": "img::attr(src) | abs_url"}


def test_data_is_searched_filtered_traced_and_exported_with_every_digit(shared_server, site, page):
    server, prices = shared_server, {"Lamp": 10, "水壶": 25, "Desk": 90}
    site.serve("/dot.gif", Reply(DOT, headers={"Content-Type": "image/gif"}))
    card = "<li><i>{}</i><h2>{}</h2><b>{}</b><img src=/dot.gif></li>"
    url = site.serve("/", lambda _: "".join(card.format(BIG + n, *one) for n, one in enumerate(prices.items())))
    server.run_rules(rules_for(url, FIELDS, selector="li", key=["id"]))
    prices["水壶"] = 20
    server.api("POST", "spiders/test/runs/?wait=30")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    server.sign_in(page)
    page.get_by_role("link", name="Spiders", exact=True).first.click()
    page.locator("a[href$='/data/']").click()
    names, panel = page.locator(".browsed td:nth-of-type(2)"), page.locator(".panel")
    expect(page.locator(".browsed img").first).to_have_js_property("naturalWidth", 1)

    page.get_by_role("button", name="price").click()
    panel.get_by_label("From").fill("15")
    panel.get_by_role("button", name="Filter").click()
    expect(names).to_have_text(["水壶", "Desk"])
    page.get_by_role("button", name="price").click()
    panel.get_by_role("link", name="Sort descending").click()
    expect(names).to_have_text(["Desk", "水壶"])
    page.get_by_label("Search all values").fill("壶")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["水壶"])

    page.get_by_role("cell", name="20.0").click()
    expect(page.frame_locator(".panel iframe").locator("[data-wc-field]")).to_have_text("20")
    panel.get_by_role("button", name="Whole record").click()
    page.reload()
    expect(panel.locator("del, ins")).to_have_text(["25.0", "20.0"])
    expect(panel.get_by_role("img", name="price over time")).to_be_visible()
    expect(panel.get_by_text(str(BIG + 1))).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Columns").click()
    for name in ("name", "photo"):
        page.get_by_label(name, exact=True).uncheck()
    page.get_by_role("button", name="Show these").click()
    expect(page.locator(".browsed td")).to_have_text([str(BIG + 1), "20.0"])
    page.get_by_role("button", name="Download").click()
    stable = page.get_by_label("Always the latest").input_value()
    with page.expect_download() as waiting:
        page.get_by_role("link", name="JSON Lines").click()
    right = [{"id": BIG + 1, "price": 20}]
    assert json_lines(Path(waiting.value.path()).read_text()) == json_lines(server.api("GET", stable).text) == right

    page.get_by_role("link", name="Changes").click()
    expect(page.locator(".changes li")).to_have_text([re.compile(r"水壶.*25\.0 → 20\.0 -20\.0%", re.S)])
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".changes ins")).to_have_text(["20.0"])
    assert all(url.startswith(server.url) for url in asked)
    assert "Traceback" not in server.log.read_text()
