import random
import time

import pytest

from tests.support.rules import cards
from tests.support.runs import assert_accounted_for, column, items, stored
from tests.support.site import Reply
from webcrawl.rules import following
from webcrawl_crawling.retrying import retry_run

ROW = {"name": "a", "_url": "a::attr(href)"}
TITLE = {"fields": {"title": "h1"}}
REVIEWS = {"selector": "p", "fields": {"review": ":scope"}}
NEXT = {"selector": "a.next"}


def follow(extract, **keys):
    return {"field": "_url", "extract": extract, **keys}


def test_a_followed_page_adds_its_fields_in_source_order(site, crawl):
    site.serve("/a", lambda _: time.sleep(0.2) or "<h1>A</h1>")
    site.serve("/b", "<h1>B</h1>")
    run = crawl(site.serve("/", cards("a", "b")), ROW, selector="li", follow=follow(TITLE))
    assert items(run) == [{"name": "a", "title": "A"}, {"name": "b", "title": "B"}]
    assert [item.url for item in stored(run)] == [site.url("/a"), site.url("/b")]


def test_rows_that_link_to_one_page_give_a_record_each_from_one_request(site, crawl):
    site.serve("/x", "<h1>X</h1>")
    url = site.serve("/", lambda asked: cards(*[asked.query["page"]] * 150, link="/x"))
    run = crawl(url, ROW, selector="li", follow=follow(TITLE), pagination={"param": "page", "end": 3})
    assert (column(run, "title"), site.hits("/x")) == (["X"] * 450, 1)


def test_an_empty_link_gives_nulls_and_a_failed_page_an_incomplete_row(site, crawl):
    extract = {"fields": {"title": {"path": "h1", "required": True}, "tags": "i | list"}}
    keep = {"type": "filter", "condition": "title == 'A'"}
    run = crawl(
        site.serve("/", "<li><a>none</a>" + cards("gone")), ROW, selector="li", follow=follow(extract), transform=keep
    )
    assert [(item.data, item.lost_fields) for item in stored(run)] == [
        ({"name": "gone", "title": None, "tags": None}, ["title", "tags"])
    ]
    [reject] = stored(run, rejected=True)
    assert (reject.data["name"], reject.reason) == ("none", "The required field 'title' is empty.")
    assert (run.state, run.complete) == ("partial", True)


@pytest.fixture
def reviewed(site):
    site.serve("/a", "<h1>A</h1><p>1<p>2</p><a class=next href=/a2></a>")
    site.serve("/a2", "<p>3")
    site.serve("/b", "<h1>B</h1>")
    return site.serve("/", cards("a", "b"))


def test_each_match_on_each_page_becomes_a_record(reviewed, crawl):
    run = crawl(reviewed, ROW, selector="li", follow=follow(REVIEWS, pagination=NEXT))
    assert [tuple(item.values()) for item in items(run)] == [("a", "1"), ("a", "2"), ("a", "3"), ("b", None)]


def test_into_gathers_them_and_a_list_of_follows_is_taken_in_turn(site, reviewed, crawl):
    run = crawl(reviewed, ROW, selector="li", follow=[follow(REVIEWS, pagination=NEXT, into="reviews"), follow(TITLE)])
    assert items(run) == [
        {"name": "a", "reviews": [{"review": "1"}, {"review": "2"}, {"review": "3"}], "title": "A"},
        {"name": "b", "reviews": [], "title": "B"},
    ]
    assert site.hits("/a") == 1


def test_each_link_is_relative_to_the_page_that_held_it(site, crawl):
    site.serve("/deep/a", "<a href=seller></a>")
    site.serve("/deep/seller", "<h1>Seller</h1>")
    site.serve("/more", "<p>More")
    follows = [
        follow({"fields": {"_seller": "a::attr(href)"}}),
        {"url": "more", "extract": {"fields": {"more": "p"}}},
        {"field": "_seller", "extract": TITLE},
    ]
    run = crawl(site.serve("/", cards("deep/a")), ROW, selector="li", follow=follows)
    assert items(run) == [{"name": "deep/a", "more": "More", "title": "Seller"}]


def test_a_list_of_links_is_followed_link_by_link(site, reviewed, crawl):
    fields = {"_url": "a::attr(href) | list"}
    assert column(crawl(reviewed, fields, follow=follow(TITLE)), "title") == ["A", "B"]
    assert items(crawl(reviewed, fields, follow=follow(TITLE, into="all"))) == [
        {"all": [{"title": "A"}, {"title": "B"}]}
    ]


