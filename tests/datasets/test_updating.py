import json
import random
from contextlib import suppress

import pytest

from tests.support.rules import rules_for
from tests.support.site import Reply
from webcrawl.errors import Conflict
from webcrawl_crawling.controls import CONTROLS
from webcrawl_crawling.deleting import delete_runs, delete_spider
from webcrawl_datasets import pairing, reading, rekeying, updating
from webcrawl_datasets.models import Revision
from webcrawl_items.files import find_file
from webcrawl_items.models import File
from webcrawl_runs.services import start_run
from webcrawl_spiders.services import save_spider

FOLLOW = {"url": "/detail?id={id}", "extract": {"fields": {"sku": "sku", "stock": "stock"}}}


class Shop:
    """A JSON list over two pages, with a detail page for each product."""

    def __init__(self, site, work):
        self.site, self.work, self.spider = site, work, None
        self.prices, self.stock, self.broken = {"a": 1, "b": 2, "c": 3}, {}, set()
        site.serve("/list", self.listing), site.serve("/detail", self.detail)

    def listing(self, asked):
        rows = [{"id": name, "price": price} for name, price in self.prices.items()][int(asked.query["page"]) - 1 :: 2]
        return Reply(status=403) if asked.query["page"] in self.broken else {"rows": rows, "q": 1}

    def detail(self, asked):
        name = asked.query["id"]
        return Reply(status=403) if name in self.broken else {"sku": name.upper(), "stock": self.stock.get(name, 0)}

    def start(self, overrides=None, **keys):
        keys = {"key": ["id"], "follow": FOLLOW, "params": {"q": "x"}, **keys}
        rules = rules_for(
            self.site.url("/list?page={page}&q={q}"),
            {"id": "id", "price": "price"},
            root="rows",
            pagination={"end": 2, "type": "page_number"},
            **keys,
        )
        version = save_spider(json.dumps(rules), None, self.spider)
        self.spider = version.spider
        return start_run(version, overrides or {}, None)

    def run(self, overrides=None, **keys):
        """Gives the run's changes."""
        seen = len(self.changes())
        self.last = self.work(self.start(overrides, **keys))
        return sorted((change.kind, (change.after or change.before)["id"]) for change in self.changes()[seen:])

    def dataset(self, *typed):
        return reading.dataset_for(self.spider, list(typed))

    def changes(self):
        return reading.list_changes(self.dataset(), limit=10**6) if self.spider else []

    def records(self, *typed):
        return reading.list_records(self.dataset(*typed), limit=10**6)

    def by_id(self):
        return {record.data["id"]: record.data for record in self.records()}


@pytest.fixture
def shop(site, work, monkeypatch):
    for module in (pairing, updating, rekeying):
        monkeypatch.setattr(module, "CHUNK", 2)
    return Shop(site, work)


def test_the_feed_tells_what_each_accepted_run_changed(shop):
    assert shop.run() == [("added", "a"), ("added", "b"), ("added", "c")]
    assert [record.data["id"] for record in shop.records()] == ["a", "c", "b"]
    first_seen = shop.records()[0].first_seen_at
    assert shop.run() == []
    shop.prices = {"a": 5, "c": 3, "d": 4}
    assert shop.run() == [("added", "d"), ("changed", "a"), ("removed", "b")]
    changed = next(change for change in shop.changes() if change.kind == "changed")
    assert (changed.before["price"], changed.after["price"], shop.dataset().count) == (1, 5, 3)
    assert shop.records()[0].first_seen_at == first_seen
    seen = [reading.last_seen_at(shop.dataset(), one.seen_at) for one in shop.records()]
    assert min(seen) > shop.last.created_at.timestamp()


def test_only_a_complete_run_removes(shop):
    shop.run()
    shop.broken = {"2"}
    assert (shop.run(), shop.last.state) == ([], "partial")
    shop.broken = set()
    assert (shop.run(runtime={"max_items": 1}), len(shop.records())) == ([], 3)


def test_a_held_or_failed_run_touches_nothing_until_it_is_accepted(shop):
    shop.run()
    shop.broken = {"1", "2"}
    assert (shop.run(), shop.last.state) == ([], "failed")
    shop.broken, shop.prices = set(), {}
    assert (shop.run(), shop.last.state, len(shop.records())) == ([], "held", 3)
    CONTROLS["accept"](shop.last.pk, "a test")
    assert (shop.records(), shop.dataset().count) == ([], 0)


@pytest.mark.parametrize("key", [["id"], ["sku"], ["id", "sku"], []])
def test_a_row_whose_page_fails_keeps_its_last_known_values(shop, key):
    shop.stock = {"a": 7, "b": 8}
    shop.run(key=key)
    whole, shop.broken = shop.by_id(), {"a", "b"}
    assert (shop.run(key=key), shop.by_id()) == ([], whole)
    shop.broken = set()
    assert (shop.run(key=key), shop.by_id()) == ([], whole)


