"""A spider's figures from run to run, and what it has cost."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet, Sum

from webcrawl_monitoring.models import Total
from webcrawl_runs.models import Run
from webcrawl_spiders.models import Spider


@dataclass(frozen=True)
class Cost:
    requests: int
    bytes: int
    browser_seconds: float


@dataclass(frozen=True)
class Point:
    run: int
    state: str
    params: dict[str, Any]
    finished_at: datetime | None
    items: int
    success_rate: float | None
    """The share of its pages that were read, of those that were read or failed."""
    seconds: float
    fill: dict[str, float | None]
    cost: Cost


def ended_runs(spider: Spider, dataset: str, *, before: int) -> QuerySet[Run]:
    """Newest first."""
    runs = spider.runs.filter(pk__lt=before, is_canary=False).exclude(state__in=Run.ACTIVE).order_by("-pk")
    return runs.filter(dataset=dataset) if dataset else runs


def point_of(run: Run) -> Point:
    report, tried = run.report, run.done + run.failed
    return Point(
        run=run.pk,
        state=run.state,
        params=run.params,
        finished_at=run.finished_at,
        items=run.item_count,
        success_rate=run.done / tried if tried else None,
        seconds=round(report.active_seconds, 3),
        fill={
            name: min(1.0, n / run.item_count) if run.item_count else None for name, n in report.tally.filled.items()
        },
        cost=Cost(report.requests, report.bytes, round(report.browser_seconds, 3)),
    )


def total_cost(spider: Spider) -> Cost:
    """Of all its runs: also canaries, those under way, and those that were deleted."""
    totals = Total.objects.filter(spider_id=spider.pk, name__in=["requests", "bytes", "browser_seconds"])
    sums = dict(totals.values_list("name").annotate(Sum("value")))
    return Cost(int(sums.get("requests", 0)), int(sums.get("bytes", 0)), round(sums.get("browser_seconds", 0.0), 3))
