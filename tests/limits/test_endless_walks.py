"""Sites without an end, walked with the default settings. The allowance is small, to keep the tests quick."""

import calendar
import time
import uuid

import pytest

from tests.support.runs import column
from webcrawl.rules import traps
from webcrawl_runs.remarks import remarks

PRODUCTS = [f"/product/{number}" for number in range(6)]


@pytest.fixture(autouse=True)
def small_allowance(monkeypatch, site):
    site.serve("/robots.txt", "")
    monkeypatch.setattr(traps, "SPARE_LINKS", 20)


def page(title, *links):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<h1>{title}</h1>{anchors}<p>{time.strftime('%H:%M:%S')}</p><script>nonce='{uuid.uuid4()}'</script>"


def months(asked):
    year, month = map(int, asked.query.get("m", "2030-01").split("-"))
    near = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
    return page(f"{calendar.month_name[month]} {year}", *(f"/trap?m={y}-{m + 1:02}" for y, m in near))


def filters(asked):
    more = [
        f"{asked.target}{'&' if asked.query else '?'}{name}=1" for name in "abcdefghijkl" if name not in asked.query
    ]
    return page("Shop", *more[:3], *PRODUCTS) + f"<p>Chosen: {' '.join(asked.query)}"


TRAPS = {
    "calendar": (months, traps.CALENDAR),
    "session in the query": (lambda _: page("Shop", *(f"/trap?{k}={uuid.uuid4()}" for k in "st")), traps.COPIES),
    "session in the path": (lambda _: page("Shop", f"/s{uuid.uuid4().hex}/a", f"/s{uuid.uuid4().hex}/b"), traps.COPIES),
    "folders": (lambda asked: page(f"Folder {asked.path}", "shop/"), traps.FOLDERS),
    "filters": (filters, traps.FILTERS),
}


@pytest.mark.parametrize(("name", "when"), [*((name, None) for name in TRAPS), ("calendar", "/product/")])
def test_an_endless_space_ends_the_walk_with_its_reason(site, crawl, name, when):
    site.fallback, trap = TRAPS[name]
    for path in PRODUCTS:
        site.serve(path, page(f"Lamp {path[-1]}"))
    run = crawl(
        site.serve("/", page("Home", "/trap", *PRODUCTS)), {"title": "h1", "url": "page:url"}, links={}, when=when
    )
    assert (run.state, run.complete) == ("succeeded", False)
    assert any(trap in remark.text and "source.links.deny" in remark.text for remark in remarks(run))
    assert sum(title.startswith("Lamp") for title in column(run, "title")) == len(PRODUCTS)


def test_empty_pages_that_count_on_end_the_walk(site, crawl):
    site.fallback = lambda asked: page(f"Nothing on page {(n := int(asked.query['page']))}", f"/?page={n + 1}")
    run = crawl(site.url("/?page=1"), {"title": "h2"}, selector="li", links={})
    assert not run.complete and traps.COPIES in run.reason + str(remarks(run))


def test_a_well_known_session_id_is_left_out_and_the_run_is_complete(site, crawl):
    site.fallback = lambda _: page("Shop", f"/a;jsessionid={uuid.uuid4()}", f"/b?PHPSESSID={uuid.uuid4()}&id=1")
    assert crawl(site.url("/"), {"title": "h1"}, links={}).complete
    assert sorted(site.targets) == ["/", "/a", "/b?id=1"]


@pytest.mark.parametrize(
    ("address", "title"),
    [("/item/{n}", "Item {n}"), ("/rates/{year}-{month:02}", "1.{n}"), ("/?a=1&b=2&c=3&page={n}", "Item {n}")],
)
def test_a_long_chain_of_real_pages_is_walked_to_its_end(site, crawl, address, title):
    links = [address.format(n=n, year=1990 + n // 12, month=n % 12 + 1) for n in range(60)]
    for n, link in enumerate(links):
        site.serve(link, page(title.format(n=n), *links[n + 1 : n + 2]))
    run = crawl(site.url(links[0]), {"title": "h1"}, links={})
    assert (run.complete, run.item_count) == (True, 60)


def test_the_guard_can_be_turned_off(site, crawl):
    site.fallback = lambda asked: page("Same", f"/{min(int(asked.path[1:]) + 1, 49)}")
    assert crawl(site.url("/0"), {"title": "h1"}, links={"stop_at_traps": False}).done == 50
