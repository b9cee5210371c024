"""Datasets that their schedules should have updated by now."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

from django.db.models import Max, OuterRef, Subquery
from django.utils import timezone

from webcrawl_datasets.models import Dataset
from webcrawl_monitoring.troubles.base import Kind, Severity, Trouble
from webcrawl_monitoring.troubles.runs import dataset_label, server_runs
from webcrawl_runs.models import Run
from webcrawl_schedules.models import Firing, Schedule
from webcrawl_schedules.timing import Timing

LEAST_GRACE = timedelta(minutes=15)
MOST_GRACE = timedelta(hours=6)


def fresh_until(timing: Timing, since: datetime, *, run_takes: timedelta) -> datetime:
    """The next slot, one more period within the bounds of grace, and twice the time that a run takes."""
    due_at, following_at = islice(timing.slots_after(since), 2)
    return due_at + max(LEAST_GRACE, min(following_at - due_at, MOST_GRACE)) + 2 * run_takes


def stale_data() -> Iterator[Trouble]:
    now = timezone.now()
    behind = list(_behind(now))
    pauses = Firing.objects.filter(cause=Firing.Cause.PAUSED, schedule__in=[schedule.pk for schedule, _ in behind])
    resumed_at = dict(pauses.values_list("schedule").annotate(Max("recorded_at")))
    accepted = Run.objects.filter(pk__in=[dataset.run_id for _, dataset in behind if dataset])
    took = {
        pk: end - start for pk, start, end in accepted.values_list("pk", "started_at", "finished_at") if start and end
    }
    running_since = dict(server_runs().filter(state=Run.State.RUNNING).values_list("spider", "created_at"))
    for schedule, dataset in behind:
        since = max(_since(schedule, dataset), resumed_at.get(schedule.pk, schedule.created_at))
        timing = Timing(schedule.cron, schedule.every_seconds, schedule.timezone)
        try:
            deadline = fresh_until(timing, since, run_takes=took.get(dataset and dataset.run_id, timedelta()))
        except ZoneInfoNotFoundError:  # The scheduler pauses it, and says why.
            continue
        # Nothing tells how long a first run should take.
        is_first_run = not dataset and running_since.get(schedule.spider, now) < deadline
        if deadline < now and not is_first_run:
            yield _trouble(schedule, dataset)


def _behind(now: datetime) -> Iterator[tuple[Any, Any]]:
    """The schedules that have had a slot since their dataset's last update, each with that dataset."""
    firings = Firing.objects.filter(schedule=OuterRef("pk")).order_by("-slot_at")
    schedules = Schedule.objects.filter(paused=False).annotate(
        slot_at=Subquery(firings.values("slot_at")[:1]),
        dataset=Subquery(firings.filter(run__dataset__isnull=False).values("run__dataset")[:1]),
    )
    datasets = defaultdict(list)
    scheduled = Dataset.objects.filter(generation__gt=0, spider__in=Schedule.objects.values("spider"))
    for one in scheduled.order_by("-updated_at").values_list(
        "spider", "name", "params", "run_id", "updated_at", named=True
    ):
        datasets[one.spider].append(one)
    columns = ("pk", "spider", "spider__name", "params", "cron", "every_seconds", "timezone", "created_at", "next_at")
    for schedule in schedules.order_by("pk").values_list(*columns, "slot_at", "dataset", named=True):
        dataset = next((one for one in datasets[schedule.spider] if _feeds(schedule, one)), None)
        if schedule.next_at < now or (schedule.slot_at and schedule.slot_at > _since(schedule, dataset)):
            yield schedule, dataset


def _feeds(schedule: Any, dataset: Any) -> bool:
    """By its last run if there is one. To work out the params' defaults would mean reading every spider's rules."""
    return bool(
        dataset.name == schedule.dataset if schedule.dataset else dataset.params | schedule.params == dataset.params
    )


def _since(schedule: Any, dataset: Any) -> datetime:
    created_at: datetime = schedule.created_at
    return max(created_at, datetime.fromtimestamp(dataset.updated_at, UTC)) if dataset else created_at


def _trouble(schedule: Any, dataset: Any) -> Trouble:
    text = "It has a schedule, but no run has been accepted yet."
    if dataset:
        at = datetime.fromtimestamp(dataset.updated_at, UTC)
        text = f"It was last updated on {at:%Y-%m-%d at %H:%M} UTC. Its schedule should have brought newer data by now."
    title = f"{dataset_label(schedule.spider__name, schedule.params)}: the data is not fresh"
    path = f"/schedules/{schedule.pk}/"
    return Trouble(
        Kind.STALE_DATA, str(schedule.pk), Severity.WARNING, title, text, "Check the schedule", path, schedule.spider
    )
