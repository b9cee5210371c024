import itertools
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.rules import rules_for
from tests.support.runs import failures, items, stored
from tests.support.site import Reply
from webcrawl.errors import Conflict
from webcrawl.rules.interface import Request
from webcrawl.rules.loading import load_rules
from webcrawl_crawling.accepting import accept_run
from webcrawl_crawling.recovery import recover
from webcrawl_crawling.retrying import retry_run
from webcrawl_runs import stored as stored_pages
from webcrawl_runs.models import Body
from webcrawl_runs.services import start_run
from webcrawl_spiders.services import save_spider


def rules(url, fields=None, **keys):
    return json.dumps(rules_for(url, fields, name="replayed", **keys))


def test_stored_pages_are_found_by_the_spiders_request(shop, run_rules):
    page_for = stored_pages.pages_of(run_rules(shop.rules))
    assert b"product-1.html" in page_for(load_rules(shop.rules).spider().first_request()).body
    assert page_for(Request(shop.site.url("/elsewhere"))) is None


@pytest.mark.parametrize("batched_bytes", [100_000, 0])
def test_a_replay_gives_the_same_items_and_times_with_no_request(shop, run_rules, monkeypatch, batched_bytes):
    monkeypatch.setattr(stored_pages, "BATCHED_BYTES", batched_bytes)
    first = run_rules(shop.rules)
    shop.site.asked.clear()
    again = run_rules(shop.rules.replace("rate_limit: 0 ", "rate_limit: 0.01 "), first.spider, replays=first)
    assert (again.state, again.complete, again.counts) == ("succeeded", True, first.counts)
    assert [(one.data, one.fetched_at) for one in stored(again)] == [
        (one.data, one.fetched_at) for one in stored(first)
    ]
    assert (shop.site.asked, again.report.requests, again.report.bytes) == ([], 0, 0)


def test_failures_and_a_404_that_ended_a_chain_happen_again(site, run_rules):
    site.serve("/1", "<h1>One</h1>")
    site.serve("/2", Reply("Oops", 400))
    site.serve("/3", "<h1>Three</h1>")
    source = {"url": site.url("/{page}"), "pagination": {"type": "page_number"}}
    text = json.dumps({"name": "paged", "source": source, "extract": {"fields": {"title": "h1"}}})
    first = run_rules(text + "\n")
    site.asked.clear()
    again = run_rules(text, first.spider, replays=first, fetches_missing=True)
    assert (again.counts, failures(again), again.skipped) == (first.counts, failures(first), 1)
    assert not site.asked


def test_a_retry_of_a_replay_asks_the_site_only_if_it_may(site, run_rules, work):
    text = rules(site.serve("/", Reply("Oops", 400), "<h1>Back</h1>"), {"title": "h1"})
    first = run_rules(text)
    with pytest.raises(Conflict, match="only stored pages"):
        retry_run(run_rules(text, first.spider, replays=first).pk, "ann")
    mending = run_rules(text, first.spider, replays=first, fetches_missing=True)
    assert items(work(retry_run(mending.pk, "ann"))) == [{"title": "Back"}]


def test_only_the_pages_that_a_broken_list_never_led_to_are_fetched(shop, run_rules):
    held = run_rules(shop.rules.replace("article.product", "article.gone").replace(".product", ".gone"))
    assert held.state == "held"
    shop.site.asked.clear()
    mended = run_rules(shop.rules, held.spider, replays=held, fetches_missing=True)
    assert items(mended) == shop.truth
    assert len(shop.site.pages) == mended.done - held.done


def test_no_record_is_removed_for_want_of_a_stored_page(shop, run_rules):
    first = run_rules(shop.rules)
    lists = first.pages.exclude(url__contains="product-").order_by("id")
    Body.objects.filter(digest=bytes(lists.last().body_digest)).delete()
    again = run_rules(shop.rules, first.spider, replays=first)
    assert [cause for cause, _ in failures(again)] == ["Not stored"]
    assert not again.complete
    assert first.spider.datasets.get().count == len(shop.truth) > again.item_count


