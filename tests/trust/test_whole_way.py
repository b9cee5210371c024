from playwright.sync_api import expect

from tests.support import changing_shop
from tests.support.install import wait_until
from tests.support.mail import Mailbox


def test_from_a_redesign_to_a_mail_to_a_repair_to_right_data(install, shop, other_site, page):
    server = install.serve()
    other_site.serve("/hook", "")
    admin = install.run("token", "boss", "--role", "admin").stdout.strip()

    def delivered():
        return [entry["data"] for asked in other_site.asked for entry in asked.json["data"]["records"]]

    with Mailbox() as mailbox:
        assert server.api("POST", "channels/", mailbox.channel, token=admin).status_code == 201
        rules = shop.rules + f"output: {{type: webhook, uri: '{other_site.url('/hook')}'}}\n"
        assert server.run_rules(rules)["state"] == "succeeded"
        first = shop.truth
        wait_until(lambda: delivered() == first)

        shop.churn()
        shop.redesign(changing_shop.field_moved, changing_shop.classes_renamed)
        held = server.api("POST", "spiders/demo-shop/runs/?wait=60").json()
        assert (held["state"], held["diagnosis"]) == ("held", "redesign")
        (text,) = wait_until(lambda: mailbox.texts)
        assert "The site's pages have changed." in text

        server.sign_in(page)
        expect(page.get_by_role("heading", name="Needs attention")).to_be_visible()
        page.goto(next(word for word in text.split() if word.startswith(server.url)))
        expect(page.get_by_role("heading", name="The site's pages have changed.")).to_be_visible()
        expect(page.frame_locator("[title='The page before']").locator("article.product")).to_have_count(12)
        expect(page.frame_locator("[title='The page now']").locator("article:not(.product)")).to_have_count(12)

        page.get_by_role("button", name="Repair").click()
        expect(page.locator(".mend", has=page.get_by_role("heading", name="sku"))).to_contain_text("-10")
        assert server.get("spiders/demo-shop/")["version"] == 1
        shop.site.asked.clear()
        page.get_by_role("button", name="Save and read the pages again").click()
        expect(page.locator("h1 .badge")).to_have_text("succeeded")
        assert "/" not in shop.site.targets

        dataset = {item["data"]["sku"]: item["data"] for item in server.every("spiders/demo-shop/items/")}
        assert dataset == {record["sku"]: record for record in shop.truth}
        wait_until(lambda: all(record in delivered() for record in shop.truth))
        assert [record for record in delivered() if record not in first + shop.truth] == []
        wait_until(lambda: len(mailbox.mails) == 2)
