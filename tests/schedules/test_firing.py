import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from django.db import OperationalError, connection
from django.db.models import Value
from django.test.utils import CaptureQueriesContext

from tests.support.install import wait_until
from tests.support.rules import rules_for
from webcrawl.rules.errors import Problem, RulesError
from webcrawl_crawling.deleting import delete_runs, delete_spider
from webcrawl_runs import services as runs
from webcrawl_runs.models import Run
from webcrawl_schedules import firing, history, services
from webcrawl_schedules.firing import fire_due_schedules
from webcrawl_schedules.models import Firing, Origin, Schedule
from webcrawl_schedules.services import change_schedule, create_schedule, delete_schedule
from webcrawl_schedules.timing import checked_timing
from webcrawl_spiders.services import save_spider

pytestmark = pytest.mark.usefixtures("db")
HOURLY = checked_timing(cron="0 * * * *")


@pytest.fixture
def at(monkeypatch):
    """Sets the database's clock to a time in April 2026, and ticks."""

    def at(time, day=1):
        now = datetime.fromisoformat(f"2026-04-01 {time}Z") + timedelta(days=day - 1)
        for module in (firing, services):
            monkeypatch.setattr(module, "Now", lambda: Value(now))
        fire_due_schedules()

    monkeypatch.setattr(firing, "MAX_SECONDS_PER_CALL", 60)
    at("00:30")
    return at


def make_spider(name="shop", url="http://127.0.0.1/", spider=None, **keys):
    rules = rules_for(url, {"t": "h1"}, **{"name": name, "params": {"q": "a"}, **keys})
    return save_spider(json.dumps(rules), None, spider).spider


def slots(schedule):
    return [(f"{one.slot_at:%H:%M}", one.cause or "started") for one in schedule.firings.order_by("pk")]


def reasons(schedule):
    return " ".join(schedule.firings.order_by("pk").values_list("reason", flat=True))


def end_runs():
    Run.objects.update(state="succeeded")


def test_s6_a_slot_fires_once_also_when_the_scheduler_is_seconds_late(at):
    schedule = create_schedule(make_spider(), HOURLY, {"q": "b"})
    for time in ("00:59:59", "01:00:03", "01:00:04"):
        at(time)
    assert (slots(schedule), reasons(schedule)) == ([("01:00", "started")], "")
    assert Run.objects.get().params == {"q": "b"}


def test_s6_an_outage_is_caught_up_with_one_run(at):
    schedule = create_schedule(make_spider(), HOURLY, {})
    for time in ("05:20", "05:21", "06:00"):
        at(time)
        end_runs()
    assert slots(schedule) == [("01:00", "scheduler_down"), ("05:00", "started"), ("06:00", "started")]
    assert "4 slots, from this one on, passed while no scheduler was running" in reasons(schedule)
    assert Run.objects.count() == 2


@pytest.mark.parametrize(
    ("timing", "first", "then"), [(HOURLY, "01:00", "06:00"), (checked_timing(every=3600), "01:30", "05:30")]
)
def test_s6_a_pause_is_not_caught_up(at, timing, first, then):
    schedule = change_schedule(create_schedule(make_spider(), timing, {}), paused=True)
    at("05:20")
    change_schedule(schedule, paused=False)
    at("05:21")
    at(then)
    assert slots(schedule) == [(first, "paused"), (then, "started")]


@pytest.mark.parametrize("timing", [checked_timing(cron="0 1 * * 3"), checked_timing(every=7 * 86400)])
def test_s6_a_weekly_schedule_fires_weekly_with_a_scheduler_that_is_up_once_a_day(at, timing):
    at("02:00")
    create_schedule(make_spider(), timing, {})
    for day in range(2, 23):
        at("02:00", day)
        end_runs()
    assert [one.slot_at.day for one in Firing.objects.order_by("pk")] == [8, 15, 22]
    assert Run.objects.count() == 3


@pytest.mark.parametrize("state", Run.ACTIVE)
def test_s5_a_slot_is_skipped_while_its_dataset_has_an_active_run(at, state):
    spider = make_spider()
    same, other = create_schedule(spider, HOURLY, {"q": "a"}), create_schedule(spider, HOURLY, {"q": "b"})
    by_hand = runs.start_run(spider.latest_version(), {}, None)
    Run.objects.update(state=state)
    at("01:00")
    end_runs()
    at("02:00")
    assert slots(same) == [("01:00", "run_active"), ("02:00", "started")]
    assert f"Run {by_hand.pk} was still {state}." in reasons(same)
    assert slots(other) == [("01:00", "started"), ("02:00", "started")]


def test_saving_or_resuming_does_not_lose_a_slot_that_is_due(at):
    schedule = create_schedule(make_spider(), HOURLY, {})
    Schedule.objects.update(next_at=datetime(2026, 4, 1, tzinfo=UTC))
    change_schedule(schedule, timing=HOURLY, params={"q": "b"}, paused=False)
    at("00:31")
    assert slots(schedule) == [("00:00", "started")]


def test_a_clock_set_back_does_not_fire_a_slot_again(at):
    schedule = create_schedule(make_spider(), HOURLY, {})
    at("01:00")
    end_runs()
    at("00:50")
    change_schedule(schedule, timing=checked_timing(cron="0 1,2 * * *"))
    at("01:00")
    at("02:00")
    assert slots(schedule) == [("01:00", "started"), ("02:00", "started")]


