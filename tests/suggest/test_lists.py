import time

import pytest

from tests.support.rules import read
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.interface import Response
from webcrawl.rules.suggest.examples import find_example
from webcrawl.rules.suggest.lists import find_lists

NAMES = [
    "Copper desk lamp", "Walnut reading chair", "Linen floor cushion", "Round oak mirror", "Tall glass vase",
    "Striped wool blanket", "Cast iron kettle", "Woven storage basket", "Marble serving board",
]  # fmt: skip
MENU = "<nav><ul>" + "".join(f'<li><a href="/c/{n}">Department {n}</a></li>' for n in range(30)) + "</ul></nav>"
PROSE = "A long sentence that goes on about the subject at hand, as the paragraphs of an article do. " * 4


def page(html):
    return HtmlDocument(Response("http://example.com/", html.encode(), "text/html; charset=utf-8", 0), Reading())


def table_of(html, **options):
    best = find_lists(page(html), **options)[0]
    rows = read(html, best.fields, selector=best.selector)
    assert len(rows) == best.count
    return rows


def titles(html, **options):
    return [row["title"] for row in table_of(html, **options)]


def each(template, names=NAMES):
    return [template.format(name=name, n=NAMES.index(name) + 1) for name in names]


CARD = (
    '<div class="card"><a href="/p/{n}"><img src="/{n}.jpg"></a><h2><a href="/p/{n}">{name}</a></h2>'
    '<span class="price">${n}.50</span><time datetime="2024-03-0{n}">March {n}</time><button>Buy</button></div>'
)
CARDS = each(CARD)


def test_a_shop_gives_named_and_typed_fields_and_no_constant_ones():
    assert table_of(MENU + "".join(CARDS))[1] == {
        "title": "Walnut reading chair",
        "url": "http://example.com/p/2",
        "price": 2.5,
        "image": "http://example.com/2.jpg",
        "date": "2024-03-02",
    }


