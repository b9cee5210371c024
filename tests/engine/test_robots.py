import time
from itertools import pairwise

import pytest

from tests.support.rules import cards
from tests.support.runs import failures, stored
from tests.support.site import Reply, redirect

TITLE = {"title": "h1"}
LINKS = {"selector": "li", "follow": {"field": "url", "extract": {"fields": TITLE}}}
URL = {"url": "a::attr(href)"}


def test_h9_the_longest_rule_wins_and_a_disallowed_row_is_kept(site, crawl):
    site.fallback = lambda _: "<h1>x</h1>"
    site.serve("/robots.txt", "User-agent: *\nDisallow: /shop\nAllow: /shop/public\nDisallow: /*.pdf$")
    run = crawl(site.serve("/", cards("shop/public/1", "a.pdf?x=1", "shopping", "a.pdf")), URL, **LINKS)
    assert sorted(site.targets) == ["/", "/a.pdf?x=1", "/shop/public/1"]
    assert (run.state, run.skipped, site.hits("/robots.txt")) == ("succeeded", 2, 1)
    assert [item.lost_fields for item in stored(run)] == [[], [], ["title"], ["title"]]


@pytest.mark.parametrize("status", [404, 403])
def test_h10_a_missing_file_allows_everything(site, crawl, status):
    site.serve("/robots.txt", Reply(status=status))
    assert crawl(site.serve("/", "<h1>x</h1>"), TITLE).state == "succeeded"


@pytest.mark.parametrize("answer", [Reply(status=503), lambda _: time.sleep(1) or ""], ids=["503", "slow"])
def test_h10_an_unreachable_file_allows_nothing(site, crawl, answer):
    site.serve("/robots.txt", answer)
    run = crawl(site.serve("/", "<h1>x</h1>"), TITLE, runtime={"timeout": 0.3})
    assert (run.state, site.targets) == ("failed", [])
    assert "robots.txt could not be read" in run.reason


def test_h10_redirects_are_followed_and_a_disallowed_start_fails_the_run(site, crawl):
    for hop in range(6):
        site.serve(f"/r{hop}" if hop else "/robots.txt", redirect(f"/r{hop + 1}"))
    site.serve("/r6", "User-agent: webcrawl\nDisallow: /")
    run = crawl(site.serve("/", "<h1>x</h1>"), TITLE)
    assert (run.state, site.hits("/")) == ("failed", 0)
    assert "runtime.robots" in run.reason
    assert crawl(site.url(), TITLE, runtime={"robots": False}).state == "succeeded"


def test_a_redirect_does_not_lead_past_robots(site, other_site, crawl):
    other_site.serve("/robots.txt", "User-agent: *\nDisallow: /")
    run = crawl(site.serve("/", redirect(other_site.url("/x"))), TITLE)
    assert (failures(run)[0][0], other_site.targets) == ("Disallowed by robots.txt", [])


def test_crawl_delay_spaces_requests(site, crawl):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 0.3")
    crawl(site.serve("/", cards(*"abc")), URL, **LINKS)
    assert min(after.at - before.at for before, after in pairwise(site.pages)) > 0.2
