from playwright.sync_api import expect

from tests.support.editor import Editor


def test_an_edit_is_compared_tried_backfilled_and_rolled_back(shared_server, page, shop):
    shared_server.run_rules(shop.rules)
    shared_server.sign_in(page)
    editor, home = Editor(page), f"{shared_server.url}/spiders/demo-shop"
    page.goto(f"{home}/edit/")
    editor.type_rules(
        shop.rules.replace("stock:", "heading: h1\n        stock:").replace("title: h2", "title: h2 | upper")
    )
    editor.press("Test and save")
    effect = page.get_by_role("region", name="What would change")
    expect(effect).to_contain_text(f"{len(shop.truth)} records changed")
    expect(effect).to_contain_text(shop.truth[0]["title"].upper())
    page.get_by_label("Note").fill("Add the <b>heading</b>")
    page.get_by_role("button", name="Try as a canary").click()

    expect(page.get_by_text("Version 2 was promoted")).to_be_visible()
    expect(page.locator(".versions .note")).to_have_text("Add the <b>heading</b>")
    expect(page.locator(".rules-diff .added mark").first).to_have_text("| upper")
    page.get_by_role("button", name="Backfill").click()
    expect(page.locator("h1 .badge")).to_have_text("succeeded")
    assert shared_server.get("spiders/demo-shop/items/")["results"][0]["data"]["heading"] == shop.truth[0]["title"]

    page.goto(f"{home}/versions/")
    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("button", name="Restore version 1").click()
    expect(page.get_by_role("link", name="Version 3")).to_contain_text("current")
    assert shared_server.get("spiders/demo-shop/")["yaml"] == shop.rules
    page.goto(f"{home}/versions/?to=2")
    page.get_by_role("link", name="Open in the editor").click()
    assert "heading: h1" in editor.text
    assert "Traceback" not in shared_server.log.read_text()