ROW = '<tr class="{kind}"><td><a href="/t/{{n}}">{title}</a></td><td><a href="/u/{{n}}">ann{{n}}</a></td><td>{{n}}</td></tr>'
LAYOUTS = {
    "grid rows": "".join(f'<div class="row">{"".join(CARDS[n : n + 3])}</div>' for n in (0, 3, 6)),
    "sections": f'<section><h2>New</h2>{"".join(CARDS[:4])}</section><section><h2>Old</h2>{"".join(CARDS[4:])}</section>',
    "ads between": '<hr><div class="card"><iframe></iframe>Advertisement</div>'.join(CARDS),
    "pinned rows": "<table><tr><th>Topic</th><th>By</th><th>Replies</th></tr>"
    + "".join(each(ROW.format(kind="pinned", title="<b>{name}</b>"), NAMES[:2]))
    + '<tr><td colspan="3">Other topics</td></tr>'
    + "".join(each(ROW.format(kind="topic", title="{name}"), NAMES[2:]))
    + "</table>",
    "terms": "<dl>" + "".join(each('<dt><a href="/{n}">{name}</a></dt><dd>All about number {n}.</dd>')) + "</dl>",
    "whole card is a link": "".join(each('<a href="/{n}"><img src="/{n}.png"><h3>{name}</h3><p>In stock: {n}</p></a>')),
    "utility classes": '<div class="grid gap-4">'
    + "".join(each('<div class="p-4 md:w-1/2"><a class="text-xs" href="/c">Home</a><a class="font-bold" href="/{n}">{name}</a><div class="mt-2">{n} €</div></div>'))
    + "</div>",
    "generated classes": "".join(each('<div class="css-1a2b3c"><div class="css-9z8y7x"><a href="/{n}">{name}</a></div><div class="css-4d5e6f">£{n}</div></div>')),
    "badges": "".join(each('<article><h2><a href="/{n}">{name}</a> <span>New</span></h2><p>Text {n}</p></article>')),
    "two rows a record": "<table>"
    + "".join(each('<tr class="story"><td>{n}.</td><td><a href="/{n}">{name}</a></td></tr><tr><td></td><td><span class="score">{n} points</span> <a href="/u/{n}">ann{n}</a></td></tr>'))
    + "</table>",
    "no links": "".join(each('<div class="offer"><h3>{name}</h3><p>Made by hand in workshop number {n}.</p><b>${n}</b></div>')),
    "lead story": f'<div class="card lead"><h2><a href="/1">{NAMES[0]}</a></h2><p>{PROSE}</p></div>{"".join(CARDS[1:])}',
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("example", [None, NAMES[0], NAMES[5]])
def test_every_record_is_found(layout, example):
    assert titles(f"{MENU}<main>{LAYOUTS[layout]}</main>", example=example) == NAMES


def test_a_term_carries_its_description():
    assert "All about number 2." in table_of(LAYOUTS["terms"])[1].values()


def test_columns_take_the_names_of_their_headings():
    assert table_of(LAYOUTS["pinned rows"])[4]["replies"] == 5


SIDEBAR = "<aside><ul>" + "".join(f'<li><a href="/n/{n}">Notice {n}</a></li>' for n in range(4)) + "</ul></aside>"


def test_other_lists_are_offered_once_and_ranked_lower():
    guesses = find_lists(page(MENU + "".join(CARDS) + SIDEBAR))
    assert sorted(guess.count for guess in guesses) == [4, 9, 30]
    assert guesses[0].score > 0.5 > guesses[1].score >= guesses[2].score
    assert len(find_lists(page(MENU + "".join(CARDS)), limit=1)) == 1


def test_an_example_picks_its_list():
    assert titles("".join(CARDS) + SIDEBAR, example="notice  2") == [f"Notice {n}" for n in range(4)]


def test_an_example_picks_the_title():
    assert titles(LAYOUTS["pinned rows"], example="ann4") == [f"ann{n}" for n in range(1, 10)]


def test_an_example_that_is_not_there_is_ignored():
    assert titles("".join(CARDS), example="Nothing like it") == NAMES


@pytest.mark.parametrize(
    "body",
    [
        "<article><h1>Story</h1>" + f"<p>{PROSE}</p>" * 8 + "</article>",
        f'<h1>Lamp</h1><p class="price">$5</p><button>Add to basket</button><p>{PROSE}</p><h2>More like this</h2>',
        '<meta property="og:type" content="product"><h1>Lamp</h1>',
    ],
)
def test_a_page_about_one_thing_has_no_main_list(body):
    assert all(guess.score <= 0.5 for guess in find_lists(page(MENU + body + "".join(CARDS[:4]))))


@pytest.mark.parametrize("html", ["", "<p>Hello", "<frameset><frame></frameset>", "<div>" * 3000 + "deep"])
def test_a_page_without_repetition_has_no_list(html):
    assert find_lists(page(html), example="deep") == []


def test_a_list_is_found_however_deep_it_lies():
    assert find_lists(page("<div>" * 2000 + "".join(CARDS)))[0].count == 9


def test_a_long_list_is_proposed_in_time():
    rows = "".join(f'<tr><td><a href="/{n}">Item number {n}</a></td><td>${n}</td></tr>' for n in range(10_000))
    started = time.process_time()
    assert find_lists(page(f"<table>{rows}</table>"))[0].count == 10_000
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    ("html", "typed", "tags"),
    [
        ("<h2><a>Desk  <b>LAMP</b></a></h2><p>A desk lamp for you</p>", "desk lamp", ["a"]),
        ("<div><p>A desk lamp for you</p></div><i>My desk lamp</i>", "Desk lamp", ["i", "p"]),
        ("<p>Desk lamp with arm</p>", "Desk lamp wi…", ["p"]),
        ("<p><a>Copper desk lamp wi...</a></p>", "Copper desk lamp with arm", ["a"]),
        ("<nav><b>Ann’s</b></nav><h2>Ann’s</h2>", "ann's", ["h2", "b"]),
        ("<title>Lamp</title><p hidden>Lamp</p><script>Lamp</script>", "Lamp", []),
        ("<p>Lamp</p>", " ", []),
    ],
)
def test_a_typed_example_finds_its_elements(html, typed, tags):
    assert [node.tag for node in find_example(page(html), typed)] == tags


def test_the_price_is_the_current_one():
    usual = '<span class="regular"><b class="price">${n}</b></span>'
    reduced = (
        '<span class="old-price"><b class="price">$9{n}</b></span><span class="sale"><b class="price">${n}</b></span>'
    )
    item = '<div class="item"><h2><a href="/{n}">{name}</a></h2>PRICES</div>'
    html = "".join(each(item.replace("PRICES", reduced), NAMES[:4]) + each(item.replace("PRICES", usual), NAMES[4:]))
    assert [row["price"] for row in table_of(html)] == list(range(1, 10))


def test_a_run_of_tags_is_one_field():
    posts = each('<article><h2><a href="/{n}">{name}</a></h2><p class="tags"><a href="/t">t{n}</a> MORE</p></article>')
    html = "".join(post.replace("MORE", '<a href="/u">more</a> ' * (n % 3)) for n, post in enumerate(posts))
    assert [row["tags"] for row in table_of(html)[:2]] == [["t1"], ["t2", "more"]]


def test_the_blocks_of_an_article_are_no_list():
    html = "<h1>Story</h1>" + "".join(f'<div class="text-block"><p>{n} {PROSE}</p></div>' for n in range(30))
    assert all(guess.score <= 0.5 for guess in find_lists(page(html)))
