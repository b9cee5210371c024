"""Gives a worker the most urgent run that is due."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Now

from webcrawl.db.polling import polled
from webcrawl_runs.leases import LEASE
from webcrawl_runs.log import log
from webcrawl_runs.models import Run, Shift
from webcrawl_spiders.models import Spider

PAGES_PER_SHIFT = 100
"""A run gets one more shift for each so many waiting pages."""
_CANDIDATES = 8


def due_runs(worker: str = "") -> QuerySet[Run]:
    """Those without a shift come first, then those that are large enough for another, on another worker.

    A dataset has one active run: a queued one waits for those before it, and for any that is running.
    """
    rivals = Run.objects.filter(spider=OuterRef("spider"), dataset=OuterRef("dataset"), state__in=Run.ACTIVE)
    ahead = rivals.filter(Q(pk__lt=OuterRef("pk")) | Q(state=Run.State.RUNNING))
    shifts = Shift.objects.filter(run=OuterRef("pk"))
    count = Coalesce(Subquery(shifts.values("run").annotate(count=Count("pk")).values("count")), 0)
    settled = F("done") + F("failed") + F("skipped")
    return (
        Run.objects.filter(state__in=Run.DUE)
        .alias(shift_count=count)
        .filter(max_shifts__gt=F("shift_count"), discovered__gte=settled + F("shift_count") * PAGES_PER_SHIFT)
        .filter(~Exists(shifts.filter(worker=worker)), Q(next_wake_at=None) | Q(next_wake_at__lte=Now()))
        .filter(Q(state=Run.State.RUNNING) | ~Exists(ahead))
        .order_by("shift_count", "-priority", F("next_wake_at").asc(nulls_first=True), "pk")
    )


@polled
def due_pools() -> QuerySet[Run, str]:
    return due_runs().filter(foreground=False).order_by().values_list("pool", flat=True).distinct()


@polled
def _candidates(worker: str, *pools: str) -> QuerySet[Run, int]:
    return due_runs(worker).filter(foreground=False, pool__in=pools).values_list("pk", flat=True)[:_CANDIDATES]


def claim_next(pools: Sequence[str], worker: str) -> Shift | None:
    return next(filter(None, (claim_run(run_id, worker) for run_id in _candidates(worker, *pools))), None)


def priority_waiting(pools: Sequence[str]) -> int | None:
    """That of the most urgent run that no worker has."""
    unserved = due_runs().filter(foreground=False, pool__in=pools, shifts=None)
    return unserved.values_list("priority", flat=True).first()


@transaction.atomic
def claim_run(run_id: int, worker: str) -> Shift | None:
    """None if the run is not due, or another worker was quicker."""
    list(Spider.objects.select_for_update(no_key=True, of=["self"]).filter(runs=run_id))
    run = Run.objects.select_for_update().filter(pk=run_id).first()
    if run is None or not due_runs(worker).filter(pk=run_id).exists():
        return None
    if run.started_at is None:
        log(run.pk, "info", f"Started, with version {run.version.number} of the rules.")
    Run.objects.filter(pk=run_id).update(
        state=Run.State.RUNNING, next_wake_at=None, started_at=Coalesce("started_at", Now())
    )
    return Shift.objects.create(run=run, worker=worker, leads=not run.shifts.exists(), expires_at=Now() + LEASE)
