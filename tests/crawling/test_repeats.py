import random
import time
from email.utils import formatdate
from hashlib import md5

import pytest

from tests.support.rules import cards
from tests.support.runs import assert_accounted_for, column, items
from tests.support.site import Reply, redirect
from webcrawl.rules import spider as rules_spider
from webcrawl.rules import traps
from webcrawl.rules.increments import newest
from webcrawl_datasets import reading
from webcrawl_runs.models import Body
from webcrawl_runs.services import start_run
from webcrawl_spiders.services import save_spider

ROW = {"name": "a", "url": "a::attr(href)"}
LINKS = {"selector": "li", "follow": {"field": "url", "extract": {"fields": {"title": "h1"}}}}


def tagged(body):
    """Answers 304 while what `body` gives stays the same."""

    def answer(asked):
        tag = f'"{md5(str(text := body(asked)).encode()).hexdigest()}"'
        return Reply(status=304) if asked.headers["If-None-Match"] == tag else Reply(text, headers={"ETag": tag})

    return answer


@pytest.fixture
def again(work):
    def again(run, version=None, **options):
        assert_accounted_for(run := work(start_run(version or run.version, {}, None, **options)))
        return run

    return again


@pytest.fixture
def parsed(monkeypatch):
    urls, real = [], rules_spider.open_document
    monkeypatch.setattr(
        rules_spider, "open_document", lambda response, *rest: urls.append(response.url) or real(response, *rest)
    )
    return urls


@pytest.mark.parametrize("serve", [tagged, lambda body: body])
def test_only_what_changed_is_parsed_again(site, crawl, again, parsed, serve):
    names, titles = [1, 2, 3], {}
    site.serve("/p", serve(lambda asked: f"<h1>{titles.get(asked.query['n'], asked.query['n'])}</h1>"))
    first = crawl(site.serve("/", serve(lambda _: cards(*names, link="/p?n={}"))), ROW, **LINKS)
    parsed.clear()
    second = again(first)
    assert (items(second), parsed, second.report.unchanged) == (items(first), [], 4)
    assert (second.report.bytes == len("Not found")) == (serve is tagged)  # That is robots.txt.
    names.insert(0, 0), titles.update({"2": "new"})
    assert column(again(first), "title") == ["0", "1", "new", "3"]
    assert sorted(parsed) == [site.url(path) for path in ("/", "/p?n=0", "/p?n=2")]
    parsed.clear()
    assert (column(again(first, full=True), "title"), len(parsed)) == (["0", "1", "new", "3"], 5)


def test_a_walk_goes_on_from_pages_that_it_does_not_parse_again(site, crawl, again, parsed):
    pages = {"/": '<base href="/in/"><a href="a"></a>', "/in/a": '<a href="b#x"></a>', "/in/b": "", "/in/c": ""}
    site.fallback = tagged(lambda asked: f"<h1>{asked.path}</h1>{pages.get(asked.path)}")
    first = crawl(site.url("/"), {"t": "h1"}, links={})
    parsed.clear()
    assert (column(again(first), "t"), parsed) == (["/", "/in/a", "/in/b"], [])
    pages["/in/a"] = '<a href="c"></a>'
    assert column(again(first), "t") == ["/", "/in/a", "/in/c"]
    assert parsed == [site.url("/in/a"), site.url("/in/c")]


def test_a_walk_that_meets_a_page_less_deep_than_before_takes_its_links(site, crawl, again):
    pages = {"/": "a", "/a": "b", "/b": "c"}
    site.fallback = tagged(lambda asked: f'<h1>{asked.path}</h1><a href="{pages.get(asked.path, "/")}"></a>')
    first = crawl(site.url("/"), {"t": "h1"}, links={"depth": 2})
    pages["/"] = "b"
    assert (column(first, "t"), column(again(first), "t")) == (["/", "/a", "/b"], ["/", "/b", "/c"])


def test_a_trap_ends_a_repeated_walk_where_it_ended_the_first(site, crawl, again, monkeypatch):
    """At first, the title of /0 is new. Later it is not, and the page itself must be looked at."""
    monkeypatch.setattr(traps, "SPARE_LINKS", 5)
    home = ["Home"]
    site.serve("/", tagged(lambda _: f'<h1>{home[0]}</h1><a href="/0"></a>'))
    site.fallback = tagged(lambda asked: f'<h1>Same</h1><a href="{asked.path}0"></a>')
    first = crawl(site.url("/"), {"t": "h1"}, links={}, runtime={"robots": False})
    assert [(run.done, run.complete) for run in (again(first), again(first))] == [(first.done, False)] * 2
    home[0] = "Same"
    assert again(first).done == again(first, full=True).done < first.done


