import random
import time

import pytest

from tests.support.rules import cards
from tests.support.runs import column, items
from tests.support.site import Reply
from webcrawl_crawling.deleting import delete_runs, delete_spider
from webcrawl_items.exports import export_run
from webcrawl_items.models import Content, Item
from webcrawl_runs.bodies import stored_response
from webcrawl_runs.models import Body, Dictionary, Mark, Memory, Page, Run
from webcrawl_runs.services import start_run

NAME = {"name": "a"}
ROW = {"name": "a", "_url": "a::attr(href)"}
LINKS = {"selector": "li", "follow": {"field": "_url", "extract": {"fields": {"title": "h1"}}}}


def endless(site):
    return site.serve("/", lambda asked: cards(*(f"{asked.query['page']}-{n}" for n in range(7)))) + "?page={page}"


def test_max_items_is_exact(site, crawl):
    run = crawl(endless(site), NAME, selector="li", runtime={"max_items": 10})
    assert (run.state, run.item_count, run.stopped_by, run.complete) == ("succeeded", 10, "max_items", False)


def test_a_limit_that_cuts_nothing_leaves_the_run_complete(site, crawl):
    run = crawl(site.serve("/", cards(1, 2)), NAME, selector="li", runtime={"max_items": 2, "max_pages": 1})
    assert (run.stopped_by, run.complete) == ("", True)


def test_max_pages_is_what_the_site_sees(site, crawl):
    site.serve("/p", "<h1>x</h1>")
    run = crawl(site.serve("/", cards(*range(30), link="/p?{}")), ROW, runtime={"max_pages": 6}, **LINKS)
    assert (len(site.pages), run.item_count, run.skipped, run.stopped_by) == (6, 5, 25, "max_pages")


def test_max_seconds_ends_a_run_that_waits(site, crawl):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 300")
    run = crawl(endless(site), NAME, selector="li", runtime={"max_seconds": 1})
    assert (run.stopped_by, run.item_count, len(site.pages)) == ("max_seconds", 7, 1)


def test_dedupe_keeps_the_first_in_source_order_whatever_arrives_first(site, crawl):
    chance = random.Random(9)
    titles = [chance.choice("abcdefgh") for _ in range(40)]
    site.serve("/p", lambda asked: time.sleep(chance.random() / 4) or f"<h1>{titles[int(asked.query['n'])]}</h1>")
    url = site.serve("/", cards(*range(40), link="/p?n={}"))
    run = crawl(url, ROW, transform={"type": "dedupe", "keys": ["title"]}, runtime={"workers": 40}, **LINKS)
    assert items(run) == [{"name": str(titles.index(title)), "title": title} for title in dict.fromkeys(titles)]
    assert (run.report.duplicates, run.report.tally.filled["title"]) == (32, 8)


def test_only_dedupe_drops_items_and_null_keys_go_by_content(site, crawl):
    url = site.serve("/", [{"t": "a"}, {"t": "a"}, {"t": "b"}])
    assert column(crawl(url, {"id": "id", "t": "t"}), "t", unique=True) == ["a", "a", "b"]
    assert column(crawl(url, {"id": "id", "t": "t"}, transform={"type": "dedupe", "keys": "id"}), "t") == ["a", "b"]


@pytest.mark.parametrize(
    ("keys", "words"), [({"selector": ".card"}, "The selector '.card' matched nothing"), ({}, "Every field is empty")]
)
def test_a_page_that_is_not_what_the_rules_expect_holds_the_run(site, crawl, keys, words):
    run = crawl(site.serve("/", "<p>Please sign in"), NAME, **keys)
    assert run.state == "held"
    assert words in run.reason


def test_too_many_failed_pages_hold_the_run(site, crawl):
    run = crawl(site.serve("/", cards(1, 2)), ROW, checks={}, **LINKS)
    assert run.state == "held" and run.reason.endswith(" 2 of 3 pages failed, and checks.max_failed allows 10%.")


def test_a_run_ends_without_waiting_for_its_outputs(site, crawl):
    run = crawl(site.serve("/", cards(1)), NAME, output={"type": "mongodb"})
    assert (run.state, run.deliveries.get().state) == ("succeeded", "waiting")


def test_a_bug_on_one_page_costs_that_page_only(site, crawl, monkeypatch):
    from webcrawl.rules import spider

    real = spider.open_document
    monkeypatch.setattr(
        spider, "open_document", lambda response, *rest: real(response, *rest) if response.body else 1 / 0
    )
    site.serve("/a", "")
    site.serve("/b", "<h1>B</h1>")
    run = crawl(site.serve("/", cards("a", "b")), ROW, **LINKS)
    assert (run.state, column(run, "title")) == ("partial", [None, "B"])


def test_bodies_and_records_are_stored_once_and_go_with_their_last_run(site, crawl, work):
    site.serve("/a", "<h1>same</h1>")
    site.serve("/b", "<h1>old</h1>", "<h1>new</h1>")
    first = crawl(site.serve("/", cards("a", "b")), ROW, **LINKS)
    second = work(start_run(first.version, {}, None))
    assert (Body.objects.count(), Content.objects.count()) == (4, 3)
    delete_runs(first.spider, [first])
    assert (Body.objects.count(), Content.objects.count(), column(second, "title")) == (3, 2, ["same", "new"])
    bodies = [stored_response(page, second.spider_id).body for page in second.pages.order_by("id")]
    assert bodies[1:] == [b"<h1>same</h1>", b"<h1>new</h1>"]
    delete_spider(first.spider)
    assert not any(model.objects.exists() for model in (Run, Page, Item, Content, Body, Dictionary, Mark, Memory))


def test_store_pages_can_be_turned_off(site, crawl):
    assert crawl(site.serve("/", cards(1)), NAME, runtime={"store_pages": False}).item_count == 1
    assert not Body.objects.exists()


def test_keep_runs_never_deletes_the_last_good_run(site, crawl, work):
    url = site.serve("/", cards(1), cards(2), Reply(status=403))
    first = crawl(url, NAME, runtime={"keep_runs": 1})
    _, good, _, last = first, *(work(start_run(first.version, {}, None)) for _ in range(3))
    assert list(Run.objects.order_by("pk")) == [good, last]


def test_csv_is_safe_and_exact_in_a_spreadsheet(site, crawl):
    rows = [{"t": 'a,"b"\nc', "n": -5}, {"t": "=1+1", "n": 1234567890123456789012, "=l": ["x,y", "中"]}]
    run = crawl(site.serve("/", rows), {"t": "t", "n": "n", "=l": "$['=l']"})
    expected = '\ufefft,n,\'=l\r\n"a,""b""\nc",-5,\r\n\'=1+1,1234567890123456789012,"[""x,y"",""中""]"\r\n'
    assert b"".join(export_run(run, "csv")).decode() == expected
