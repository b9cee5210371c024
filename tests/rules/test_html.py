import random

import pytest

from tests.support.rules import preview, read, value
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.interface import Response
from webcrawl.rules.paths.base import Scope
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.paths.xpath import from_xpath

CARDS = """<h1>Lamps</h1>
<div class=card id=a><h2>A</h2><span class="price">1</span><ul><li>x</li><li><b>y</b></li></ul></div><p>after a</p>
<div class=card id=b><h2>B</h2></div><p>after b</p>
<div class=card id=c><h2>C</h2><span class="price">3</span></div>"""


def per_card(field, selector=".card"):
    return [item["x"] for item in read(CARDS, {"x": field}, selector=selector)]


def test_t1_text_is_what_a_reader_sees():
    page = (
        "<div>Hello <b>wor</b>ld<br>two<script>var  a</script><style>b{}</style><!-- c --><p>three</p><p>four</p></div>"
    )
    assert value(page, "div") == value(page, "div::text") == value(page, "//div") == "Hello world two three four"
    assert value(page, "script") == "var  a"
    assert value('<p>a<i hidden>b</i><i style="display: none">c</i></p>', "p") == "a"


@pytest.mark.parametrize("path", ["table > tbody > tr > td", "/html/body/table/tbody/tr/td"])
def test_t2_paths_copied_from_a_browser_match(path):
    assert value("<table><tr><td>1</td></tr></table>", path) == "1"


def test_xpath_sees_the_browsers_tree():
    page = "<a href=/x><table><tr><td>1</table></a><h1><p @click=go fb:x=\x01>2\x0b</p></h1>"
    page += "<b hidden>x<!-- c -->y</b><a{b}>z"
    fields = {"a": "//a/table//td", "b": "//h1/p", "c": "//b[@hidden]/text()", "d": "xpath:count(//p | //b)"}
    assert read(page, fields) == [{"a": "1", "b": "2", "c": "xy", "d": 2}]


def test_t3_white_space_collapses_and_entities_are_decoded_once():
    assert value("<p>&nbsp;A&nbsp;\n B\u3000</p>", "p") == "A B"
    assert value("<p>&amp;lt;b&amp;gt;</p>", "p") == "&lt;b&gt;"


@pytest.mark.parametrize(
    "field", ["img | image", "img | abs_url", "img::attr(src) | abs_url", {"path": "body", "type": "image"}]
)
def test_t4_an_image_is_the_real_picture_at_its_largest(field):
    assert value('<img src="data:image/gif;base64,R0" data-src="/a.jpg">', field) == "http://example.com/a.jpg"
    page = '<img srcset="/i/w_400,h_300/a.jpg 400w,/i/w_800,h_600/a.jpg 800w">'
    assert value(page, field) == "http://example.com/i/w_800,h_600/a.jpg"


@pytest.mark.parametrize("selector", [".card", "//div[@class='card']"])
@pytest.mark.parametrize(
    "path", [".price", '//span[@class="price"]', "./span", "xpath:span", "(//span)[1]", "(//em | //span)"]
)
def test_t6_fields_are_read_inside_their_record(selector, path):
    assert per_card(path, selector) == ["1", None, "3"]


def test_t7_odd_pages_are_read_as_a_browser_reads_them():
    page = "<p>a</p></body></html><p>b\0c</p>" + "<div>" * 300 + "<i>END</i>"
    for paths in ({"p": "p | list", "i": "i"}, {"p": "//p | list", "i": "//i"}):
        assert read(page, paths) == [{"p": ["a", "bc"], "i": "END"}]
    assert read("", {"p": "p", "x": "//p"}) == [{"p": None, "x": None}]
    xhtml = '<?xml version="1.0" encoding="utf-8"?><html xmlns="http://www.w3.org/1999/xhtml"><body><p>a<br>b</p></body></html>'
    assert value(xhtml, "p", content_type="application/xhtml+xml") == "a b"


@pytest.mark.parametrize(
    ("field", "values"),
    [
        (":scope::attr(id)", ["a", "b", "c"]),
        ("::attr(id)", ["a", "b", "c"]),
        (".card::attr(id)", ["a", "b", "c"]),
        ("> h2", ["A", "B", "C"]),
        (":scope + p", ["after a", "after b", None]),
        ("xpath:following-sibling::p", ["after a", "after b", None]),
        ("h2:contains('B')", [None, "B", None]),
        ("h2::html", ["<h2>A</h2>", "<h2>B</h2>", "<h2>C</h2>"]),
        ("li::own-text | list", [["x", ""], [], []]),
        ("li, ul > li | list | upper", [["X", "Y"], [], []]),
        ("li | upper | join('-') | lower", ["x-y", None, None]),
        ("xpath:count(//li)", [2, 0, 0]),
        ("./@id", ["a", "b", "c"]),
        ("./*[has-class('price')]/text()", ["1", None, "3"]),
        ("./h2[re:test(., '^b$', 'i')]", [None, "B", None]),
        ("page:h1", ["Lamps"] * 3),
        ("page:url", ["http://example.com/"] * 3),
        ({"path": [".sale", ".price", "h2"]}, ["1", "B", "3"]),
        ({"path": ".price", "type": "int", "default": 0}, [1, 0, 3]),
        ({"path": ".price", "processors": ["replace('1', '10')", "float"]}, [10.0, None, 3.0]),
        ({"selector": "li", "fields": {"t": ":scope", "_b": "b"}}, [[{"t": "x"}, {"t": "y"}], [], []]),
    ],
)
def test_every_kind_of_path(field, values):
    assert per_card(field) == values


