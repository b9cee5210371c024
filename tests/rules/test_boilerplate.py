import random

import pytest

from tests.support.rules import spider_for
from webcrawl.rules.documents.boilerplate import LEARN_AT_PAGE
from webcrawl.rules.interface import Response

LINKS = "".join(f'<li><a class="m" href="/{n}">Menu entry {n}</a></li>' for n in range(30))
MENU, FOOT = f'<nav class="menu"><ul>{LINKS}</ul></nav>', f"<footer><p>©</p><ol>{LINKS}</ol></footer>"
# Each changes how what follows it is parsed, or what a selector matches there.
HAZARDS = [
    "<a href=/open class=x>", "<b class=x>", "<p><i class=x></p>", "<!--", "-->", "<script>", "</script>", "<table>", "<td>",
    "</table>", "<div class=card>", "<div class=wrap>", "</div>", "<select>", "<svg>", "<textarea>", "<li>", "<template>",
    "<body class=wrap>", "<button>", "<base href=/b/>", "<span title='", "<h1>", "<form>", MENU, FOOT,
]  # fmt: skip
RULES = [
    ({"t": "h1", "x": ".x | list", "h": "main::html", "u": "main a | abs_url"}, {}),
    ({"in": ".wrap a | list", "card": ".card"}, {}),
    ({"t": ":scope", "a": "a | list"}, {"selector": ".card"}),
    ({"all": "body"}, {}),
    ({"menu": "nav a | list", "after": "nav + main"}, {}),
    ({"has": "body:has(.m) h1", "x": "//nav//a"}, {}),
    (
        {"t": "//main//h1/text()", "x": "//*[@class='x']//text() | list", "in": "//div[@class='wrap']//a/@href | list"},
        {},
    ),
    ({"t": "//h1/text()", "x": "//*[@class='x'] | list", "in": "//div[@class='wrap']//a/@href | list"}, {}),
    ({"menu": "page:.m"}, {"selector": "main"}),
]


def page(number, chance=None):
    parts = [MENU, f"<main><h1>{number}</h1><div class=card><a href={number}>x</a></div></main>", FOOT, "<p>end"]
    for _ in range(chance.randint(0, 3) if chance else 0):
        parts.insert(chance.randint(0, len(parts)), chance.choice(HAZARDS))
    return Response("http://example.com/", ("<!doctype html><body>" + "".join(parts)).encode(), "text/html", 0)


def read(spider, response):
    return [record.data for record in spider.parse(next(spider.start()), response).records]


def trained(fields, **keys):
    spider = spider_for(fields, **keys)
    for number in range(LEARN_AT_PAGE):
        read(spider, page(number))
    return spider


def test_only_blocks_that_the_rules_cannot_see_are_spared():
    def spared(fields):
        return [block.source.decode() for block in trained(fields).steps[0].boilerplate.blocks]

    assert spared({"t": "h1"}) == [MENU, FOOT]
    assert spared({"t": "footer p"}) == [MENU, f"<ol>{LINKS}</ol>"]
    assert spared({"t": "a"}) == spared({"t": "body"}) == spared({"t": "//h1[. = 1]"}) == []


@pytest.mark.parametrize(("fields", "keys"), RULES, ids=range(len(RULES)))
def test_any_page_gives_the_records_of_a_whole_parse(fields, keys):
    chance, sparing, whole = random.Random(str(fields)), trained(fields, **keys), spider_for(fields, **keys)
    whole.steps[0].boilerplate = None
    learnt = sparing.steps[0].boilerplate.blocks
    for number in range(1500):
        sparing.steps[0].boilerplate.blocks = learnt
        response = page(number, chance)
        assert read(sparing, response) == read(whole, response), response.body.replace(LINKS.encode(), b"...")
