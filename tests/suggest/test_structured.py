import json

import pytest

from tests.support.rules import preview, read, value
from webcrawl.rules.documents import open_document, sniff
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.errors import RulesError
from webcrawl.rules.interface import Response
from webcrawl.rules.suggest.proposals import suggest

URL = "http://example.com/api"
LAMPS = [{"name": f"Lamp {n}", "link": f"/lamp/{n}", "price": f"{n}.50"} for n in range(1, 4)]
ROWS = [{"title": f"Lamp {n}", "url": f"http://example.com/lamp/{n}", "price": n + 0.5} for n in range(1, 4)]


def suggestion(page, url=URL, *, example=None, link_header=""):
    response = Response(url, (page if isinstance(page, str) else json.dumps(page)).encode(), "", 0, 200, link_header)
    return suggest(open_document(response, sniff(response), Reading()), example=example)


def records(page, **options):
    best = suggestion(page, **options).proposals[0]
    rows = read(page, **best.extract)
    assert len(rows) == best.count
    return rows


@pytest.mark.parametrize(
    "answer",
    [
        LAMPS,
        {"data": {"items": LAMPS, "facets": [{"name": str(n), "count": n} for n in range(30)]}},
        {"data": {"shop": {"edges": [{"cursor": "x", "node": lamp} for lamp in LAMPS]}}},
        {"by id": {str(n): lamp for n, lamp in enumerate(LAMPS)}},
        {"queries": [{"state": {"it's": LAMPS}}]},
    ],
)
def test_the_main_array_is_found_wherever_it_is(answer):
    assert records(answer) == ROWS


def test_fields_are_flattened_and_typed_but_codes_stay_text():
    row = {"id": "17", "zip": "01234", "seller": {"fullName": "Ada"}, "createdAt": 1700000000, "stock": "4", "tags": ["a"], "a|b": 1}  # fmt: skip
    assert records([row])[0] == {
        "id": "17", "zip": "01234", "seller_full_name": "Ada", "created_at": "2023-11-14T22:13:20+00:00", "stock": 4, "tags": ["a"], "a_b": 1,
    }  # fmt: skip


def test_a_records_own_list_does_not_beat_the_records():
    reviews = [{"title": str(n), "stars": 5, "text": "Good", "by": "Ada"} for n in range(40)]
    assert len(records({"found": [{**lamp, "reviews": reviews} for lamp in LAMPS]})) == 3


def test_an_answer_about_one_thing_is_one_record():
    assert records({**LAMPS[0], "tags": ["oak", "desk"]}) == [{**ROWS[0], "tags": ["oak", "desk"]}]


def test_an_example_picks_its_array():
    answer = {"items": LAMPS, "shops": [{"name": "North", "open": True}, {"name": "South", "open": False}]}
    assert records(answer, example="south")[1]["title"] == "South"


def test_a_link_that_all_records_share_is_not_named_url():
    assert "url" not in records([{"name": name, "url": "/shop"} for name in "abc"])[0]


@pytest.mark.parametrize("answer", ["[]", "{}", "[1, null, 2]", "[[1, 2], [3, 4]]", '[{"a": 1}, 2, [3]]', '{"": {"": 1}}', "[" * 500 + "]" * 500])  # fmt: skip
def test_odd_answers_give_only_what_runs(answer):
    for proposal in suggestion(answer).proposals:
        assert len(read(answer, content_type="application/json", **proposal.extract)) == proposal.count


@pytest.mark.parametrize(
    ("query", "beside", "following"),
    [
        ("", {"next": "/api?page=2"}, "?page=2"),
        ("", {"_links": {"next": {"href": "?after=x"}}}, "?after=x"),
        ("", {"meta": {"cursor": "old", "next_cursor": "abc"}}, "?cursor=abc"),
        ("", {"nextPageToken": "abc"}, "?pageToken=abc"),
        ("", {"pageInfo": {"endCursor": "abc", "hasNextPage": True}}, "?after=abc"),
        ("?page=3", {}, "?page=4"),
        ("?skip=0&limit=3", {}, "?limit=3&skip=3"),
        ("", {"current_page": 1, "total": 9}, "?page=2"),
        ("", {"offset": 0}, "?offset=3"),
    ],
)
def test_paging_comes_from_the_address_or_the_answer(query, beside, following):
    answer = {"items": LAMPS, **beside}
    found = suggestion(answer, URL + query)
    assert preview(answer, url=URL + query, pagination=found.pagination, **found.proposals[0].extract).next == [URL + following]  # fmt: skip


