import random
import time
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support.deliveries import Shop, send_all
from tests.support.rules import cards
from tests.support.runs import start, work_together
from tests.support.site import Reply
from webcrawl_crawling.accepting import accept_run, discard_run
from webcrawl_crawling.deleting import delete_runs
from webcrawl_crawling.retrying import retry_run
from webcrawl_deliveries.models import Delivery
from webcrawl_deliveries.outbox import redeliver
from webcrawl_monitoring.counting import add_totals
from webcrawl_monitoring.troubles.current import current_troubles
from webcrawl_monitoring.troubles.freshness import fresh_until
from webcrawl_monitoring.troubles.watching import READ_SECONDS, Watcher
from webcrawl_network.models import ProxyPool
from webcrawl_runs.models import Node, Pulse, Run, Worker
from webcrawl_runs.nodes import note_pulse
from webcrawl_runs.services import cancel_run, pause_run, resume_run, start_run
from webcrawl_schedules.models import Firing
from webcrawl_schedules.services import create_schedule
from webcrawl_schedules.timing import Timing

ROWS = {"selector": "li", "fields": {"name": "a"}}


def kinds():
    return [trouble.kind for trouble in current_troubles()]


def again(run):
    return start_run(run.version, {}, None)


def ago(**span):
    return timezone.now() - timedelta(**span)


def add_node(name, hostname="box", started_at=None, seen_at=None):
    times = {"started_at": started_at or ago(days=1), "seen_at": seen_at or ago(hours=-1)}
    node = Node.objects.create(pk=name, hostname=hostname, pools=["default"], **times)
    Worker.objects.create(pk=name, node=node, pid=1, seen_at=node.seen_at, cpu_percent=0, memory_bytes=0)
    return node


class Clock:
    """A scheduler that takes its readings, without the waiting."""

    def __init__(self):
        self.now, self.watcher = time.time(), Watcher()

    def pass_minutes(self, minutes, each=lambda: None):
        for _ in range(int(minutes * 60 / READ_SECONDS)):
            each()
            self.now += READ_SECONDS
            self.watcher.take_readings(self.now)
        return kinds()


@pytest.fixture
def held(site, crawl):
    return crawl(site.serve("/", "<p>Nothing"), **ROWS)


@pytest.fixture
def running(db):
    add_node("live")
    Run.objects.filter(pk=(run := start("http://127.0.0.1:9/", {"t": "h1"})).pk).update(state="running")
    return run


def test_a_held_run_is_one_trouble_until_a_later_one_is_accepted(site, work, held):
    [first] = current_troubles()
    assert (first.kind, first.path, first.spider_id) == ("run_held", f"/runs/{held.pk}/", held.spider_id)
    under_way = again(held)
    assert current_troubles() == [first]
    cancel_run(under_way.pk, "me")
    assert current_troubles() == [first]
    second = work(again(held))
    assert [(one.subject, one.path) for one in current_troubles()] == [(first.subject, f"/runs/{second.pk}/")]
    site.serve("/", cards("a"))
    delete_runs(held.spider, [work(again(held))])
    assert kinds() == []


def test_accepting_discarding_or_deleting_ends_the_trouble(work, held):
    delete_runs(held.spider, [held])
    assert kinds() == []
    work(again(held))
    discard_run(work(again(held)).pk, "me")
    cancel_run(again(held).pk, "me")
    assert kinds() == []
    last = work(again(held))
    assert kinds() == ["run_held"]
    accept_run(last.pk, "me")
    assert kinds() == []


def test_a_failed_run_stays_a_trouble_while_it_is_retried(site, crawl, work):
    run = crawl(site.serve("/", Reply(status=404), cards("a")), **ROWS)
    assert [(one.kind, one.severity, one.text) for one in current_troubles()] == [
        ("run_failed", "critical", run.reason)
    ]
    retry_run(run.pk, "me")
    assert kinds() == ["run_failed"]
    work(run)
    assert kinds() == []


@pytest.mark.parametrize("flag", ["is_canary", "foreground"])
def test_canaries_and_commands_trouble_nobody(held, flag):
    Run.objects.update(**{flag: True})
    assert kinds() == []


def test_only_a_run_that_paused_itself_is_a_trouble(running):
    pause_run(running.pk, "me")
    assert kinds() == []
    Run.objects.update(reason="The secret is gone.")
    assert kinds() == ["run_stopped"]
    resume_run(running.pk, "me")
    assert kinds() == []


def test_success_must_be_low_for_five_minutes_and_good_for_a_while(running):
    def tries(good, bad):
        return lambda: add_totals(running.spider, {("pages", "done"): good, ("pages", "retried"): bad})

    clock = Clock()
    assert clock.pass_minutes(2, tries(0, 100)) == clock.pass_minutes(6, tries(96, 4)) == []
    assert clock.pass_minutes(4.5, tries(90, 10)) == []
    assert clock.pass_minutes(1.5, tries(90, 10)) == ["low_success"]
    assert clock.pass_minutes(1.5, tries(100, 0)) == ["low_success"]
    clock.watcher = Watcher()
    assert clock.pass_minutes(3, tries(90, 10)) == ["low_success"]
    assert clock.pass_minutes(3.5, tries(100, 0)) == []