def test_j1_every_digit_reaches_the_detail_request_and_the_store(site, crawl):
    ids = [9007199254740993, 123456789012345678901234]
    site.fallback = lambda asked: {"echo": asked.json["id"], "path": asked.path} if asked.body else Reply(status=404)
    detail = {"url": "/api/{id}", "json": {"id": "{id}"}, "extract": {"fields": {"echo": "echo", "path": "path"}}}
    run = crawl(site.serve("/", [{"id": one} for one in [*ids, None]]), {"id": "id"}, follow=detail)
    assert items(run) == [
        *({"id": n, "echo": n, "path": f"/api/{n}"} for n in ids),
        dict.fromkeys(["id", "echo", "path"]),
    ]


def test_j4_values_that_a_database_refuses_are_mended(site, crawl):
    odd = r'{"a":NaN,"b":1e999,"c":"x\u0000y","d":"z\ud83d","e":{"k\u0000":["\udc00"]}}'
    url = site.serve("/", "[" + '{"a":1},' * 99 + odd + "]")
    run = crawl(url, {name: f"$.{name}" for name in "abcde"}, root="$", key=["c"])
    assert run.item_count == 100
    assert items(run)[-1] == {"a": None, "b": None, "c": "xy", "d": "z�", "e": {"k": ["�"]}}


def test_rows_whose_dedupe_keys_were_lost_are_all_kept(site, crawl):
    dedupe = {"type": "dedupe", "keys": ["shop", "title"]}
    run = crawl(
        site.serve("/", cards("a", "b")),
        ROW | {"shop": {"value": 1}},
        selector="li",
        follow=follow(TITLE),
        transform=dedupe,
    )
    assert column(run, "name") == ["a", "b"]


def test_a_map_reads_a_field_by_the_page_that_it_came_from(site, crawl):
    site.serve("/deep/x", "<html lang=de><h1>1.299</h1>")
    maps = [
        {"type": "map", "field": name, "func": func}
        for name, func in [("image", "abs_url"), ("name", "float"), ("title", "float")]
    ]
    url = site.serve("/", "<li><a href=/deep/x>1.299</a><img src=a.jpg>")
    run = crawl(url, ROW | {"image": "img::attr(src)"}, selector="li", follow=follow(TITLE), transform=maps)
    assert items(run) == [{"name": 1.299, "image": site.url("/a.jpg"), "title": 1299}]


def random_tree(chance, site, broken, depth):
    """Serves pages for a random nest of follows. Gives the rules, and for each path the records that are right."""
    into, name = chance.random() < 0.5, f"f{depth}"
    inner = random_tree(chance, site, broken, depth - 1) if depth > 1 else None
    extract = {"selector": "li", "fields": {name: "a", f"_{name}": "a::attr(href)"}}
    if inner:
        extract["follow"] = {"field": f"_{name}", **inner[0]}
    names = [name] if into else [name, *(inner[2] if inner else [])]

    def records(at):
        pages = [[f"{at}-{page}{n}" for n in range(chance.randint(1, 2))] for page in range(chance.randint(0, 2))]
        for number, rows in enumerate(pages or [[]]):
            body = cards(*rows, after=f'<a class=next href="/{at}?{number + 1}">' if number + 1 < len(pages) else "")
            fails = chance.random() < 0.2
            site.serve(
                f"/{at}?{number}" if number else f"/{at}",
                lambda _, b=body, f=fails: Reply(status=403) if f and broken else b,
            )
        found = [{name: row} | more for rows in pages for row in rows for more in (inner[1](row) if inner else [{}])]
        return [{name: found}] if into else found or [dict.fromkeys(names)]

    return {"extract": extract, "pagination": NEXT, **({"into": name} if into else {})}, records, names


@pytest.mark.parametrize("seed", range(12))
def test_any_nest_of_follows_is_whole_after_a_retry(site, crawl, work, seed, monkeypatch):
    monkeypatch.setattr(following, "CARRIED_ROWS", 1 + seed % 3 * 2)
    chance, broken = random.Random(seed), [True]
    rules, records, _ = random_tree(chance, site, broken, 3)
    expected = [{"name": row} | more for row in "abc" for more in records(row)]
    run = crawl(site.serve("/", cards(*"abc")), ROW, selector="li", follow={"field": "_url", **rules})
    assert set(column(run, "name")) == set("abc")
    broken.clear()
    if run.failed:
        run = work(retry_run(run.pk, "a test"))
    assert_accounted_for(run)
    assert (run.state, run.complete, items(run)) == ("succeeded", True, expected)
