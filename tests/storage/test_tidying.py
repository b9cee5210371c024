import os
import random
import threading
from datetime import timedelta
from itertools import islice

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from tests.support.rules import cards
from tests.support.runs import column
from tests.support.site import Reply
from webcrawl import config
from webcrawl.db.background import sole_threads
from webcrawl_crawling import deleting
from webcrawl_datasets.models import Revision
from webcrawl_items.models import Content, File, FileUse, Item
from webcrawl_runs.bodies import stored_response
from webcrawl_runs.log import log_lines
from webcrawl_runs.models import Body, Dictionary, Page, Run
from webcrawl_runs.pages import list_pages
from webcrawl_runs.services import start_run
from webcrawl_storage import batches, disk, eviction, sharing, upkeep, usage
from webcrawl_storage.limits import set_limits
from webcrawl_storage.models import GB, Pruning, Remains, Turn, Usage
from webcrawl_storage.remains import OWNED, clear_remains
from webcrawl_storage.upkeep import tidy

ROW = {"url": "a::attr(href) | abs_url"}
LINKS = {"selector": "li", "follow": {"field": "url", "extract": {"fields": {"title": "h1"}}}}
LARGE = (Item, Content, File, FileUse, Page, Body, Dictionary, Revision)


@pytest.fixture
def shop(site, crawl, work, monkeypatch):
    """Crawls the products that are named by the letters, as a further run of one spider."""
    monkeypatch.setattr(usage, "_REST_FACTOR", 0)
    monkeypatch.setattr(upkeep, "_MAX_REST_SECONDS", 0)
    site.fallback = lambda asked: Reply(f"<h1>{asked.path[1:]}</h1>{random.Random(asked.path).randbytes(10_000).hex()}")
    runs = []

    def run(names):
        url = site.serve("/", cards(*names))
        runs.append(
            work(start_run(runs[0].version, {}, None)) if runs else crawl(url, ROW, runtime={"robots": False}, **LINKS)
        )
        return runs[-1]

    return run


def stored(run):
    pages = run.pages.order_by("url")
    return "".join(page.url.rpartition("/")[2] for page in pages if stored_response(page, run.spider_id))


def age(days):
    Run.objects.update(finished_at=timezone.now() - timedelta(days))


def test_the_cap_evicts_what_was_seen_longest_ago_not_what_was_stored_first(shop):
    first, second, third = shop("ab"), shop("cd"), shop("ae")
    tidy()
    set_limits(page_cache_gb=usage.cached_bytes() * 0.55 / GB)
    tidy()
    assert [stored(run) for run in (first, second, third)] == ["a", "", "ae"]
    assert usage.cached_bytes() == sum(
        usage.body_bytes(len(body.data) + len(body.memo or "")) for body in Body.objects.all()
    )
    assert column(second, "title") == ["c", "d"]
    assert not any(page.body_digest for page in list_pages(second, state="", cause="", after=0, limit=9))
    assert stored(shop("cd")) == "cd"


def test_the_cap_spares_the_pages_of_an_active_run_and_all_files(shop):
    first, second = shop("ab"), shop("bc")
    Run.objects.filter(pk=first.pk).update(state="paused", finished_at=None)
    File.objects.create(spider=first.spider, digest="f", data=b"file")
    set_limits(page_cache_gb=0)
    tidy()
    assert (stored(first), stored(second), File.objects.count()) == ("ab", "b", 1)


def test_a_page_that_is_seen_again_during_an_eviction_stays(shop, monkeypatch):
    monkeypatch.setattr(batches, "ROWS", 1)
    shop("abc")
    tidy()
    set_limits(page_cache_gb=0)
    next(steps := eviction.evict_bodies())
    again = shop("abc")
    list(steps)
    assert stored(again) == "abc"


def test_a_waiting_page_that_takes_up_a_body_is_noticed(shop):
    run = shop("a")
    page = run.pages.latest("pk")
    Run.objects.update(state="running")
    Page.objects.filter(pk=page.pk).update(state="leased", body_digest=None)
    watch = sharing.BODIES.watch(run.spider_id)
    page.save()
    list(sharing.BODIES.remove(run.spider_id, [page.body_digest], watch))
    assert stored(run) == "a"


def test_s11_old_runs_lose_their_pages_and_most_of_their_log_by_default(shop, site):
    site.serve("/x", Reply(status=404))
    old, last = shop("abx"), shop("bc")
    log_lines(old.pk, [("info", str(number)) for number in range(300)])
    age(29)
    tidy()
    assert stored(old) == "ab"
    age(90)
    (left := config.scratch() / "killed").mkdir()
    os.utime(left, (0, 0))
    tidy()
    assert list(old.pages.values_list("state", flat=True)) == ["failed"]
    assert (old.log.count(), old.log.latest("pk").text, column(old, "title")) == (100, "299", ["a", "b", None])
    assert (stored(last), Body.objects.count(), left.exists()) == ("bc", 3, False)


