"""The install at a glance, for the home page, the status wall and the API."""

from dataclasses import dataclass

from django.db.models import F, QuerySet, Sum

from webcrawl_datasets.models import Dataset
from webcrawl_runs.models import Run
from webcrawl_runs.nodes import live_workers
from webcrawl_schedules.models import Schedule
from webcrawl_spiders.services import server_spiders

WAITING = F("discovered") - F("done") - F("failed") - F("skipped")


@dataclass(frozen=True)
class Figures:
    spiders: int
    records: int
    running: int
    queued: int
    waiting_pages: int
    pages_per_second: float
    workers: int


def figures() -> Figures:
    due = Run.objects.filter(state__in=Run.DUE, foreground=False)
    worked = due.filter(shifts__isnull=False).distinct().only("report_data")
    return Figures(
        spiders=server_spiders().count(),
        records=Dataset.objects.filter(spider__file="").aggregate(sum=Sum("count", default=0))["sum"],
        running=due.filter(state=Run.State.RUNNING).count(),
        queued=due.filter(state=Run.State.QUEUED).count(),
        waiting_pages=due.aggregate(sum=Sum(WAITING, default=0))["sum"],
        pages_per_second=round(sum(run.report.recent_rate for run in worked), 1),
        workers=live_workers().count(),
    )


def latest_runs(count: int) -> list[Run]:
    """Those that are running come first, however long ago they began."""
    runs = Run.objects.filter(foreground=False).select_related("spider").defer("report_data").order_by("-pk")
    running = list(runs.filter(state=Run.State.RUNNING)[:count])
    return [*running, *(run for run in runs[:count] if run not in running)][:count]


def next_schedules(count: int) -> QuerySet[Schedule]:
    return Schedule.objects.filter(paused=False).select_related("spider").order_by("next_at")[:count]