def test_paging_by_header_or_not_at_all():
    assert suggestion(LAMPS, link_header='</api?page=2>; rel="next"').pagination == {"type": "next_link"}
    assert suggestion({"items": LAMPS, "next": None}).pagination is None


@pytest.mark.parametrize(
    "feed",
    [
        '<rss xmlns:dc="urn:dc"><channel><title>Shop</title><item><title>Lamp</title><link>http://example.com/1</link>'
        "<pubDate>Tue, 14 Nov 2023 10:00:00 GMT</pubDate><dc:creator>Ada</dc:creator></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Lamp</title><link rel="edit" href="/e"/><link href="/1"/>'
        "<published>2023-11-14T10:00:00Z</published><author><name>Ada</name></author></entry></feed>",
    ],
)
def test_feeds_give_their_entries(feed):
    assert records(feed) == [{"title": "Lamp", "url": "http://example.com/1", "date": "2023-11-14T10:00:00+00:00", "author": "Ada"}]  # fmt: skip


def test_a_feed_pages_by_its_next_link():
    feed = (
        '<feed xmlns="http://www.w3.org/2005/Atom"><link rel="next" href="/2"/><entry><title>A</title></entry></feed>'
    )
    found = suggestion(feed)
    assert preview(feed, pagination=found.pagination, **found.proposals[0].extract).next == ["http://example.com/2"]


def test_a_sitemap_gives_its_addresses():
    sitemap = '<urlset xmlns="urn:s"><url><loc>http://example.com/1</loc></url></urlset>'
    assert records(sitemap) == [{"url": "http://example.com/1"}]


def test_other_xml_gives_its_repeated_element():
    books = "".join(f'<book id="{n}"><name>B{n}</name><tag>a</tag><tag>b</tag></book>' for n in range(3))
    assert records(f'<?xml version="1.0"?><shelf>{books}</shelf>')[2] == {"title": "B2", "id": "2", "tag": ["a", "b"]}


def jsonld(*things):
    return "<html lang=de>" + "".join(f'<script type="application/ld+json">{json.dumps(t)}</script>' for t in things)


CRUMBS = {"@type": "BreadcrumbList", "itemListElement": [{"name": "Home"}, {"name": "Lamps"}]}


def test_an_item_list_is_proposed_and_breadcrumbs_are_not():
    items = {"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": lamp} for lamp in LAMPS]}
    assert records(jsonld(CRUMBS, items)) == ROWS
    assert [proposal.label for proposal in suggestion(jsonld(CRUMBS)).proposals] == ["This page as one record"]


@pytest.mark.parametrize("kind", ["Product", ["Product", "Thing"]])
def test_a_products_price_is_read_with_a_point_in_any_language(kind):
    product = {"@type": kind, "name": "Lamp", "offers": [{"price": "1.299"}]}
    assert records(jsonld({"@graph": [CRUMBS, product]})) == [{"title": "Lamp", "price": 1.299}]


DATA = json.dumps({"props": {"items": LAMPS}})


@pytest.mark.parametrize(
    "script",
    [
        f'<script id="__NEXT_DATA__" type="application/json">{DATA}</script>',
        f'<script type="application/json">{{"a": 1}}</script><script type="application/json">{DATA}</script>',
        f'<script>var a = {{"b": 1}}, c = {{"d": e}}; window.STATE = {DATA}; start();</script>',
        f'<script>window["STATE"]={DATA}</script>',
        f"<script>const state = JSON.parse({json.dumps(DATA)});</script>",
        f"<script>self.state = JSON.parse('{DATA}');</script>",
    ],
)
def test_json_in_a_script_is_proposed(script):
    assert records(f"<html><div id=root></div>{script}") == ROWS


def test_embedded_paths_read_fields_and_tell_variables_apart():
    page = r"""<script>var a = {"n": 1}; window.b = {"n": 2}; $c = JSON.parse('{\x22n\x22: "it\'s"}')</script>"""
    assert value(page, "embedded:script $.n") == 1
    assert value(page, "embedded:script b = $.n") == value(page, "embedded:window.b = $.n") == 2
    assert value(page, "embedded:script $c = $.n") == "it's"
    assert value(page, "embedded:script d = $.n") is None


@pytest.mark.parametrize(("path", "message"), [("embedded:script", "a JSON path"), ("embedded:a..b $.n", "not valid CSS")])  # fmt: skip
def test_a_bad_embedded_path_says_what_is_wrong(path, message):
    with pytest.raises(RulesError, match=message):
        value("<p>", path, type="html")