@pytest.mark.parametrize(
    ("state", "failed", "is_pruned"),
    [("held", 0, False), ("failed", 1, False), ("paused", 0, False), ("failed", 0, True), ("cancelled", 1, True)],
)
def test_a_run_that_can_still_be_retried_or_accepted_keeps_its_pages(shop, site, state, failed, is_pruned):
    accepted = shop("a")
    run = start_run(accepted.version, {}, None)
    Run.objects.filter(pk=run.pk).update(state=state, failed=failed)
    age(90)
    tidy()
    assert list(Pruning.objects.values_list("pk", flat=True)) == [run.pk] * is_pruned


def test_usage_is_measured_again_only_after_a_change(shop):
    spider = shop("ab").spider
    tidy()
    before = Usage.objects.get(spider=spider)
    assert before.stored_pages == 3 and 20_000 < before.page_cache_bytes < 40_000
    assert before.item_bytes and before.dataset_bytes and before.run_bytes and not before.file_bytes
    assert list(usage.measure_changed()) == []
    shop("abc")
    tidy()
    assert Usage.objects.get(spider=spider).stored_pages == 5


def test_a_large_spider_vanishes_at_once_and_the_tick_removes_its_rows(shop, monkeypatch):
    monkeypatch.setattr(batches, "ROWS", 2)
    monkeypatch.setattr(deleting, "ROWS_AT_ONCE", 1)
    deleting.delete_spider(shop("abcde").spider)
    assert not Run.objects.exists() and Item.objects.exists()
    tidy()
    assert not any(model.objects.exists() for model in (*LARGE, Remains, Usage))


@pytest.mark.parametrize("seed", range(3))
def test_no_run_loses_anything_however_deletions_are_cut_short_or_overtaken(shop, monkeypatch, seed):
    monkeypatch.setattr(batches, "ROWS", 2)
    monkeypatch.setattr(sharing, "WINDOW", 5)
    monkeypatch.setattr(deleting, "ROWS_AT_ONCE", 0)
    rng, kept, steps = random.Random(seed), {}, iter(())
    for _ in range(7):
        names = "".join(sorted(rng.sample("abcdefgh", 5)))
        kept[run := shop(names)] = names
        list(islice(steps, rng.choice([0, 99])))
        assert all((stored(one), "".join(column(one, "title"))) == (kept[one], kept[one]) for one in kept)
        for gone in rng.sample(list(kept), rng.randint(0, len(kept))):
            deleting.delete_runs(run.spider, [gone])
            del kept[gone]
        list(islice(steps := clear_remains(run.spider_id), rng.randrange(12)))
    tidy()
    assert Content.objects.count() == len(set("".join(kept.values())))
    assert Item.objects.count() == 5 * len(kept)


def test_a_record_that_comes_back_while_its_content_is_being_removed_stays(shop, monkeypatch):
    monkeypatch.setattr(batches, "ROWS", 1)
    first = shop("abc")
    Item.objects.all().delete()
    next(steps := sharing.CONTENTS.remove_unused(first.spider_id))
    again = shop("abc")
    list(steps)
    assert column(again, "title") == ["a", "b", "c"]


def test_every_table_that_no_cascade_reaches_is_cleared():
    unchecked = {
        (field.name, model)
        for model in apps.get_models()
        for field in model._meta.fields
        if field.name in OWNED and field.is_relation and not field.db_constraint
    }
    outliving = {("run", apps.get_model(label)) for label in ("schedules.Firing", "deliveries.Delivery")}
    assert unchecked - outliving == {(owner, model) for owner, models in OWNED.items() for model in models}


def test_freed_space_goes_back_to_the_disk(shop, monkeypatch):
    monkeypatch.setattr(disk, "SPARE_PAGES", 50)
    spider = shop("a").spider
    File.objects.create(spider=spider, digest="f", data=bytes(5_000_000))
    before = disk.disk_use().database_bytes
    deleting.delete_spider(spider)
    tidy()
    assert not File.objects.exists()
    if connection.vendor == "sqlite":
        assert os.path.getsize(connection.settings_dict["NAME"]) < before - 4_000_000  # noqa: PTH202


def test_one_scheduler_tidies_at_a_time_and_a_dead_ones_turn_ends(shop):
    shop("a")
    Turn.objects.create(pk=1, holder="other", until=timezone.now() + timedelta(hours=1))
    tidy()
    assert not Usage.objects.exists()
    Turn.objects.update(until=timezone.now() - timedelta(hours=1))
    tidy()
    assert Usage.objects.exists()


def test_the_tick_does_not_wait_for_the_work(monkeypatch):
    released, calls = threading.Event(), []
    monkeypatch.setattr(upkeep, "tidy", lambda: (calls.append(1), released.wait(30)))
    upkeep.tidy_storage(), upkeep.tidy_storage()
    released.set()
    sole_threads["the tidying of storage"].join()
    assert calls == [1]
