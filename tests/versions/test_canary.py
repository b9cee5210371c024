import json

import pytest

from tests.support.rules import rules_for
from tests.support.runs import items
from webcrawl.db.encryption import decrypt
from webcrawl.rules.sampling import MAX_PAGES
from webcrawl_crawling.claiming import due_runs
from webcrawl_runs.models import Run
from webcrawl_runs.services import cancel_run, start_run
from webcrawl_spiders.services import latest_versions, save_spider
from webcrawl_versions.canary import start_canary


@pytest.fixture
def spider(shop, run_rules):
    spider = run_rules(shop.rules).spider
    shop.site.asked.clear()
    return spider


@pytest.fixture
def trying(spider, shop, call):
    def trying(old, new):
        assert old in shop.rules
        started = call("", {"rules": shop.rules.replace(old, new, 1), "canary": True})
        return Run.objects.get(pk=started["canary"]["run"])

    return trying


def test_a_candidate_becomes_current_only_once_its_sample_passes(spider, shop, trying, work, client, call):
    hook = f"output: {{type: webhook, uri: '{shop.site.url('/hook')}'}}"
    run = trying("runtime:", f"checks: {{min_items: 50}}\n{hook}\nruntime:\n  keep_runs: 1")
    assert client.get("/api/v1/spiders/demo-shop/").json()["version"] == 1
    assert latest_versions([spider])[spider.pk].number == 1
    run = work(run)
    assert (run.state, spider.latest_version().number, call("2/")["canary"]["state"]) == ("succeeded", 2, "promoted")
    assert all(item in shop.truth for item in items(run))
    assert 10 < len(shop.site.pages) < len(shop.truth)
    assert (spider.datasets.get().generation, spider.deliveries.count(), spider.runs.count()) == (1, 0, 2)


@pytest.mark.parametrize(("old", "words"), [(".product", "found 0 items"), (": .stock", "stock was filled")])
def test_a_broken_candidate_is_rejected_in_the_checks_words(spider, trying, work, client, old, words):
    run = work(trying(old, old + "-gone"))
    assert spider.latest_version().number == 1
    assert all(words in client.get(page).text for page in ("/spiders/demo-shop/versions/", f"/runs/{run.pk}/"))
    assert client.post(f"/api/v1/runs/{run.pk}/accept/").status_code == 409


def test_it_is_not_promoted_over_a_version_that_was_saved_meanwhile(spider, shop, trying, work, call):
    run = trying("key:", "locale: en\nkey:")
    save_spider(shop.rules + "# Newer\n", None, spider, based_on=1)
    work(run)
    assert (spider.latest_version().number, call("2/")["canary"]["state"]) == (3, "overtaken")


def test_it_holds_up_no_real_run_and_may_be_cancelled(spider, trying, call):
    canary, real = trying("key:", "locale: en\nkey:"), start_run(spider.latest_version(), {}, None)
    assert set(due_runs()) == {canary, real}
    cancel_run(canary.pk, "ann")
    assert call("2/")["canary"]["state"] == "cancelled"


def test_a_refused_canary_leaves_no_version(spider, shop, call):
    assert "current version" in call("", {"rules": shop.rules, "canary": True}, 409)["detail"]
    call("", {"rules": shop.rules + "#", "canary": True, "params": {"unknown": 1}}, 400)
    call("", {"rules": shop.rules.replace("demo-shop", "other"), "canary": True}, 400)
    assert spider.versions.count() == 1


def test_a_candidate_leaves_the_current_credentials_alone(db, site):
    def rules(token):
        return json.dumps(rules_for(site.url(), {"t": "h1"}, name="a", headers={"Authorization": f"Bearer {token}"}))

    spider = save_spider(rules("9f8e7d6c5b4a"), None).spider
    used = spider.secrets.get()
    start_canary(spider, rules("1a2b3c4d5e6f"), None)
    used.refresh_from_db()
    assert "9f8e7d6c5b4a" in decrypt(used.encrypted)


def test_a_sample_of_a_wide_and_deep_site_reaches_the_last_pages(site, work):
    site.fallback = lambda asked: "<h1>Page</h1>" + "".join(f'<p><a href="{asked.path}/{n}">a</a>' for n in range(200))
    extract = {"fields": {"title": "h1"}}
    for name in "cba":
        fields = {name: "a::attr(href) | abs_url"}
        extract = {"selector": "p", "fields": fields, "follow": {"field": name, "extract": extract}}
    source = {"urls": [site.url(f"/{n}") for n in range(100)]}
    text = json.dumps({"name": "deep", "source": source, "extract": extract, "runtime": {"rate_limit": 0}})
    run = work(start_canary(save_spider(text, None).spider, text + "\n", None).run)
    assert (run.state, run.item_count > 0, len(site.pages) <= MAX_PAGES) == ("succeeded", True, True)


def test_a_canary_and_a_replay_take_nothing_from_a_queue(site, work):
    queue = {"uri": site.url().replace("http", "redis"), "key": "urls", "idle_timeout": None}
    text = json.dumps(
        rules_for(site.serve("/", "<h1>A</h1>"), {"t": "h1"}, name="q", source={"type": "queue", "queue": queue})
    )
    spider = save_spider(text, None).spider
    run = work(start_canary(spider, text + "\n", None).run)
    assert (items(run), spider.runs.count()) == ([{"t": "A"}], 1)
    assert items(work(start_run(run.version, {}, None, replays=run))) == [{"t": "A"}]
