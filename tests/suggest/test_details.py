import json

import pytest

from tests.support.rules import read
from webcrawl.demo import shop
from webcrawl.rules.documents import open_document, sniff
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.interface import Response
from webcrawl.rules.suggest.details import suggest_details


def fields_for(pages, taken=()):
    responses = [Response("http://example.com/", page.encode(), "text/html; charset=utf-8", 0) for page in pages]
    return suggest_details([open_document(response, sniff(response), Reading()) for response in responses], taken)


def last_record(template, taken=()):
    pages = [template.replace("@", str(n)) for n in (1, 2, 3)]
    return read(pages[-1], fields_for(pages, taken))[0]


PRODUCT = """<header><h1>The shop</h1><span class="price">$0.00</span></header>
<main><h1>Lamp @</h1><img src="/lamp-@.jpg"><del class="price">$9@.00</del> <b class="price now">$@.50</b>
<div class="description">A lamp of oak for room number @.</div>
<div class="related"><span class="price">$7@</span></div></main>"""


def test_the_pages_own_values_are_chosen_over_those_of_its_frame():
    assert last_record(PRODUCT) == {
        "title": "Lamp 3", "price": 3.5, "description": "A lamp of oak for room number 3.", "image": "http://example.com/lamp-3.jpg",
    }  # fmt: skip


def test_what_the_row_has_is_not_proposed_again():
    assert list(last_record(PRODUCT, {"title", "price", "description"})) == ["full_description", "image"]


@pytest.mark.parametrize(
    "pair",
    [
        "<table><tr><th>Shelf mark</th><td>A-@</td></tr></table>",
        "<table><tr><td>Shelf mark:</td><td>A-@</td></tr></table>",
        "<dl><dt>Shelf&nbsp;mark</dt><dd>A-@</dd></dl>",
        "<ul><li><b>Shelf mark:</b> A-@</li></ul>",
        "<p><b>Shelf mark:</b> A-@<br><b>Room:</b> East</p>",
        "<div><div>Shelf mark: <span>A-@</span></div><div>Room: East</div></div>",
        "<p>Shelf mark&nbsp;: A-@</p>",
        '<div><span class="label">Shelf mark</span><span>A-@</span></div>',
    ],
)
def test_a_value_is_named_by_its_label(pair):
    assert last_record(pair) == {"shelf_mark": "A-3"}


def test_labels_are_followed_when_rows_move_and_rare_or_constant_ones_are_left_out():
    rows = ["<tr><th>Pages<td>10<tr><th>Shop<td>Ours", "<tr><th>Prize<td>Gold<tr><th>Shop<td>Ours<tr><th>Pages<td>20", "<tr><th>Shop<td>Ours<tr><th>Pages<td>30"]  # fmt: skip
    pages = [f"<table>{row}</table>" for row in rows]
    assert read(pages[1], fields_for(pages)) == [{"pages": 20}]


def test_json_ld_fills_in_what_the_page_does_not_show():
    data = '{"@type": "Article", "datePublished": "2024-05-0#", "author": [{"name": "Ada #"}, {"name": "Bo"}]}'
    pages = [f'<html><script type="application/ld+json">{data.replace("#", n)}</script>' for n in "12"]
    assert read(pages[1], fields_for(pages)) == [{"date": "2024-05-02", "author": "Ada 2, Bo"}]


def test_the_demo_shop_gives_its_details():
    pages = [shop.render(f"product-{n}.html").text for n in (1, 2, 3)]
    assert set(fields_for(pages, {"title", "url", "image"})) == {"price", "date", "stock", "sku", "tags"}


def test_there_are_at_most_eight_fields():
    assert len(last_record("".join(f"<p>Label {letter}: {letter}@</p>" for letter in "abcdefghijkl"))) == 8


def test_one_page_or_the_same_page_twice_is_enough():
    assert fields_for(["<h1>Lamp</h1>"] * 2) == {"title": "h1"}
    assert fields_for([]) == {}


def test_json_details_keep_what_varies():
    assert fields_for([json.dumps({"shop": "Ours", "stock": n}) for n in (1, 2)]) == {"stock": "stock"}
