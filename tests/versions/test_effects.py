import json
import random

import pytest

import webcrawl
from tests.support.rules import rules_for
from webcrawl.rules.interface import Record
from webcrawl.rules.python import finding
from webcrawl_runs.models import Body, Run
from webcrawl_versions import rereading
from webcrawl_versions.backfill import start_backfill
from webcrawl_versions.canary import start_canary
from webcrawl_versions.differences import differences
from webcrawl_versions.effects import effect_of


@pytest.fixture
def effect(shop, run_rules, call):
    run = run_rules(shop.rules)
    shop.site.asked.clear()

    def effect(old="", new="", status=200):
        assert old in shop.rules
        return call("replay/", {"rules": shop.rules.replace(old, new, 1)}, status)

    yield effect
    assert (shop.site.asked, Run.objects.count(), run.spider.versions.count()) == ([], 1, 1)


def counts(shown):
    return {name: count for name, count in shown["records"].items() if count != 0}


def test_changed_added_and_emptied_fields_are_counted_with_examples(effect, shop):
    total, first = len(shop.truth), shop.truth[0]
    assert counts(same := effect()) == {"unchanged": total}
    assert same["pages"] == {"read": (done := Run.objects.get().done), "in_run": done, "all": True, "not_stored": 0}
    shown = effect("stock: .stock", "code: .sku | lower\n        stock: .gone")
    assert counts(shown) == {"changed": total}
    assert [(one["name"], one["kind"], one["differ"], one["emptied"]) for one in shown["fields"]] == [
        ("code", "added", total, 0),
        ("stock", "changed", total, total),
    ]
    assert shown["fields"][1]["examples"][0] == {"url": first["url"], "before": first["stock"], "after": None}


def test_lost_records_are_told_from_those_that_cannot_be_known(effect, shop):
    dear = [one for one in shop.truth if one["price"] >= 50]
    shown = effect("key:", "transform: [{type: filter, condition: price < 50}]\nkey:")
    assert counts(shown) == {"lost": len(dear), "unchanged": len(shop.truth) - len(dear)}
    assert shown["lost"][0]["data"] == dear[0]
    assert effect("a.next", "a.none")["records"]["lost"] > 0
    elsewhere = effect(shop.site.url(), shop.site.url("/new"))
    assert (elsewhere["records"]["lost"], elsewhere["lost"], elsewhere["pages"]["not_stored"]) == (None, [], 1)


def test_a_changed_key_value_is_one_record_that_changed(effect, shop):
    assert counts(effect("path: .sku,", "path: .sku, processors: [lower],")) == dict.fromkeys(
        ["changed", "rekeyed"], len(shop.truth)
    )


def test_a_sample_says_so_and_invents_no_loss(effect, monkeypatch):
    for pages in (2, 7, 25):
        monkeypatch.setattr(rereading, "MAX_PAGES", pages)
        shown = effect("title: h2", "title: h2 | lower")
        assert (shown["pages"]["read"], shown["pages"]["all"], list(counts(shown))) == (pages, False, ["changed"])
        assert not effect("a.next", "a.none")["records"]["gained"]


def test_without_stored_pages_it_says_why(effect):
    Body.objects.all().delete()
    assert "left the page cache" in effect(status=409)["detail"]
    assert effect("title: h2", "title: h2 | nonsense", status=400)["errors"][0]["line"]


def test_a_walk_is_compared_too(site, run_rules):
    site.serve("/", '<h1>Home</h1><a href="/a">a</a><a href="/b">b</a>')
    site.serve("/a", '<h1>A</h1><a href="/b">b</a>')
    site.serve("/b", '<h1>B</h1><a href="/">home</a>')
    rules = rules_for(site.url(), {"title": "h1"}, name="walk", links={"depth": 1})
    run = run_rules(json.dumps(rules))
    rules["source"]["links"]["deny"] = ["/a$"]
    found = effect_of(json.dumps(rules), run.spider).found
    assert ([one.data for one in found.lost], found.unchanged) == ([{"title": "A"}], 2)


@pytest.mark.parametrize("is_keyed", [True, False])
def test_every_record_is_counted_once(is_keyed):
    def records(rows):
        return [
            Record({"id": id_, "name": f"n{id_}", "value": value}, f"{at:03}", "", bytes([id_]) if is_keyed else None)
            for at, (id_, value) in enumerate(rows.items())
        ]

    for seed in range(50):
        chance, names = random.Random(seed), ["id", "name", "value"]
        old, new = ({n: is_keyed * chance.randrange(2) for n in range(40) if chance.random() < 0.8} for _ in range(2))
        if len(old) != len(new):
            found = differences(records(old), records(new), names, names)
            assert {one.data["id"] for one in found.lost} == old.keys() - new.keys()
            assert {one.data["id"] for one in found.gained} == new.keys() - old.keys()
            assert found.changed == sum(old[n] != new[n] for n in old.keys() & new.keys())


def test_a_python_spider_is_compared_tried_and_replayed(site, run_rules, work, monkeypatch, client):
    class Linked(webcrawl.Spider):
        start_urls = (site.serve("/", "".join(f'<a href="/p?n={n}">a</a>' for n in range(20))),)
        runtime = {"rate_limit": 0}

        def parse(self, response):
            yield {"url": response.url}
            yield from map(response.follow, response.css("a::attr(href)").getall())

    site.serve("/p", "<p>Page</p>")
    monkeypatch.setitem(finding._from_files, "linked", Linked)
    run = run_rules(text := "name: linked\npython: linked\n")
    assert len(effect_of(text + "runtime: {max_items: 5}\n", run.spider).found.lost) == 16
    assert work(start_canary(run.spider, text + "# Again\n", None).run).done == 13
    assert "The data was read with older rules" in client.get("/spiders/linked/versions/").text
    assert work(*start_backfill(run.spider, None)).counts == run.counts
