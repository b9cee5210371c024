import pytest

from tests.support.rules import preview
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.interface import Response
from webcrawl.rules.suggest.next_links import find_next_link, next_link_selector

LAST = 9


def address(number):
    return f"http://example.com/list?page={number}"


def open_page(page, url):
    return HtmlDocument(Response(url, page.encode(), "text/html; charset=utf-8", 0), Reading())


def proposed(page, url):
    document = open_page(page, url)
    link = find_next_link(document)
    return link and next_link_selector(document, link)


def next_urls(page, selector, url):
    return preview(page, {"url": "page:url"}, url=url, pagination={"type": "next_link", "selector": selector}).next


def arrows(back, onward, frame="<div>{}</div>"):
    def page(number):
        before = back.format(address(number - 1)) if number > 1 else ""
        after = onward.format(address(number + 1), n=number + 1) if number < LAST else ""
        story = '<a href="/kin">Next of kin</a>' if number > 1 else ""
        return story + frame.format(before + after)

    return page


def numbers(current, other='<a href="{url}">{n}</a>', frame='<div class="pager">{}</div>', between=" "):
    def page(number):
        shown = [n for n in range(1, LAST + 1) if n in (1, LAST) or abs(n - number) < 2]
        cells = []
        for n in shown:
            if n > 1 and n - 1 not in shown:
                cells.append("<span>…</span>")
            cells.append((current if n == number else other).format(url=address(n), n=n))
        menu = '<ul><li class="active"><a href="/">Home</a></li><li><a href="/about">About</a></li></ul>'
        return menu + frame.format(between.join(cells))

    return page


IN_LIST = '<li><a href="{url}">{n}</a></li>'
PAGERS = {
    "rel": arrows('<a rel="prev" href="{}">x</a>', '<a rel="next" href="{}">y</a>'),
    "head": arrows('<link rel="prev" href="{}">', '<link rel="next" href="{}">'),
    "class": arrows('<a class="btn prev" href="{}"></a>', '<a class="btn next" href="{}"></a>'),
    "wrapper": arrows('<p class="prev"><a href="{}">‹</a></p>', '<p class="next"><a href="{}">›</a></p>'),
    "shared class": arrows('<a class="prev-next" href="{}">Back</a>', '<a class="prev-next" href="{}">Next</a>'),
    "counting label": arrows('<a href="{}"></a>', '<a href="{}" aria-label="Next page, page {n}"></a>'),
    "counting text": arrows('<a href="{}">Back</a>', '<a href="{}">Next page ({n})</a>'),
    "no-break space": arrows('<a href="{}">«&nbsp;Zurück</a>', '<a href="{}">\n Weiter&nbsp;»</a>'),
    "chinese": arrows('<a href="{}">上一页</a>', '<a href="{}">下一页</a>'),
    "russian": arrows('<a href="{}">Назад</a>', '<a href="{}">Следующая страница</a>', '<p class="paging">{}</p>'),
    "older posts": arrows('<a href="{}">Newer posts →</a>', '<a href="{}">← Older posts</a>'),
    "arrows": arrows('<a href="{}">&lt;</a>', f'<a href="{{}}">&gt;</a><a href="{address(LAST)}">&gt;&gt;</a>'),
    "icon": arrows('<a href="{}"><i class="fa fa-chevron-left"></i></a>', '<a href="{}"><i class="fa fa-chevron-right"></i></a>'),
    "image": arrows('<a href="{}"><img src="a.gif" alt="Anterior"></a>', '<a href="{}"><img src="b.gif" alt="Siguiente"></a>'),
    "current class": numbers('<span class="current">{n}</span>'),
    "active item": numbers('<li class="active"><a href="{url}">{n}</a></li>', IN_LIST, "<ul>{}</ul>"),
    "aria-current": numbers('<li><a aria-current="page" href="#">{n}</a></li>', IN_LIST, '<ul class="pagination">{}</ul>'),
    "bold": numbers("<b>{n}</b>"),
    "plain span": numbers("<span>{n}</span>"),
    "dead link": numbers('<a href="javascript:;">{n}</a>'),
    "bare text": numbers("[{n}]", frame="<p>{}</p>", between=" | "),
}  # fmt: skip


@pytest.mark.parametrize("start", [1, 5])
@pytest.mark.parametrize("page", PAGERS.values(), ids=PAGERS)
def test_a_selector_from_one_page_walks_every_page_and_stops(page, start):
    selector = proposed(page(start), address(start))
    found = [next_urls(page(number), selector, address(number)) for number in (1, 2, 5, LAST - 1, LAST)]
    assert found == [[address(2)], [address(3)], [address(6)], [address(LAST)], []], selector


@pytest.mark.parametrize("page", PAGERS.values(), ids=PAGERS)
def test_the_last_page_has_no_next_link(page):
    assert proposed(page(LAST), address(LAST)) is None


@pytest.mark.parametrize(
    "page",
    [
        '<div class="carousel"><a class="next" href="?slide=2">Next</a></div>',
        '<a class="next" href="#">Next</a>',
        '<a class="next" href="javascript:go(2)">Next</a>',
        '<ul class="pagination"><li class="next disabled"><a href="?page=2">Next</a></li></ul>',
        '<a aria-disabled="true" href="?page=2">Next</a>',
        '<a href="/stories/lamps">Next article</a>',
        '<nav class="post-navigation"><a rel="next" href="/oak">An oak lamp</a></nav>',
        '<ul class="pager"><li class="next"><a rel="next" href="/oak">An oak lamp</a></li></ul>',
        '<link rel="next" href="/stories/lamps">',
        '<div class="pager"><a href="?page=40" title="Last page">»</a></div>',
        '<a href="http://other.example/?page=2">Next</a>',
        '<table class="calendar"><tr><td>4</td><td><a href="?day=5">5</a></td></tr></table>',
        '<p>A thread <a href="/thread?id=7&page=1">1</a> <a href="/thread?id=7&page=2">2</a></p>',
    ],
)
def test_links_that_lead_to_no_next_page_are_refused(page):
    assert proposed(page, "http://example.com/list") is None


def test_a_pointed_icon_stands_for_its_link():
    page = PAGERS["icon"]
    document = open_page(page(1), address(1))
    selector = next_link_selector(document, document.root.css_first("i"))
    assert next_urls(page(2), selector, address(2)) == [address(3)]


def test_a_pointed_link_in_unknown_words_is_found_by_them():
    page = arrows('<a href="{}">Iliyopita</a>', '<a href="{}">Inayofuata</a>')
    document = open_page(page(1), address(1))
    selector = next_link_selector(document, document.root.css_first("a"))
    assert next_urls(page(2), selector, address(2)) == [address(3)]


def test_pointing_at_a_later_number_still_gives_the_following_page():
    page = PAGERS["current class"]
    document = open_page(page(1), address(1))
    selector = next_link_selector(document, document.root.css(".pager a")[-1])
    assert next_urls(page(2), selector, address(2)) == [address(3)]


@pytest.mark.parametrize("dead", ['href="#"', 'href=""', 'href="javascript:void(0)"', ""])
def test_a_next_link_that_is_dead_on_the_last_page_ends_the_chain(dead):
    selector = proposed(f'<a class="next" href="{address(2)}">Next</a>', address(1))
    assert next_urls(f'<a class="next disabled" {dead}>Next</a>', selector, address(LAST)) == []


def test_a_link_that_both_says_and_is_named_next_needs_no_page_number():
    document = HtmlDocument(
        Response("http://e.com/", b'<a class="next" href="/older.html">Next</a>', "text/html", 0), Reading()
    )
    assert find_next_link(document).attrs["href"] == "/older.html"
