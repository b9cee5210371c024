"""A healthy run beside a bad one, in one worker."""

import threading
import time

import pytest

from tests.support.install import wait_until
from tests.support.rules import cards, rules_for
from tests.support.runs import assert_accounted_for, column, failures, start, work_together
from webcrawl.engine import parsing
from webcrawl.rules.spider import RulesSpider

SLOW = "h1 | re('(a|aa)+$')"


def chain(site, length):
    site.serve(
        "/", lambda asked: f"<h1>{(n := int(asked.query['n']))}</h1>" + cards(n + 1, link="/?n={}") * (n < length)
    )
    return site.url("/?n=1"), {"n": "h1"}


def test_a_slow_pattern_on_every_page_holds_up_no_other_run(db, site, other_site):
    other_site.fallback = lambda _: f"<h1>{'a' * 60}!</h1>"
    bad = start(other_site.url("/"), {"x": SLOW}, urls=[other_site.url(f"/{n}") for n in range(200)])
    good = start(*chain(site, 30), links={})
    bad, good = work_together(bad, good, until=lambda: not type(good).objects.get(pk=good.pk).is_active)
    assert (good.state, good.item_count, bad.state) == ("succeeded", 30, "running") and bad.done < 20


def test_pages_that_keep_passing_the_limit_pause_their_run(site, crawl, monkeypatch):
    monkeypatch.setattr("webcrawl.engine.aside._GRACE_SECONDS", 20)  # A busy machine stops a reading late.
    site.fallback = lambda _: '{"a":' * 45 + "1" + "}" * 45
    urls = [site.url(f"/{n}") for n in range(20)]
    runtime = {"max_parse_seconds": 0.1, "workers": 1}
    run = crawl(site.serve("/", {"a": 1}), {"x": "$" + "..*" * 12}, urls=urls, runtime=runtime)
    assert (run.state, run.done, [cause for cause, _ in failures(run)]) == ("paused", 1, ["Too slow to read"] * 3)
    assert "runtime.max_parse_seconds" in run.reason


def test_a_page_that_turns_out_slow_leaves_the_loop_and_gives_its_record_once(site, crawl, monkeypatch):
    parse, on_loop = RulesSpider.parse, []

    def parse_slowly(spider, request, response):
        if request.url.endswith("=9"):
            on_loop.append(threading.current_thread() is threading.main_thread())
            time.sleep(30 * on_loop[-1])
        return parse(spider, request, response)

    monkeypatch.setattr(RulesSpider, "parse", parse_slowly)
    monkeypatch.setattr(parsing, "QUICK_SECONDS", 10)
    monkeypatch.setattr(parsing, "ON_LOOP_SECONDS", 0.3)
    run = crawl(*chain(site, 10), links={})
    assert (sorted(map(int, column(run, "n"))), on_loop) == ([*range(1, 11)], [True, False])
    assert_accounted_for(run)


PLUG_IN = """
import re, time, webcrawl
from webcrawl.engine import watchdog
watchdog.HANG_SECONDS = 1.5
watchdog.WATCHDOG.note_turn()

class Bad(webcrawl.Spider):
    name, params = "bad", {"how": "", "url": ""}
    runtime = {"rate_limit": 0, "workers": 1, "max_parse_seconds": 0.1}
    def start_requests(self):
        return [webcrawl.Request(self.params["url"] + str(n)) for n in range(6)]
    def parse(self, response):
        while self.params["how"] == "loops" and not response.url.endswith("/0"):
            pass
        if response.url.endswith("/1"):
            time.sleep(600) if self.params["how"] == "sleeps" else re.match("(a|aa)+$", "a" * 99 + "!")
        yield {"url": response.url}
"""


@pytest.fixture
def server(install):
    (folder := install.folder / "plug").mkdir()
    (folder / "bad_spider.py").write_text(PLUG_IN)
    (about := folder / "bad_spider-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: bad-spider\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[webcrawl.spiders]\nbad = bad_spider:Bad\n")
    install.env["PYTHONPATH"] = str(folder)
    return install.serve()


def once_it_is(server, run_id, state):
    return wait_until(lambda: time.sleep(0.2) or ((run := server.get(f"runs/{run_id}/"))["state"] == state and run))


def test_code_that_loops_sleeps_or_hangs_pauses_only_its_own_run(server, site, other_site):
    other_site.fallback = lambda _: "<p>"
    is_over = threading.Event()
    site.serve("/", lambda asked: {"rows": [] if is_over.is_set() else [{"n": int(asked.query["n"])}]})
    rules = rules_for(site.url("/?n={page}"), {"n": "n"}, root="rows", pagination={}, runtime={"rate_limit": 10})
    good = server.run_rules(rules, wait=0)["id"]
    reasons = {"hangs": "/1 hung its worker", "loops": "of processor time", "sleeps": "limit of 1.5 s"}
    ids = []
    for how, reason in reasons.items():
        run = server.api("POST", "spiders/bad/runs/", {"params": {"how": how, "url": other_site.url("/")}}).json()
        assert reason in once_it_is(server, run["id"], "paused")["reason"]
        ids.append(run["id"])
    wait_until(lambda: "ended with code 0. Starting another" in server.log.read_text())
    server.api("POST", f"runs/{ids[0]}/resume/")
    counts = once_it_is(server, ids[0], "held")["counts"]
    assert (counts["items"], counts["failed"]) == (5, 1)
    is_over.set()
    once_it_is(server, good, "succeeded")
    numbers = [item["data"]["n"] for item in server.every(f"runs/{good}/items/")]
    assert numbers == [*range(1, len(numbers) + 1)] and numbers
