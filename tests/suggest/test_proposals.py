import json

import pytest

from webcrawl.engine.preview import preview_file
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.proposing import open_as_it_is, typed_url
from webcrawl.rules.suggest.proposals import Proposal, rules_for, suggest

URL = "http://www.example.com/list"
HTML = "text/html; charset=utf-8"
CARDS = "<main>{}</main>".format(
    "".join(
        f'<article class="card"><h2><a href="/lamp/{n}">Oak lamp number {n}</a></h2><p class="price">${n}.50</p>'
        f"<p>A lamp of oak that lights up to {n} rooms of an ordinary house.</p></article>"
        for n in range(1, 13)
    )
)
STATE = "<script>window.STATE = {};</script>".format(
    json.dumps({"items": [{"name": f"Hidden {n}", "stock": n} for n in range(30)]})
)
TABLE = "<table><tr><th>Name<th>Price (€)<th>In | out{}</table>".format(
    "".join(f'<tr><td><a href="/lamp/{n}">Oak lamp {n}</a><td>{n}.50<td>{n}' for n in range(1, 9))
)


def suggestion(page, example=None):
    return suggest(HtmlDocument(Response(URL, page.encode(), HTML, 0), Reading()), example=example)


def run(page, proposal, pagination=None):
    spider = load_rules(json.dumps(rules_for(URL, proposal, pagination))).spider()
    return preview_file(spider, page.encode(), url=None, content_type=HTML)


def test_the_visible_list_leads_and_runs_with_its_next_link():
    page = CARDS + STATE + '<a class="next" href="?page=2">Next</a>'
    found = suggestion(page)
    assert [proposal.label for proposal in found.proposals] == [
        "12 records like “Oak lamp number 1”", "Data in the page's script", "This page as one record",
    ]  # fmt: skip
    result = run(page, found.proposals[0], found.pagination)
    assert result.records[0].data["url"] == "http://www.example.com/lamp/1"
    assert result.next == [f"{URL}?page=2"]


@pytest.mark.parametrize("page", [CARDS + STATE + TABLE, TABLE, STATE, "<h1>Lamp</h1>", "", "<frameset>", "<div>" * 3000 + "x"], ids=range(7))  # fmt: skip
def test_every_proposal_gives_its_count(page):
    proposals = suggestion(page).proposals
    assert "This page as one record" in [proposal.label for proposal in proposals]
    assert [len(run(page, proposal).records) for proposal in proposals] == [proposal.count for proposal in proposals]


def test_a_data_table_is_read_by_its_columns():
    best = suggestion(TABLE).proposals[0]
    assert best.label == "Table: Name, Price (€), In | out"
    assert run(TABLE, best).records[0].data == {"title": "Oak lamp 1", "url": "http://www.example.com/lamp/1", "price": 1.5, "in_out": 1}  # fmt: skip


def test_a_table_without_a_header_row_is_not_offered_as_one():
    page = "<table><tr><th>Height<td>40<tr><th>Width<td>20<tr><th>Depth<td>10</table>"
    assert not any("table" in proposal.extract for proposal in suggestion(page).proposals)


def test_an_example_brings_its_records_first():
    assert suggestion(CARDS + STATE, "hidden 7").proposals[0].count == 30


def test_a_page_about_one_thing_is_one_record_before_its_menu():
    menu = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in ("Home", "Lamps", "About", "Help"))
    page = f"<nav><ul>{menu}</ul></nav><main><h1>Oak lamp</h1><p>{'It is made of oak. ' * 60}</p></main>"
    assert suggestion(page).proposals[0].label == "This page as one record"


def test_numbers_that_do_not_show_the_current_page_are_counted_instead():
    links = "".join(f'<a href="?page={n}">{n}</a> ' for n in (1, 2, 3))
    assert suggestion(f"{CARDS}<p>{links}</p>").pagination == {"type": "page_number", "param": "page", "start": 1}


@pytest.mark.parametrize(
    ("page", "needed"),
    [
        ('<nav>Shop</nav><div id="root"></div><script src="app.js"></script>', True),
        ('<p>Loading…</p><script src="app.js"></script>', True),
        ('<div id="root"></div>' + STATE, False),
        ('<h1>Lamp</h1><p>Made of oak.</p><script src="count.js"></script>', False),
        (CARDS + '<div id="app"></div><script src="app.js"></script>', False),
        ("", False),
    ],
    ids=range(6),
)
def test_only_an_empty_shell_needs_javascript(page, needed):
    assert suggestion(page).needs_javascript is needed


def test_rules_are_named_after_the_host_and_keyed_by_url():
    extract = {"fields": {"url": "page:url"}}
    assert rules_for("https://www.shop.example:8443/a", Proposal("", 1, extract), None) == {
        "name": "shop-example", "source": {"url": "https://www.shop.example:8443/a"}, "extract": extract, "key": ["url"],
    }  # fmt: skip
    assert "key" not in rules_for(URL, Proposal("", 1, {"fields": {"title": "h1"}}), None)


@pytest.mark.parametrize(("ids", "key"), [([1, 2, 3], ["id"]), ([1, 2, 2], None), ([1, 2, None], None)])
def test_ids_are_the_key_if_they_tell_the_records_apart(ids, key):
    body = json.dumps([{"id": one, "total": 5} for one in ids]).encode()
    found = suggest(open_as_it_is(Response(URL, body, "application/json", 0)))
    assert rules_for(URL, found.proposals[0], None).get("key") == key


@pytest.mark.parametrize(
    ("path", "root", "name", "key"),
    [
        ("/v2/search", "bookings", "bookingId", ["booking_id"]),
        ("/v2/companies/?page=1", "data", "company_number", ["company_number"]),
        ("/v2/search", "data", "uuid", ["uuid"]),
        ("/customers/7/orders", "data", "customerId", None),
    ],
)
def test_an_id_named_after_the_records_is_the_key_but_not_that_of_another_thing(path, root, name, key):
    body = json.dumps({root: [{name: number, "total": 5} for number in (1, 2, 3)]}).encode()
    found = suggest(open_as_it_is(Response(f"http://api.example.com{path}", body, "application/json", 0)))
    assert rules_for(URL, found.proposals[0], None).get("key") == key


@pytest.mark.parametrize(
    ("typed", "scheme"),
    [
        ("example.com/a:80", "https"),
        ("example.com:8443/", "https"),
        ("1.example.com/", "https"),
        ("localhost/", "http"),
        ("127.0.0.1/shop", "http"),
        ("[::1]:8000/", "http"),
        ("nas.local:8080/?a=b", "http"),
    ],
)
def test_an_address_without_a_scheme_gets_the_likely_one(typed, scheme):
    assert typed_url(typed) == f"{scheme}://{typed}"
