"""Gives a worker the most urgent run that is due."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from webcrawl_crawling.frontier import LEASE
from webcrawl_runs.log import log
from webcrawl_runs.models import Run, Shift
from webcrawl_spiders.models import Spider


def due_runs() -> QuerySet[Run]:
    """A dataset has one active run: a queued one waits for those before it, and for any that is running."""
    rivals = Run.objects.filter(spider=OuterRef("spider"), dataset=OuterRef("dataset"), state__in=Run.ACTIVE)
    ahead = rivals.filter(Q(pk__lt=OuterRef("pk")) | Q(state=Run.State.RUNNING))
    return (
        Run.objects.filter(state__in=Run.DUE, shift=None)
        .filter(Q(next_wake_at=None) | Q(next_wake_at__lte=timezone.now()))
        .filter(Q(state=Run.State.RUNNING) | ~Exists(ahead))
        .order_by("-priority", F("next_wake_at").asc(nulls_first=True), "pk")
    )


def next_due_run() -> int | None:
    if not Run.objects.filter(state__in=Run.DUE).exists():  # An idle worker asks five times a second.
        return None
    return due_runs().filter(foreground=False).values_list("pk", flat=True).first()


@transaction.atomic
def claim_run(run_id: int, worker: str) -> Shift | None:
    """None if the run is not due, or another worker was quicker."""
    list(Spider.objects.select_for_update(no_key=True, of=["self"]).filter(runs=run_id))
    run = Run.objects.select_for_update().filter(pk=run_id).first()
    if run is None or not due_runs().filter(pk=run_id).exists():
        return None
    if run.started_at is None:
        run.started_at = timezone.now()
        log(run.pk, "info", f"Started, with version {run.version.number} of the rules.")
    run.state, run.next_wake_at = Run.State.RUNNING, None
    run.save()
    return Shift.objects.create(run=run, worker=worker, expires_at=Now() + LEASE)