def test_a_backlog_is_a_trouble_only_while_it_does_not_shrink(running):
    clock, sizes = Clock(), iter(range(90_000, 0, -1))
    assert clock.pass_minutes(11, lambda: Run.objects.update(discovered=1000)) == []
    assert clock.pass_minutes(12, lambda: Run.objects.update(discovered=next(sizes))) == []
    assert clock.pass_minutes(10) == []
    assert clock.pass_minutes(1.5) == ["backlog"]
    cancel_run(running.pk, "me")
    assert clock.pass_minutes(0.25) == []


def test_proxies_that_come_and_go_are_one_trouble(db):
    pool, clock, chance = ProxyPool.objects.create(name="eu"), Clock(), random.Random(1)
    for port in range(4):
        pool.proxies.create(port=port, fingerprint=port, strikes=9 if port else 1)
    assert clock.pass_minutes(1) == []
    assert clock.pass_minutes(0.5) == ["few_proxies"]
    for _ in range(12):
        pool.proxies.update(strikes=chance.choice([0, 9]))
        assert clock.pass_minutes(0.25) == ["few_proxies"]
    pool.proxies.update(strikes=0)
    assert clock.pass_minutes(2.5) == []


def test_a_full_disk_shows_at_once_and_lingers(db, disk):
    disk.free = 1e8
    assert [(one.kind, one.severity) for one in current_troubles()] == [("low_disk", "critical")]
    clock = Clock()
    assert clock.pass_minutes(0.5) == ["low_disk"]
    disk.free = 6e9
    assert (clock.pass_minutes(1), clock.pass_minutes(2)) == (["low_disk"], [])


def test_a_worker_is_lost_unless_it_was_stopped_or_restarted(db, viewer):
    work_together()
    assert not Node.objects.exists()
    add_node("old", seen_at=ago(hours=2)).workers.all().delete()
    add_node("neighbour")
    clock = Clock()
    assert (clock.pass_minutes(1), clock.pass_minutes(0.5)) == ([], ["worker_lost"])
    assert {node["state"] for node in viewer.get("/api/v1/workers/").json()["results"]} == {"live", "lost"}
    add_node("new", started_at=ago(seconds=5))
    assert clock.pass_minutes(0.25) == []


def test_a_missing_scheduler_and_a_pool_without_workers_are_troubles(running):
    note_pulse()
    Pulse.objects.update(seen_at=ago(minutes=2))
    Run.objects.update(pool="gpu")
    clock = Clock()
    assert clock.pass_minutes(0.5) == ["worker_lost"]
    clock.pass_minutes(1)
    assert [one.subject for one in current_troubles()] == ["scheduler", "pool:gpu"]


@pytest.mark.parametrize(
    ("timing", "minutes"),
    [(Timing(every_seconds=60), 16), (Timing("0 * * * *"), 120), (Timing("0 9 * * 1-5"), (72 + 6) * 60)],
)
def test_grace_follows_the_schedule(timing, minutes):
    friday = datetime(2026, 1, 2, 9, tzinfo=UTC)
    assert fresh_until(timing, friday, run_takes=timedelta(minutes=5)) == friday + timedelta(minutes=minutes + 10)


def test_data_is_stale_when_its_schedule_has_brought_nothing(site, crawl, work):
    run = crawl(site.serve("/", cards("a")), **ROWS)
    schedule, schedules = create_schedule(run.spider, Timing(every_seconds=3600), {}), run.spider.schedules
    run.spider.datasets.update(updated_at=ago(hours=3).timestamp())
    assert kinds() == []
    schedules.update(created_at=ago(days=1))
    Firing.objects.create(schedule=schedule, slot_at=ago(minutes=1), recorded_at=ago(), cause="paused")
    assert kinds() == []
    Firing.objects.update(cause="cannot_start")
    assert [(one.kind, one.path) for one in current_troubles()] == [("stale_data", f"/schedules/{schedule.pk}/")]
    schedules.update(paused=True)
    assert kinds() == []
    schedules.update(paused=False)
    following = again(run)
    assert kinds() == ["stale_data"]
    work(following)
    assert kinds() == []


def test_a_delivery_is_stuck_until_one_arrives_or_its_output_is_removed(site, work):
    shop, output = Shop(site, work), {"type": "webhook", "url": site.serve("/hook", Reply(status=503))}
    delivery = shop.deliver([(1, "a")], output, state="waiting")
    assert kinds() == []
    Delivery.objects.update(created_at=ago(minutes=11))
    [stuck] = current_troubles()
    assert (stuck.kind, "503" in stuck.text) == ("delivery_stuck", True)
    Delivery.objects.update(state="failed")
    redeliver(Delivery.objects.get(pk=delivery.pk))
    assert [(one.subject, one.severity) for one in current_troubles()] == [(stuck.subject, "critical")]
    site.serve("/hook", "Thanks")
    send_all()
    assert kinds() == []
    Delivery.objects.update(state="failed")
    assert kinds() == ["delivery_stuck"]
    shop.crawl([(1, "a")], [])
    assert kinds() == []


def test_more_troubles_take_no_more_queries(site, crawl, viewer):
    def queries():
        schedule = create_schedule(crawl(site.serve("/", "<p>"), **ROWS).spider, Timing(every_seconds=60), {})
        schedule.spider.schedules.update(created_at=ago(days=1), next_at=ago(seconds=1))
        with CaptureQueriesContext(connection) as captured:
            assert {viewer.get(path).status_code for path in ("/", "/wall/", "/metrics", "/api/v1/troubles/")} == {200}
        return len(captured)

    viewer.get("/metrics")  # A token's first use is written down.
    assert queries() == queries()
    assert kinds() == ["run_held"] * 2 + ["stale_data"] * 2
