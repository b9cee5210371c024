import re

import pytest

from tests.support import changing_shop
from tests.support.postgres import free_port
from tests.support.site import Reply, redirect
from webcrawl.engine.proxies import Proxy
from webcrawl_crawling.accepting import accept_run, discard_run
from webcrawl_datasets.models import Dataset
from webcrawl_network.models import ProxyPool
from webcrawl_network.services import add_proxies

FORM = '<h1>Welcome back</h1><form method="post"><input name="email"><input type="password" name="pw"></form>'


def in_main(content):
    return lambda _, text: re.sub(r"(?s)<main>.*</main>", f"<main>{content}</main>", text)


def on_details(edit):
    return lambda asked, text: edit(asked, text) if "product" in asked.path else text


def answering(status, body=""):
    return lambda *_: Reply(body, status)


BREAKAGES = {
    "login wall": (in_main(FORM), "login"),
    "login wall on details": (on_details(in_main(FORM)), "login"),
    "redirect to sign-in": (lambda *_: redirect("/account/login?next=/"), "login"),
    "prices for members": (lambda _, text: re.sub(r"\$[\d.]+", "Sign in to see prices", text), "login"),
    "401": (answering(401), "login"),
    "captcha": (lambda *_: '<title>Just a moment...</title><div class="cf-turnstile"></div>', "blocked"),
    "a captcha of the site's own": (
        in_main('<p>Type the letters to show that you are human</p><img src="c">'),
        "blocked",
    ),
    "403 on details": (on_details(answering(403)), "blocked"),
    "soft 404": (in_main("<h1>Oops!</h1><p>We couldn't find that page.</p>"), "moved"),
    "soft 404 on details": (on_details(in_main("<h1>页面不存在</h1>")), "moved"),
    "404": (answering(404), "moved"),
    "503": (answering(503), "down"),
    "500 on details": (on_details(answering(500)), "down"),
    "maintenance": (lambda *_: "<h1>We'll be back soon</h1><p>Scheduled work is under way.</p>", "down"),
    "empty shell": (lambda *_: '<title>Shop</title><div id="root"></div><script src="/app.js"></script>', "scripts"),
    "a list drawn by a script": (
        in_main('<div class="grid">Loading…</div><script src="/list.js"></script>'),
        "scripts",
    ),
    "a button for more": (lambda _, text: re.sub("<nav>.*</nav>", "<button>Load more</button>", text), "redesign"),
    "no results": (in_main("<p>No products match.</p>"), "fewer"),
}


@pytest.mark.parametrize("name", BREAKAGES)
def test_a_breakage_is_stopped_and_named(shop, run_shop, name):
    shop.site.serve("/account/login", FORM)
    good = run_shop()
    shop.churn()
    shop.edit, diagnosis = BREAKAGES[name]
    run = run_shop()
    assert (run.state in ("held", "failed"), run.report.diagnosis) == (True, diagnosis), run.reason
    assert Dataset.objects.get().run_id == good.pk


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("change", changing_shop.REDESIGNS, ids=lambda change: change.__name__)
def test_a_redesign_is_held_and_shown(shop, run_shop, change, seed):
    shop.random.seed(seed)
    good = run_shop()
    shop.churn()
    shop.redesign(change)
    run = run_shop()
    assert (run.state, run.report.diagnosis) == ("held", "redesign"), run.reason
    before, after = (one.pages.get(pk=run.report.evidence[side]) for one, side in ((good, "before"), (run, "after")))
    assert ("product" in before.url) == ("product" in after.url)


def test_an_emptied_field_is_told_in_plain_words(shop, run_shop):
    shop.unpriced = {1}
    run_shop()
    shop.redesign(changing_shop.field_moved)
    assert run_shop().reason == "The site's pages have changed. price was filled in 98% of records, now 0%."


def test_a_default_does_not_hide_an_emptied_field(shop, run_shop):
    run_shop(shop.rules.replace("price: .price | float", "price: {path: .price, type: float, default: 0}"))
    shop.redesign(changing_shop.field_moved)
    assert "price was filled in 100% of records, now 0%" in run_shop().reason


@pytest.mark.parametrize("left", [23, 15, 5])
def test_a_shop_that_really_shrank_is_told_apart_and_can_become_the_baseline(shop, run_shop, left):
    run_shop()
    shop.products = shop.random.sample(shop.products, left)
    run = run_shop()
    assert (run.state, run.report.diagnosis) == ("held", "fewer")
    accept_run(run.pk, "someone")
    assert Dataset.objects.get().count == left
    assert run_shop().state == "succeeded"


def test_an_edit_is_not_blamed_on_the_site(shop, run_shop):
    run_shop()
    run = run_shop(shop.rules.replace(".stock", ".stok"))
    assert (run.state, run.report.diagnosis) == ("held", "edited")


def test_a_site_that_does_not_answer_is_down(shop, run_shop):
    run_shop()
    shop.site.__exit__()
    run = run_shop()
    assert (run.state, run.report.diagnosis) == ("failed", "down")


def test_dead_proxies_are_not_taken_for_a_dead_site(shop, run_shop):
    run_shop()
    add_proxies(ProxyPool.objects.create(name="pool"), [Proxy("http", "127.0.0.1", free_port())])
    run = run_shop(shop.rules + "  proxy_pool: pool\n  max_seconds: 3\n")
    assert (run.state, run.report.diagnosis) == ("failed", "proxies"), run.reason


def test_a_discarded_run_keeps_its_items_and_changes_nothing(shop, run_shop):
    good = run_shop()
    shop.products = shop.products[:3]
    run = discard_run(run_shop().pk, "someone")
    assert (run.state, run.item_count, Dataset.objects.get().run_id) == ("cancelled", 3, good.pk)


def test_a_limited_run_neither_drops_nor_sets_the_baseline(shop, run_shop):
    good = run_shop()
    assert run_shop(shop.rules + "  max_items: 5\n").state == "succeeded"
    assert Dataset.objects.get().baseline["run"] == good.pk


def test_ordinary_churn_is_not_held(shop, run_shop):
    held = 0
    for _ in range(100):
        held += run_shop().state != "succeeded"
        shop.site.asked.clear()
        shop.churn()
    assert held <= 1