@pytest.mark.parametrize("limit", ["max_items", "max_pages"])
def test_a_replay_stops_short_where_a_limit_stopped_its_run(shop, run_rules, limit):
    first = run_rules(f"{shop.rules}  {limit}: 9\n")
    again = run_rules(shop.rules, first.spider, replays=first)
    has_every_page = again.item_count == len(shop.truth)  # The first run's last commit may have held them all.
    assert (again.state, again.complete, again.done) == ("succeeded", has_every_page, first.done)
    assert all(item in items(again) for item in items(first))


def test_a_replay_that_is_killed_half_way_goes_on_from_the_stored_pages(shop, run_rules, work, monkeypatch):
    class Killed(BaseException):
        pass

    def unpack_or_die(*arguments):
        if next(unpacked) == 30:
            raise Killed
        return unpack(*arguments)

    first, unpacked, unpack = run_rules(shop.rules), itertools.count(), stored_pages.StoredPages.unpack
    shop.site.asked.clear()
    monkeypatch.setattr(stored_pages.StoredPages, "unpack", unpack_or_die)
    again = start_run(first.version, {}, None, replays=first)
    with pytest.raises(Killed):
        work(again)
    assert first.spider.datasets.get().run_id == first.pk
    again.shifts.update(expires_at=timezone.now() - timedelta(seconds=1))
    recover()
    again = work(again)
    assert (again.state, items(again), shop.site.asked) == ("succeeded", shop.truth, [])


def test_stale_pages_never_overwrite_newer_data(site, run_rules, work):
    text = rules(site.serve("/", "<h1>Old</h1>", "<h1>New</h1>"), {"title": "h1"})
    first = run_rules(text)
    spoiled = run_rules(rules(site.url(), {"title": "h2"}), first.spider, replays=first)
    assert spoiled.state == "held"
    version = save_spider(text, None, first.spider)
    live, waiting = start_run(version, {}, None), start_run(version, {}, None, replays=first)
    work(live)
    waiting = work(waiting)
    assert waiting.state == "failed"
    assert f"Run {live.pk} was accepted meanwhile" in waiting.reason
    for source in (first, spoiled, waiting):
        with pytest.raises(Conflict, match=f"run {live.pk} is newer"):
            start_run(version, {}, None, replays=source)
    assert first.spider.datasets.get().run_id == live.pk


def test_a_held_replay_cannot_be_accepted_over_newer_pages(site, run_rules):
    first = run_rules(rules(site.serve("/", "<h1>Old</h1>", "<p>New</p>"), {"title": "h1"}))
    newer = run_rules(first.version.text, first.spider)
    replay = run_rules(rules(site.url(), {"title": "h2"}), first.spider, replays=first)
    accept_run(newer.pk, "ann")
    with pytest.raises(Conflict, match="read newer pages"):
        accept_run(replay.pk, "ann")


def test_downloads_are_replayed_too(site, run_rules):
    site.serve("/a.pdf", b"%PDF-1.4")
    text = rules(site.serve("/", '<a href="a.pdf">A</a>'), {"file": "a::attr(href) | download"})
    first = run_rules(text)
    site.asked.clear()
    again = run_rules(text, first.spider, replays=first)
    assert (again.state, items(again), site.asked) == ("succeeded", items(first), [])


def test_a_replay_of_an_increment_asks_for_that_increments_pages(site, run_rules):
    site.serve("/api", lambda asked: [{"id": int(asked.query["after"]) + 1}])
    text = rules(site.url("/api?after={since}"), {"id": "id"}, incremental={"field": "id", "start": 0}, key=["id"])
    second = run_rules(text, run_rules(text).spider)
    again = run_rules(text, second.spider, replays=second)
    assert (items(again), again.complete, second.spider.datasets.get().count) == ([{"id": 2}], False, 2)
