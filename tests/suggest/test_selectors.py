import random
import time

import pytest

from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.interface import Response
from webcrawl.rules.paths.base import Scope
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.processors.chain import split_at_pipes
from webcrawl.rules.suggest.selectors import enclosing_record, field_selector, record_selector, unique_selector


def page(html):
    return HtmlDocument(Response("http://example.com/", html.encode(), "text/html; charset=utf-8", 0), Reading())


def run(document, selector, record=None):
    assert split_at_pipes(selector) == [selector]
    path = compile_path(selector, Scope("html", "html", in_record=record is not None))
    return path.nodes(document, record or document.root)


def ids(nodes):
    return [node.mem_id for node in nodes]


def column(document, selector, records):
    return [next(map(visible_text, run(document, selector, record)), None) for record in records]


def card(number, classes="card"):
    return (
        f'<div class="{classes} css-1x2y3z col-md-4" id="p{number}"><a href="/{number}"><img src="/{number}.png"></a>'
        f'<h2><a href="/{number}">Lamp {number}</a></h2><span class="mt-2 price">${number}</span>'
        f'<ul class="tags"><li>red</li><li>new</li><li>tall</li></ul></div>'
    )


SHOP = f'<nav><div class="card">Home</div></nav><main>{"".join(map(card, range(6)))}</main>'


def test_one_card_gives_its_list_and_not_the_menu():
    document = page(SHOP)
    cards = document.root.css("main > div")
    selector = record_selector(document, [cards[2]])
    assert ids(run(document, selector)) == ids(cards)
    assert "css-" not in selector and "col-" not in selector and "nth" not in selector


def test_a_grid_is_one_list_across_its_rows():
    document = page("".join(f'<div class="row">{card(n)}{card(n + 1)}{card(n + 2)}</div>' for n in (0, 3, 6)))
    cards = document.root.css(".card")
    assert ids(run(document, record_selector(document, cards[:1]))) == ids(cards)
    assert enclosing_record(document, cards[4].css_first(".price")).mem_id == cards[4].mem_id


def test_an_excluded_card_is_left_out_by_its_class():
    document = page(card(1) + card(2, "card sponsored") + card(3) + card(4))
    cards = document.root.css(".card")
    assert record_selector(document, cards[:1], cards[1:2]) == ".card:not(.sponsored)"


def test_a_card_cannot_be_both_included_and_excluded():
    document = page(SHOP)
    cards = document.root.css("main > div")
    assert record_selector(document, cards[:1], cards[:1]) is None
    assert record_selector(document, []) is None


@pytest.mark.parametrize(("clicked", "expected"), [(".price", ".price"), ("h2 a", "h2 a"), ("img", "img")])
def test_fields_are_named_by_meaning(clicked, expected):
    document = page(SHOP)
    cards = document.root.css("main > div")
    assert field_selector(document, cards, [cards[1].css_first(clicked)]) == expected


def test_the_record_itself_is_scope():
    document = page(SHOP)
    cards = document.root.css("main > div")
    assert field_selector(document, cards, cards[:1]) == ":scope"


def test_many_takes_every_tag():
    document = page(SHOP)
    cards = document.root.css("main > div")
    selector = field_selector(document, cards, cards[0].css("li")[1:2], many=True)
    assert [visible_text(node) for node in run(document, selector, cards[3])] == ["red", "new", "tall"]


def test_a_value_is_found_by_its_label():
    document = page("<table><tr><th>Size</th><td>3</td></tr><tr><th>Price</th><td>9</td></tr></table>")
    assert field_selector(document, [document.root], document.root.css("td")[1:]) == 'th:contains("Price") + td'


def test_a_record_without_the_label_stays_empty():
    size, colour = "<dt>Size</dt><dd>3</dd>", "<dt>Colour</dt><dd>red</dd>"
    document = page("".join(f"<dl>{pairs}</dl>" for pairs in (size + colour, colour, size, colour + size)))
    records = document.root.css("dl")
    selector = field_selector(document, records, [records[0].css_first("dd")])
    assert column(document, selector, records) == ["3", None, "3", "3"]


