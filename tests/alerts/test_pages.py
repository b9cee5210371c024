from playwright.sync_api import expect

from tests.support.deliveries import rules_of, stock
from tests.support.install import wait_until
from tests.support.site import Reply


def test_a_new_user_watches_a_shops_prices(shared_server, page, site, mailbox):
    def run():
        server.api("POST", "spiders/shop/runs/?wait=100")

    def mailed(subject):
        return wait_until(lambda: [text for text in mailbox.texts if subject in text])

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).first.click()

    server = shared_server
    url = stock(site, [("<b>Lamp</b>", 50), ("Desk", 200)])
    server.run_rules(rules_of(url, [], ("title", "price"), key=[]))
    server.sign_in(page, "boss", "admin")
    page.goto(f"{server.url}/alerts/")
    page.get_by_role("link", name="Add e-mail").click()
    page.get_by_label("Send to").fill("team@a.test")
    page.get_by_label("SMTP server").fill(f"127.0.0.1:{mailbox.port}")
    press("Save and test")
    expect(page.get_by_role("alert")).to_contain_text("STARTTLS extension not supported")
    page.get_by_label("Encryption").first.select_option("none")
    press("Save and test")
    expect(page.get_by_text("works", exact=True)).to_be_visible()

    page.goto(f"{server.url}/spiders/shop/changes/")
    press("Alert me", "link")
    expect(page.get_by_label("Recognise each record by")).to_have_value("title")
    press("Save the alert")
    stock(site, [("<b>Lamp</b>", 40), ("Desk", 190)])
    run()
    [text] = mailed("shop: price fell by 10% or more (1 record)")
    assert "• <b>Lamp</b>: price 50 → 40 (-20.0%)" in text
    page.goto(text.split()[-1])
    expect(page.get_by_text("-20.0%")).to_be_visible()

    site.serve("/shop", Reply("Gone", 404))
    run()
    page.goto(f"{server.url}/alerts/")
    press("Edit", "link")
    page.get_by_label("By at least").fill("1")
    expect(page.locator("#preview")).to_contain_text("2 matches in the last run")
    expect(page.locator("#preview")).to_contain_text("<b>Lamp</b>")
    press("Delete")
    mailed("shop: run 3 failed")
    page.reload()
    press("Mute")
    expect(page.get_by_text("muted", exact=True)).to_be_visible()
    press("Unmute")
    page.get_by_label("A worker is lost").uncheck()
    press("Save")
    expect(page.get_by_label("A worker is lost")).not_to_be_checked()
    press("History", "link")
    expect(page.get_by_text("sent to E-mail")).to_have_count(2)
    press("Channels", "link")
    press("Delete", "link")
    press("Delete the channel")
    expect(page.get_by_text("No channels yet")).to_be_visible()