def test_a_page_that_a_walk_meets_again_still_leads_to_its_next_page(site, crawl, again):
    site.serve("/", tagged(lambda asked: f'<h1>{asked.query["page"]}</h1><a href="/?page=1"></a>'))
    first = crawl(site.url("/?page={page}"), {"t": "h1"}, links={}, pagination={"end": 3})
    assert column(again(first), "t") == column(first, "t") == ["1", "2", "3"]


def test_a_page_that_was_also_followed_still_gives_the_walk_its_links(site, crawl, again):
    pages = {"/": "/a", "/a": "/b"}
    site.fallback = tagged(lambda asked: f'<h1>{asked.path}</h1><a href="{pages.get(asked.path, "/")}"></a>')
    fields = {"url": "page:url"}
    first = crawl(site.url("/"), fields, links={}, follow={"field": "url", "extract": {"fields": fields}})
    assert (first.item_count, items(again(first))) == (3, items(first))


def test_a_start_page_that_its_sitemap_lists_still_leads_to_that_sitemap(site, crawl, again):
    listed = [site.serve(path, tagged(lambda asked: f"<h1>{asked.path}</h1>")) for path in ("/docs/", "/docs/a")]
    site.serve("/docs/sitemap.xml", f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in listed)}</urlset>")
    first = crawl(listed[0], {"t": "h1"}, source={"type": "sitemap"})
    assert column(again(first), "t") == column(first, "t") == ["/docs/", "/docs/a"]


def test_a_file_that_shares_its_answer_with_an_unchanged_page_is_whole(site, crawl, again):
    site.serve("/terms", tagged(lambda _: "<p>Terms</p>"))
    first = crawl(site.serve("/", '<a href="/terms"></a>'), {"file": "a | download"}, links={})
    assert items(again(first)) == items(first)


def test_edited_rules_and_a_lost_copy_get_the_page_anew(site, crawl, again):
    first = crawl(site.serve("/", tagged(lambda _: "<h1>a</h1><h2>b</h2>")), {"t": "h1"})
    edited = save_spider(first.version.text.replace("h1", "h2"), None, first.spider)
    assert (column(again(first, edited), "t"), site.pages[-1].headers["If-None-Match"]) == (["b"], None)
    assert (column(again(first, edited), "t"), bool(site.pages[-1].headers["If-None-Match"])) == (["b"], True)
    Body.objects.all().delete()
    assert (column(again(first, edited), "t"), site.pages[-1].headers["If-None-Match"]) == (["b"], None)


def test_a_relative_date_is_read_again_and_a_condition_goes_to_the_right_address(site, crawl, again):
    site.serve("/new", tagged(lambda _: "<p>3 hours ago</p>"))
    first = crawl(site.serve("/", redirect("/new")), {"at": "p | date"})
    time.sleep(1)
    assert column(again(first), "at") > column(first, "at")
    assert [bool(asked.headers["If-None-Match"]) for asked in site.pages] == [False, False, False, True]