def test_what_was_read_of_an_incomplete_row_counts_and_a_retry_completes_a_new_one(shop):
    shop.run()
    shop.prices, shop.broken = shop.prices | {"a": 9, "d": 4}, {"a", "d"}
    assert shop.run() == [("added", "d"), ("changed", "a")]
    assert (shop.by_id()["a"], [one.data["id"] for one in shop.records() if one.is_incomplete]) == (
        {"id": "a", "price": 9, "sku": "A", "stock": 0},
        ["d"],
    )
    shop.broken = set()
    shop.work(CONTROLS["retry"](shop.last.pk, "a test"))
    assert (shop.by_id()["d"]["sku"], any(one.is_incomplete for one in shop.records())) == ("D", False)


def test_editing_the_key_reports_no_changes_and_keeps_the_history(shop):
    shop.run()
    shop.prices["a"] = 8
    shop.run()
    for key in (["sku"], [], ["id", "sku"], ["id"]):
        assert shop.run(key=key) == []
    shop.prices["a"] = 9
    assert shop.run(key=["sku"]) == [("changed", "a")]
    assert Revision.objects.filter(key=shop.records()[0].key).count() == 3
    assert (shop.run(key=["stock"]), shop.dataset().count, len(shop.records())) in [
        ([], 1, 1),
        ([("changed", "a")], 1, 1),
    ]


def test_records_without_a_key_are_counted_and_the_order_of_keys_is_no_change(site, crawl, work):
    url = site.serve("/", [{"v": {"a": 1, "b": 2}}] * 3, [{"v": {"b": 2, "a": 1}}] * 2)
    first = crawl(url, {"v": "v"})
    work(start_run(first.version, {}, None))
    dataset = reading.dataset_for(first.spider, [])
    assert [change.kind for change in reading.list_changes(dataset, limit=9)] == ["added"] * 3 + ["removed"]


def test_each_set_of_params_has_its_own_dataset_which_outlives_its_runs(shop):
    shop.run()
    shop.prices = {"z": 1}
    assert shop.run({"q": "y"}) == []
    delete_runs(shop.spider, list(shop.spider.runs.all()))
    assert (len(shop.records()), len(shop.records(("q", "y"))), shop.records(("q", "none"))) == (3, 1, [])
    delete_spider(shop.spider)
    assert not Revision.objects.exists()


@pytest.mark.parametrize("seed", range(6))
def test_after_any_runs_replaying_the_feed_gives_the_dataset(shop, seed, monkeypatch):
    chance, replayed, cursor, publish = random.Random(seed), {}, (0, 0), updating.Generation.publish
    key = chance.choice([["id"], ["sku"], []])

    def publish_or_crash(generation):
        if chance.random() < 0.3:
            raise updating.Interrupted("as if killed")
        return publish(generation)

    monkeypatch.setattr(updating.Generation, "publish", publish_or_crash)
    for _ in range(7):
        shop.prices = {name: chance.randint(1, 2) for name in "abcdef" if chance.random() < 0.7}
        shop.stock = {name: chance.randint(0, 1) for name in "abc"}
        shop.broken = {name for name in "12abcdef" if chance.random() < 0.1}
        run = shop.start(key=key, runtime=chance.choice([{}, {}, {}, {"max_items": 2}, {"max_pages": 4}]))
        if chance.random() < 0.15:
            CONTROLS["cancel"](run.pk, "a test")
        run = shop.work(run)
        with suppress(Conflict):
            run = CONTROLS["accept"](run.pk, "a test")
        for change in reading.list_changes(shop.dataset(), after=cursor, limit=1000):
            assert replayed.pop(change.key, None) == change.before != change.after
            replayed |= {change.key: change.after} if change.after else {}
            cursor = change.generation, change.id
        assert replayed == {record.key: record.data for record in shop.records()}
        assert len(replayed) == shop.dataset().count
        if run.state == "succeeded" and run.complete:
            assert {name: data["price"] for name, data in shop.by_id().items()} == shop.prices


def test_a_coarser_key_keeps_the_first_record_and_its_own_history(shop):
    shop.prices = dict.fromkeys("abcdefgh", 1)
    shop.run()
    assert (shop.run(key=["price"]), list(shop.by_id())) == ([], ["a"])
    assert Revision.objects.filter(key=shop.records()[0].key).count() == 1


def test_a_new_row_that_a_filter_cannot_judge_is_not_added(shop):
    shop.stock, shop.broken = {"a": 1}, {"b"}
    assert shop.run(transform={"type": "filter", "condition": "stock > 0"}) == [("added", "a")]


def test_deleting_the_newer_run_does_not_let_an_older_one_in(shop):
    prices, shop.prices = shop.prices, {}
    shop.run()
    held, shop.prices = shop.last, prices
    shop.run()
    delete_runs(shop.spider, [shop.last])
    with pytest.raises(Conflict, match="is newer"):
        CONTROLS["accept"](held.pk, "a test")


def test_a_datasets_files_outlive_their_run(site, crawl):
    site.serve("/a.png", Reply(b"picture", headers={"Content-Type": "image/png"}))
    run = crawl(site.serve("/", "<a href=/a.png>a</a>"), {"file": "a | download"})
    run_id, [record] = run.pk, reading.list_records(reading.dataset_for(run.spider, []), limit=9)
    delete_runs(run.spider, [run])
    assert bytes(find_file(run_id, record.data["file"]["sha256"]).data) == b"picture"
    delete_spider(run.spider)
    assert not File.objects.exists()
