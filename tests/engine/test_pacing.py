import random
import threading
import time

from tests.support.install import wait_until
from tests.support.rules import cards
from tests.support.runs import log
from tests.support.site import Reply
from webcrawl.engine.pacing import MAX_PENALTY_SECONDS, Pace
from webcrawl.engine.retries import backoff_seconds

LINKS = {"selector": "li", "follow": {"field": "url", "extract": {"fields": {"title": "h1"}}}}
URL = {"url": "a::attr(href)"}


def ask(pace, *, trouble, is_rate_limit=False):
    now = max(pace.next_at, 1.0)
    pace.take_turn(now=now)
    if trouble:
        pace.note_trouble(now=now, asked_at=now, is_rate_limit=is_rate_limit, is_retry=False)
    else:
        pace.note_answer(now=now)
    return now


def test_a_struggling_host_is_slowed_and_then_recovers():
    pace = Pace(0.2)
    for _ in range(12):
        ask(pace, trouble=True)
    assert pace.gap_seconds == MAX_PENALTY_SECONDS
    for _ in range(30):
        ask(pace, trouble=False)
    assert pace.gap_seconds == 0.2


def test_a_rare_error_does_not_slow_a_crawl_but_one_429_does():
    pace = Pace(0.2)
    for number in range(100):
        ask(pace, trouble=number % 10 == 0)
        assert pace.gap_seconds == 0.2
    ask(pace, trouble=True, is_rate_limit=True)
    assert pace.gap_seconds == 0.4


def test_a_host_that_only_fails_for_minutes_is_down():
    pace = Pace(0.2)
    states = [pace.is_down(now=ask(pace, trouble=True)) for _ in range(40)]
    assert not any(states[:20])
    assert states[-1]


def test_no_history_makes_the_pace_faster_than_its_limit():
    chance, pace, last = random.Random(4), Pace(0.1), 0.0
    for _ in range(3000):
        now = ask(pace, trouble=chance.random() < 0.2, is_rate_limit=chance.random() < 0.3)
        assert 0.0999 < now - last <= MAX_PENALTY_SECONDS + 0.001
        last = now


def test_backoff_doubles_within_its_jitter_up_to_a_cap():
    assert [backoff_seconds(n, chance=0.5) for n in (1, 2, 3, 20)] == [1, 2, 4, 60]
    assert (backoff_seconds(1, chance=0), backoff_seconds(1, chance=1)) == (0.75, 1.25)


def test_the_site_sees_the_rate_limit(site, crawl):
    crawl(site.serve("/", cards(*range(20))), URL, runtime={"rate_limit": 20}, **LINKS)
    assert site.pages[-1].at - site.pages[0].at >= 0.9


def test_the_site_sees_no_more_requests_at_once_than_workers(site, crawl):
    together, active, peaks = threading.Barrier(3), [], []

    def page(_):
        active.append(1)
        peaks.append(len(active))
        together.wait(10)
        time.sleep(0.02)
        active.pop()
        return "<h1>x</h1>"

    site.serve("/p", page)
    run = crawl(site.serve("/", cards(*range(12), link="/p?{}")), URL, runtime={"workers": 3}, **LINKS)
    assert (run.state, max(peaks)) == ("succeeded", 3)


def test_a_stalled_host_holds_up_no_other(site, other_site, crawl):
    def wait_for_the_other(_):
        wait_until(lambda: len(other_site.pages) == 300)
        return "<h1>x</h1>"

    site.serve("/p", wait_for_the_other)
    other_site.serve("/p", "<h1>x</h1>")
    page = cards(*range(300), link="/p?{}") + cards(*range(300), link=other_site.url("/p?{}"))
    run = crawl(site.serve("/", page), URL, runtime={"retry_times": 0}, **LINKS)
    assert (run.state, run.item_count) == ("succeeded", 600)


def test_a_site_that_limits_its_rate_is_crawled_whole(site, crawl):
    def limited(asked):
        recent = [other for other in site.pages if asked.at - other.at < 0.25]
        return Reply(status=429) if len(recent) > 10 else "<h1>x</h1>"

    site.serve("/p", limited)
    run = crawl(site.serve("/", cards(*range(60), link="/p?{}")), URL, **LINKS)
    assert run.state == "succeeded"
    assert "is struggling (HTTP 429)" in log(run)
