"""Repairs of the demo shop, judged by crawling the whole redesigned shop with the mended rules."""

from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from tests.support.changing_shop import REDESIGNS, ChangingShop
from webcrawl.rules.interface import Question, Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.repair.proposing import propose_repair


def new_shop(seed=0):
    return ChangingShop(SimpleNamespace(url=lambda path="/": f"http://shop.test{path}"), seed)


def pages_of(shop, asked=None):
    def get(request):
        if asked is not None:
            asked.append(request.url)
        reply = shop.answer(SimpleNamespace(path=urlsplit(request.url).path))
        text, status = (reply, 200) if isinstance(reply, str) else (reply.body, reply.status)
        return Response(request.url, text if isinstance(text, bytes) else text.encode(), "text/html", 0.0, status)

    return get


def crawl(text, shop):
    spider, records = load_rules(text).spider(), []
    waiting = list(spider.start())
    for request in waiting:
        result = spider.parse(request, pages_of(shop)(request))
        result = result.answer({}) if isinstance(result, Question) else result
        waiting += result.requests if len(waiting) < 500 else []
        records += result.records
    return [record.data for record in sorted(records, key=lambda record: record.position)]


def repaired(changes, seed=0, *, churn=False, asked=None):
    shop = new_shop(seed)
    if churn:
        shop.churn()
    shop.redesign(*changes)
    return shop, propose_repair(load_rules(shop.rules), {}, before=pages_of(new_shop()), after=pages_of(shop, asked))


@pytest.mark.parametrize("churn", [False, True])
@pytest.mark.parametrize("change", REDESIGNS)
def test_each_redesign_is_mended(change, churn):
    shop, repair = repaired([change], churn=churn)
    assert repair.refusals == []
    assert crawl(repair.text, shop) == shop.truth


def test_all_redesigns_at_once_are_mended_with_few_requests():
    asked = []
    shop, repair = repaired([*REDESIGNS[:2:-1], *REDESIGNS[2::-1]], churn=True, asked=asked)
    assert crawl(repair.text, shop) == shop.truth
    assert len(asked) == len(set(asked)) <= 24
    assert all(mend.evidence and mend.examples for mend in repair.mends)
    assert "required: true" in repair.text
    assert '# "$24.50" becomes 24.5' in repair.text


@pytest.mark.parametrize("seed", range(4))
def test_an_ordinary_day_changes_nothing(seed):
    shop, repair = repaired([], seed, churn=True)
    assert (repair.text, repair.mends, repair.refusals) == (shop.rules, [], [])


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("<title>Sign in</title><h1>Sign in</h1><form><input type=password></form>", "sign-in"),
        ("<title>Shop</title><h1>Page not found</h1><ul><li><a href=a.html>Lamps</a><li><a href=b.html>Mugs", "error"),
        ('<title>Shop</title><div id="app"></div><script src="app.js"></script>', "empty shell"),
        ("<title>Just a moment...</title><p>Checking</p>", "challenge"),
    ],
)
def test_a_page_that_is_no_redesign_is_refused(page, reason):
    shop, repair = repaired([lambda _: lambda text: page])
    assert (repair.text, repair.mends) == (shop.rules, [])
    assert reason in repair.refusals[0].reason