def test_differing_elements_give_a_union():
    document = page('<li><i>a</i><b class="sale">1</b></li><li><i>b</i><span class="cost">2</span></li>')
    records = document.root.css("li")
    selector = field_selector(document, records, document.root.css("b, span"))
    assert column(document, selector, records) == ["1", "2"]


def test_a_field_may_lie_in_the_element_after_its_record():
    document = page("<dl><dt>A</dt><dd>one</dd><dt>B</dt><dd>two</dd></dl>")
    records = document.root.css("dt")
    assert column(document, field_selector(document, records, document.root.css("dd")[:1]), records) == ["one", "two"]


def test_a_next_link_is_not_named_by_its_position():
    document = page('<p><a href="/1">1</a><a href="/2">2</a><a href="/2">Older</a><a rel="next" href="/2">»</a></p>')
    links = document.root.css("a")
    assert unique_selector(document, links[3]) == 'a[rel="next"]'
    assert unique_selector(document, links[2]) == 'a:contains("Older")'


@pytest.mark.parametrize("clicked", [".price", "h2 a", "img", "li"])
def test_a_click_anywhere_in_a_card_finds_the_card(clicked):
    document = page(SHOP)
    third = document.root.css("main > div")[2]
    assert enclosing_record(document, third.css_first(clicked)).mem_id == third.mem_id


def test_a_cell_lies_in_its_row_and_a_lone_heading_in_no_record():
    document = page("<h1>Stock</h1><table>" + "<tr><td>a</td><td>b</td><td>c</td></tr>" * 4 + "</table>")
    assert enclosing_record(document, document.root.css("td")[4]).tag == "tr"
    assert enclosing_record(document, document.root.css_first("h1")) is None


def test_a_very_deep_element_still_gets_a_selector():
    document = page("<div>" * 1500 + "x")
    element = document.root.css("div")[-5]
    assert run(document, unique_selector(document, element))[0].mem_id == element.mem_id


def test_a_long_table_is_answered_in_time():
    document = page("<table>" + "<tr><td>a</td><td><b>b</b></td></tr>" * 10_000)
    rows = document.root.css("tr")
    started = time.process_time()
    assert len(run(document, record_selector(document, rows[5:6]))) == 10_000
    assert field_selector(document, rows, [rows[9000].css_first("b")])
    assert time.process_time() - started < 5


CLASSES = ["", "", "a", "item", "item big", "price", "md:w-1/2", "x|y", "2col", "été", "css-9f8e7d", "q'(", "odd", "-"]
WORDS = ["one", "Price:", 'Say "hi":', "a|b:", "12", "", "back\\slash:"]


def random_tree(chance, depth):
    tag = chance.choice(["div", "div", "span", "section", "b", "x-y", "o:p", "label"])
    inner = "".join(random_tree(chance, depth - 1) for _ in range(chance.randint(0, 3) if depth else 0))
    return f'<{tag} class="{chance.choice(CLASSES)}">{chance.choice(WORDS)}{inner}</{tag}>'


@pytest.mark.parametrize("seed", range(60))
def test_selectors_select_what_was_asked(seed):
    chance = random.Random(seed)
    document = page("".join(f"<article>{random_tree(chance, 3)}{random_tree(chance, 2)}</article>" for _ in range(4)))
    records, elements = document.root.css("article"), document.root.css("article *")
    one, other, unwanted = chance.sample(elements, 3)

    assert run(document, unique_selector(document, one))[0].mem_id == one.mem_id

    matched = ids(run(document, record_selector(document, [one, other], [unwanted])))
    assert one.mem_id in matched and other.mem_id in matched and unwanted.mem_id not in matched

    whole = field_selector(document, [document.root], [one])
    assert run(document, whole, document.root)[0].mem_id == one.mem_id

    first, second, third = (chance.choice(record.css("*")[1:]) for record in records[:3])
    assert run(document, field_selector(document, records, [first]), records[0])[0].mem_id == first.mem_id
    for many in (False, True):
        if selector := field_selector(document, records, [first, second], [third], many=many):
            given = [ids(run(document, selector, record))[: None if many else 1] for record in records]
            assert first.mem_id in given[0] and second.mem_id in given[1] and third.mem_id not in given[2]