def test_bad_schedules_say_why_and_stop_no_others(at, monkeypatch):
    names = ("params", "pool", "fault", "zone", "garbled", "good")
    made = {name: create_schedule(make_spider(name), HOURLY, {"q": "b"}) for name in names}
    make_spider("params", spider=made["params"].spider, params={"query": "a"})
    Schedule.objects.filter(pk=made["zone"].pk).update(timezone="Gone/Away")
    Schedule.objects.filter(pk=made["garbled"].pk).update(cron="x")

    def start_run(version, *rest):
        run = runs.start_run(version, *rest)
        errors = {"pool": RulesError([Problem("There is no proxy pool 'eu'.")]), "fault": KeyError()}
        if version.spider.name in errors:
            raise errors[version.spider.name]
        return run

    monkeypatch.setattr(firing, "start_run", start_run)
    at("01:00")
    assert Run.objects.get().spider.name == "good"
    for name, words in {"params": "no param 'q'", "pool": "pool 'eu'", "fault": "log", "zone": "Gone/Away"}.items():
        assert words in reasons(made[name])
    make_spider("params", spider=made["params"].spider)
    at("02:00")
    assert slots(made["params"]) == [("01:00", "cannot_start"), ("02:00", "started")]


def test_a_slot_stays_due_when_the_database_fails(at, monkeypatch):
    schedule = create_schedule(make_spider(), HOURLY, {})

    def log(*_):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(firing, "log", log)
        with pytest.raises(OperationalError):
            at("01:00")
    at("01:00:01")
    assert (slots(schedule), Run.objects.count()) == ([("01:00", "started")], 1)


def test_history_is_capped_and_a_run_still_knows_its_schedule(at, monkeypatch):
    monkeypatch.setattr(history, "MAX_FIRINGS", 3)
    schedule = create_schedule(make_spider(), HOURLY, {})
    for hour in range(1, 6):
        at(f"0{hour}:00")
    assert slots(schedule) == [(f"0{hour}:00", "run_active") for hour in (3, 4, 5)]
    assert Run.objects.get().origin.schedule == schedule
    delete_schedule(schedule)
    assert Run.objects.get().origin.schedule is None


def test_runs_and_spiders_can_be_deleted(at, site, work):
    spider = make_spider(url=site.serve("/", "<h1>a</h1>"), runtime={"keep_runs": 1})
    schedule = create_schedule(spider, HOURLY, {})
    for time in ("01:00", "02:00"):
        at(time)
        last = work(Run.objects.latest("pk"))
    assert [one.run for one in history.firings_before(schedule, 2**62, 9)] == [last, None]
    delete_runs(spider, [last])
    at("03:00")
    assert [cause for _, cause in slots(schedule)] == ["started"] * 3
    delete_spider(spider)
    assert not any(model.objects.exists() for model in (Schedule, Firing, Origin, Run))


def make_due(spiders, each):
    """By the real clock. The schedules of a spider share datasets in pairs."""
    due = {"every_seconds": 86400, "timezone": "UTC", "next_at": datetime.now(UTC) - timedelta(seconds=5)}
    made = [make_spider(f"s{number}") for number in range(spiders)]
    Schedule.objects.bulk_create(Schedule(spider=one, params={"q": n // 2}, **due) for one in made for n in range(each))


def test_an_idle_call_is_one_indexed_query():
    make_due(1, 1000)
    Schedule.objects.update(next_at=datetime.now(UTC) + timedelta(hours=1))
    with CaptureQueriesContext(connection) as queries:
        fire_due_schedules()
    assert len(queries) == 1
    assert "schedule_by_next_slot" in firing.due_schedules().values("pk")[:500].explain()


def test_a_call_that_is_out_of_time_leaves_the_rest_for_the_next(monkeypatch):
    make_due(1, 1000)
    monkeypatch.setattr(firing, "MAX_SECONDS_PER_CALL", -1)
    for calls in (1, 2):
        fire_due_schedules()
        assert Firing.objects.count() == calls


SCHEDULER = """
import os, signal, sys
from webcrawl import boot
boot.set_up()
from webcrawl_schedules import firing
if "die" in sys.argv:
    firing.Schedule.save = lambda *args, **kwargs: os.kill(os.getpid(), signal.SIGKILL)
print(flush=True)
sys.stdin.read()
while firing.due_schedules().exists():
    firing.fire_due_schedules()
"""


def run_schedulers(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    options = {"text": True, "env": os.environ | {"WEBCRAWL_LOG_LEVEL": "warning"}, **pipes}
    processes = [subprocess.Popen([sys.executable, "-c", SCHEDULER, one], **options) for one in arguments]
    try:
        for process in processes:
            process.stdout.readline()
        for process in processes:
            process.stdin.close()
        return [(process.wait(120), process.stderr.read()) for process in processes]
    finally:
        for process in processes:
            process.kill()


def test_s4_two_schedulers_fire_each_slot_once():
    make_due(10, 10)
    assert run_schedulers("live", "live") == [(0, "")] * 2
    assert sorted(Firing.objects.values_list("schedule", flat=True)) == sorted(one.pk for one in Schedule.objects.all())
    assert Run.objects.count() == Run.objects.values("spider", "dataset").distinct().count() == 50
    assert Firing.objects.filter(cause="run_active").count() == 50


def test_s4_a_scheduler_killed_before_its_commit_leaves_the_slot_to_the_next():
    make_due(1, 1)
    assert run_schedulers("die") == [(-9, "")]
    assert not Run.objects.exists()
    wait_until(lambda: fire_due_schedules() or Firing.objects.exists())
    assert Firing.objects.get().run == Run.objects.get()