def test_css_prefers_descendants_to_the_record_itself():
    assert read("<div id=outer class=r><div id=inner>x</div></div>", {"x": "div::attr(id)"}, selector=".r") == [
        {"x": "inner"}
    ]


def test_an_attribute_comes_from_the_first_match_that_has_it():
    assert value("<a name=top></a><a href=/x>", "a::attr(href)") == "/x"
    assert value("<input disabled>", "input::attr(disabled)") == ""


@pytest.mark.parametrize(
    ("field", "result"),
    [
        (r"p | re('(\d+) (red|blue)')", "12"),
        (r"p | re('(\d+) (red|blue)', 2)", "red"),
        (r"p | re('\bre\w')", "red"),
        ("p | re('green')", None),
        ("p | split('|')", ["12 red", "3, it's"]),
        ("p | split('|') | int", [12, 3]),
        ("p | split(' | ') | join(\"/\")", "12 red/3, it's"),
        (r"p | replace('it\'s', '') | strip(', ')", "12 red | 3"),
        ("p[title='a|b'] | int", 12),
        ("i | bool", True),
        ("script | json('$.a[1]')", 2),
        ("script | json", {"a": [1, 2]}),
    ],
)
def test_processors(field, result):
    assert (
        value("<p title='a|b'>12 red | 3, it's</p><i>Yes</i><script>window.x = {\"a\": [1, 2]};</script>", field)
        == result
    )


def test_a_slow_pattern_is_an_error_of_its_field():
    shown = preview(f"<p>{'a' * 60}!", {"x": r"p | re('(a|aa)+$(?<!a)|(a*)*\2b')"})
    assert "took more than" in shown.fields["x"]["error"]


def test_hidden_fields_serve_transforms_and_are_not_output():
    keep = {"type": "filter", "condition": "_price > 1"}
    assert read(CARDS, {"t": "h2", "_price": ".price | int"}, selector=".card", transform=keep) == [{"t": "C"}]


def test_j5_jsonld_finds_the_pages_subject_among_broken_and_other_blocks():
    blocks = [
        '{"broken": ',
        '{"@type":"BreadcrumbList","name":"Path"}',
        '{"@graph":[{"@type":["Product"],"name":"Lamp","offers":[{"price":"9.50"}]}]}',
    ]
    page = "".join(f'<script type="application/ld+json">{block}</script>' for block in blocks)
    for path in (
        "$.offers.price",
        "$.offers[0].price",
        "$..price",
        "$['@graph'][0].offers[*].price",
        "$[?(@.name=='Lamp')]..price",
    ):
        assert value(page, f"jsonld:{path} | float") == 9.5, path
    assert value(page, "jsonld:$.name") == "Lamp"
    assert read(page, {"p": "price"}, selector="jsonld:$.offers") == [{"p": "9.50"}]


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("ul li a", ["tag"]),
        ("li a", ["title", "tag"]),
        ("li > a", ["title", "tag"]),
        (".sale a", []),
        ("i, ul > li a", ["tag"]),
        ("a[title='x y, z'] + ul a", ["tag"]),
    ],
)
def test_no_part_of_a_selector_matches_outside_its_record(path, found):
    page = "<ul class=sale><li><a title='x y, z'>title</a><ul><li><a>tag</a></ul></ul>"
    [item] = read(page, {"x": f"{path} | list", "html": "::html"}, selector="body > ul > li")
    assert (item["x"], item["html"][:4]) == (found, "<li>")


def test_jsonld_lists_every_entity_and_undoes_html_escapes():
    page = '<script type="application/ld+json">[{"@type":"WebSite","name":"Site"},{"name":"A &amp; &quot;B"},{"name":"C"}]</script>'
    assert value(page, "jsonld:$.name | list") == ['A & "B', "C"]
    assert len(read(page, {"n": "name"}, selector="jsonld:$")) == 2


def test_an_icons_title_is_not_text():
    assert value("<p>a<svg><title>icon</title></svg>b", "p") == "ab"


def test_an_xpath_that_runs_as_css_finds_what_it_finds_as_xpath():
    chance, translated = random.Random(6), 0
    openings = ["<div>", "<p class=a>", "<div class='a B'>", "<b type=A>", "<p id=x class=b>", "<b type>"]
    tests = [
        "",
        "",
        "",
        "[1]",
        "[2]",
        "[@class='a']",
        '[@type="a"]',
        "[@type]",
        "[contains(@class, 'b')]",
        "[starts-with(@class,'a ')]",
    ]
    for _ in range(3000):
        page = "".join(chance.choices([*openings, "</div>", "</p>", "</b>", "x ", " y", "<!-- -->"], k=25))
        document = HtmlDocument(Response("http://e.com/", page.encode(), "text/html", 0), Reading())
        steps = [
            chance.choice(["/", "//", "//"])
            + chance.choice(["div", "p", "b", "*"])
            + "".join(chance.choices(tests, k=2))
            for _ in range(chance.randint(1, 3))
        ]
        text = chance.choice(["", "."]) + "".join(steps) + chance.choice(["", "/@class", "/text()"])
        record = chance.choice([None, document.root.css_first("div")])
        scope, node = Scope("html", "html", in_record=record is not None), record or document.root
        path = compile_path(text, scope)
        translated += path.reach is not None
        assert path.all(document, node) == from_xpath(text, scope, visible_text).all(document, node), (text, page)
    assert translated > 1000
