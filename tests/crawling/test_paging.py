import time

import pytest

from tests.support.rules import cards
from tests.support.runs import column, items
from tests.support.site import Reply, redirect
from webcrawl_runs.services import start_run
from webcrawl_spiders.services import save_spider

NAME = {"name": "a"}
ID = {"id": "id"}
NEXT = {"type": "next_link", "selector": "a.next"}
CURSOR = {"type": "cursor", "path": "next", "param": "c"}


def numbered(site, pages):
    site.serve("/", lambda asked: pages(int(asked.query["page"])))
    return site.url("/?page={page}")


def ends(run):
    return list(run.report.paging_ends)


def rows(*ids, **rest):
    return {"items": [{"id": one} for one in ids], **rest}


def test_p1_a_repeated_page_ends_the_chain_whatever_its_banner(site, crawl):
    url = numbered(site, lambda n: f"<p>{time.time()}</p><li><a>{min(n, 3)}</a><i>3 hours ago</i>")
    run = crawl(url, NAME | {"page": {"value": "{page}"}, "banner": "page:p", "at": "i | date"}, selector="li")
    assert (column(run, "name"), column(run, "page"), len(site.pages)) == (["1", "2", "3"], [1, 2, 3], 4)
    assert (run.complete, ends(run)) == (True, ["a page repeated an earlier page's rows"])


@pytest.mark.parametrize("last", ["/1", "/2", "#", "/3", "/3#top"])
def test_p2_a_link_back_is_a_normal_end(site, crawl, last):
    for number, link in enumerate(["/2", "/3", last], 1):
        site.serve(f"/{number}", cards(number, after=f'<a class=next href="{link}">'))
    run = crawl(site.url("/1"), NAME, selector="li", pagination=NEXT)
    assert (run.state, site.targets, column(run, "name")) == ("succeeded", ["/1", "/2", "/3"], ["1", "2", "3"])
    assert ends(run) == ["the next link led back to an earlier page"]


@pytest.mark.parametrize(
    "past_the_end", ["<p>Nothing", Reply(status=404), redirect("/?page=1")], ids=["empty", "404", "home"]
)
def test_p3_the_page_after_the_last_is_no_error(site, crawl, past_the_end):
    run = crawl(numbered(site, lambda n: cards(n) if n < 4 else past_the_end), NAME, selector="li")
    assert (run.state, run.complete, run.failed, column(run, "name")) == ("succeeded", True, 0, ["1", "2", "3"])
    assert not run.report.notes


def test_p3_a_first_page_that_is_missing_fails_the_run(site, crawl):
    run = crawl(site.url("/?page={page}"), NAME, selector="li")
    assert (run.state, len(site.pages)) == ("failed", 1)


def test_p3_a_page_that_stays_broken_is_passed_and_the_run_is_not_complete(site, crawl):
    url = numbered(site, lambda n: Reply(status=500) if n == 2 else cards(n) if n <= 5 else "")
    run = crawl(url, NAME, selector="li")
    assert (run.state, run.complete, column(run, "name")) == ("partial", False, ["1", "3", "4", "5"])


def test_a_chain_of_failures_ends_and_says_so(site, crawl):
    run = crawl(numbered(site, lambda n: cards(n) if n == 1 else Reply(status=403)), NAME, selector="li")
    assert (run.failed, ends(run)) == (3, ["a page could not be read (HTTP 403)"])


@pytest.mark.parametrize("after_c", ["a", "c"])
def test_p4_a_cursor_that_brings_nothing_new_stops(site, crawl, after_c):
    pages = {None: rows(0, next="a"), "a": rows(1, next="b"), "b": rows(2, next="c"), "c": rows(3, next=after_c)}
    run = crawl(site.serve("/", lambda asked: pages[asked.query.get("c")]), ID, root="items", pagination=CURSOR)
    assert column(run, "id") == [0, 1, 2, 3]


def test_p4_a_constant_cursor_goes_on_while_it_brings_items(site, crawl):
    url = site.serve("/", *(rows(n, next="same") for n in range(5)), rows(next="same"))
    assert column(crawl(url, ID, root="items", pagination=CURSOR), "id") == [0, 1, 2, 3, 4]


def test_p5_while_decides(site, crawl):
    url = site.serve(
        "/", rows(next="k2", has_more=True), rows(next="a+b/c=", has_more=True), rows(1, next="k9", has_more=False)
    )
    run = crawl(url, ID, root="items", pagination=CURSOR | {"while": "has_more"})
    assert (column(run, "id"), site.targets) == ([1], ["/", "/?c=k2", "/?c=a%2Bb%2Fc%3D"])


def test_p5_empty_pages_do_not_go_on_for_ever(site, crawl):
    url = site.serve("/", rows(1, next="k", more=True), rows(next="k", more=True))
    run = crawl(url, ID, root="items", pagination=CURSOR | {"while": "more"})
    assert (run.complete, ends(run)) == (False, ["100 pages in a row had no rows"])