def test_last_modified_is_trusted_only_if_it_is_older_than_the_answer(site, crawl, again):
    site.serve("/old", Reply("<h1>a</h1>", headers={"Last-Modified": formatdate(1e9, usegmt=True)}), Reply(status=304))
    site.serve("/kept-not", Reply("<h1>b</h1>", headers={"ETag": '"x"', "Cache-Control": "no-store"}))
    first = crawl(None, {"t": "h1"}, urls=[site.url("/old"), site.url("/kept-not")], runtime={"workers": 1})
    assert column(again(first), "t") == ["a", "b"]
    assert [(a.headers["If-Modified-Since"], a.headers["If-None-Match"]) for a in site.pages[2:]] == [
        (formatdate(1e9, usegmt=True), None),
        (None, None),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_repeat_gives_the_same_items_as_a_fresh_parse(site, crawl, again, seed):
    chance, prices, names = random.Random(seed), {}, []

    def product(asked):
        price = prices[asked.query["n"]]
        return f"<html lang=de><base href=/b/><h1>{price}</h1><i>1.299</i><a href=r?n={price}>x</a><u>{'x' * (price % 2)}1</u>"

    site.serve("/p", tagged(product)), site.serve("/b/r", tagged(lambda asked: cards(*range(int(asked.query["n"])))))
    url = (
        site.serve("/", tagged(lambda a: cards(*names[int(a.query["page"]) * 4 - 4 :][:4], link="/p?n={}")))
        + "?page={page}"
    )
    reviews = {"field": "more", "into": "reviews", "extract": {"selector": "li", "fields": {"r": "a"}}}
    detail = {
        "fields": {"price": "h1 | int", "big": "i", "more": "a::attr(href)", "odd": "u | bool"},
        "follow": reviews,
    }
    transform = [{"type": "map", "field": "big", "func": "float"}, {"type": "filter", "condition": "price != 1"}]
    run = crawl(url, ROW, selector="li", follow={"field": "url", "extract": detail}, transform=transform)
    for _ in range(4):
        names[:] = chance.choices("abcdefgh", k=chance.randint(5, 10))
        prices |= {name: chance.randint(0, 3) for name in names if name not in prices or chance.random() < 0.3}
        reused, fresh = again(run), again(run, full=True)
        assert (items(reused), reused.report.tally, reused.counts) == (items(fresh), fresh.report.tally, fresh.counts)
    assert reused.report.unchanged


def dataset_ids(run):
    return sorted(one.data["id"] for one in reading.list_records(reading.dataset_for(run.spider, []), limit=10**6))


def test_since_moves_only_after_a_run_that_missed_nothing(site, crawl, again):
    ids, broken = [1, 2], set()
    site.serve("/d", lambda asked: Reply(status=403) if int(asked.query["id"]) in broken else {"ok": 1})
    url = site.serve("/", lambda asked: [{"id": one} for one in ids if one > int(asked.query["since"])])
    follow = {"url": "/d?id={id}", "extract": {"fields": {"ok": "ok"}}}
    first = crawl(
        url + "?since={since}", {"id": "id"}, follow=follow, key=["id"], incremental={"field": "id", "start": 0}
    )
    ids += [3, 4]
    broken.add(3)
    assert (first.complete, again(first).state) == (True, "partial")
    broken.clear()
    assert column(again(first), "id") == [3, 4]
    empty = again(first)
    assert (empty.state, empty.complete, empty.item_count, dataset_ids(first)) == ("succeeded", False, 0, [1, 2, 3, 4])
    ids.remove(1)
    assert (again(first, full=True).complete, dataset_ids(first)) == (True, [2, 3, 4])
    assert [asked.query["since"] for asked in site.pages if asked.path == "/"] == ["0", "2", "2", "4", "0"]


@pytest.mark.parametrize(
    "keys", [{"key": ["id"]}, {}, {"key": ["id"], "follow": {"url": "/d?id={id}", "extract": {"fields": {"ok": "ok"}}}}]
)
def test_paging_stops_after_a_page_of_known_records(site, crawl, again, keys):
    ids, broken = list(range(8, 0, -1)), {"4"}
    site.serve("/d", {"ok": 1})
    url = site.serve(
        "/",
        lambda a: (
            Reply(status=403)
            if a.query["page"] in broken
            else [{"id": n} for n in ids[int(a.query["page"]) * 2 - 2 :][:2]]
        ),
    )
    first = crawl(url + "?page={page}", {"id": "id"}, incremental={"field": "id"}, **keys)
    broken.clear()
    assert (again(first).complete, dataset_ids(first)) == (True, sorted(ids))  # What was lost lay past known pages.
    ids.insert(0, 9)
    run = again(first)
    assert (column(run, "id"), run.complete, dataset_ids(run)) == ([9, 8, 7, 6], False, sorted(ids))


def test_known_records_that_were_updated_do_not_stop_the_paging(site, crawl, again):
    version = [1]
    url = site.serve("/", lambda a: [{"id": n, "v": version[0]} for n in range(6)][int(a.query["page"]) * 2 - 2 :][:2])
    first = crawl(url + "?page={page}", {"id": "id", "v": "v"}, key=["id"], incremental={"field": "v"})
    version[0] = 2
    assert (again(first).item_count, again(first).item_count) == (6, 2)


def test_the_newest_value_is_found_by_meaning():
    assert newest(["9", "10", None, ""], now=0) == "10"
    moments = ["2025-01-01T23:00:00-05:00", "2025-01-02T01:00:00+00:00", "2099-01-01"]
    assert (newest(moments, now=1.8e9), newest([], now=0)) == (moments[0], None)