@pytest.mark.parametrize("last", [{"next": None}, {}, {"next": ""}])
def test_p5_no_cursor_stops(site, crawl, last):
    run = crawl(site.serve("/", rows(1, next=0), rows(2, **last)), ID, root="items", pagination=CURSOR)
    assert (site.targets, ends(run)) == (["/", "/?c=0"], ["there is no next cursor"])


def test_p6_posts_differ_by_their_bodies(site, crawl):
    url = site.serve("/", lambda asked: rows(asked.json["page"]))
    run = crawl(url, ID, root="items", json={"page": "{page}"}, pagination={"end": 2})
    assert (column(run, "id"), [asked.body for asked in site.pages]) == ([1, 2], [b'{"page":1}', b'{"page":2}'])


def test_p7_overlapping_pages_go_on_and_a_key_counts_once(site, crawl):
    pages = {1: cards("pin", "a", "b"), 2: cards("pin", "b", "c"), 3: cards("pin", "d")}
    run = crawl(numbered(site, lambda n: pages.get(n, "")), NAME, selector="li", key=["name"])
    assert (run.item_count, run.report.repeated_keys) == (8, 3)
    assert column(run, "name", unique=True) == ["pin", "a", "b", "c", "d"]


def test_p7_an_offset_moves_by_the_rows_received(site, crawl):
    url = site.serve("/", lambda asked: rows(*range(45)[int(asked.query["from"]) :][:20]))
    drop_most = {"type": "filter", "condition": "id >= 30"}
    run = crawl(
        f"{url}?limit=100&from={{offset}}", ID, root="items", pagination={"type": "offset"}, transform=drop_most
    )
    assert column(run, "id") == list(range(30, 45))
    assert [asked.query["from"] for asked in site.pages] == ["0", "20", "40", "45"]


def test_start_end_step_and_param(site, crawl):
    url = site.serve("/", lambda asked: cards(asked.query["p"]))
    crawl(f"{url}?p=9&sig=a%2Fb", NAME, selector="li", pagination={"param": "p", "start": 0, "end": 4, "step": 2})
    assert site.targets == [f"/?sig=a%2Fb&p={number}" for number in (0, 2, 4)]


def test_the_link_header_and_a_link_in_json(site, crawl):
    site.serve(
        "/1", Reply(rows(1, next="/2"), headers={"Link": '</0>; rel="prev", </2?a=1,2>; title="a, b"; rel="next"'})
    )
    site.serve("/2", rows(2, next=None))
    for paging in ({"type": "next_link"}, {"type": "next_link", "selector": "next"}):
        assert column(crawl(site.url("/1"), ID, root="items", pagination=paging), "id") == [1, 2]


def test_a_missing_root_on_a_later_page_is_a_failure(site, crawl):
    run = crawl(site.serve("/", rows(1, next="a"), {"error": "quota"}), ID, root="items", pagination=CURSOR)
    assert (run.state, run.complete) == ("partial", False)


def test_each_start_url_pages_by_itself(site, crawl):
    sizes = {"a": 1, "b": 3}
    url = site.serve(
        "/", lambda asked: cards(asked.query["page"]) if int(asked.query["page"]) <= sizes[asked.query["q"]] else ""
    )
    run = crawl(
        url + "?q={q}&page={page}",
        NAME | {"q": {"value": "{q}"}},
        selector="li",
        params={"q": "x"},
        overrides={"q": ["a", "b"]},
    )
    assert [item["q"] + item["name"] for item in items(run)] == ["a1", "b1", "b2", "b3"]


def test_pages_that_are_one_record_each(site, crawl):
    run = crawl(numbered(site, lambda n: f"<h1>{n}</h1>" if n < 3 else "<p>No such thing"), {"t": "h1"})
    assert column(run, "t") == ["1", "2"]


@pytest.mark.parametrize("error_page", [{"error": "rate limited"}, "<html>Please sign in"])
def test_an_error_page_with_status_200_is_not_the_last_page(site, crawl, error_page):
    run = crawl(numbered(site, lambda n: error_page if n == 2 else [{"id": n}] if n < 4 else []), ID)
    assert (run.state, run.complete, column(run, "id")) == ("partial", False, [1, 3])


@pytest.mark.parametrize("past_the_end", [redirect("/home"), Reply(status=204)])
def test_a_redirect_to_the_home_page_or_no_content_is_the_end(site, crawl, past_the_end):
    site.serve("/home", rows("featured"))
    run = crawl(numbered(site, lambda n: rows(n) if n < 3 else past_the_end), ID, root="items")
    assert (run.state, column(run, "id")) == ("succeeded", [1, 2])


def test_a_decimal_param_is_sent_as_typed(site, work):
    text = f"name: v\nparams: {{v: 1.10}}\nsource: {{url: '{site.url()}?v={{v}}'}}\nextract: {{fields: {{t: h1}}}}"
    work(start_run(save_spider(text, None), {}, None))
    assert site.targets == ["/?v=1.10"]
