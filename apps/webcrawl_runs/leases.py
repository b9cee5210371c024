"""Taking pages back from shifts. The caller holds the run's lock, which every writer takes first."""

from datetime import timedelta

from django.db.models import F, Q

from webcrawl.engine.frontier import SUSPECT_CRASHES
from webcrawl_runs.models import Page, Run, Shift

LEASE = timedelta(seconds=15)
SWEEP_PAGES = 5000
CANCELLED, LIMIT_REACHED, RUN_FAILED = "Cancelled", "Limit reached", "Run failed"
CUT_OFF = (CANCELLED, LIMIT_REACHED, RUN_FAILED)
"""The causes of pages that a run stopped short of."""


def lock_run(run_id: int) -> Run:
    """Inside a transaction. On SQLite the transaction itself is the lock."""
    return Run.objects.select_for_update().get(pk=run_id)


def end_shift(shift: Shift, *, crashed: bool = False) -> None:
    """From here on the shift's writes are refused, and its pages wait again."""
    leased = Page.objects.filter(run_id=shift.run_id, state=Page.State.LEASED, leased_by=shift.pk)
    if crashed:
        leased.filter(Q(crashes__lt=SUSPECT_CRASHES) | Q(id=shift.trying_page_id)).update(crashes=F("crashes") + 1)
    leased.update(state=Page.State.QUEUED)
    Shift.objects.filter(pk=shift.pk).delete()


def end_all_shifts(run: Run) -> None:
    for shift in run.shifts.all():
        end_shift(shift)


def sweep(run: Run) -> None:
    """Marks some of a stopped run's waiting pages as skipped: few enough that the lock is soon free. Saves the run."""
    if run.state == Run.State.CANCELLED:
        cause, reason = CANCELLED, "The run was cancelled before this page was read."
    elif not run.stopped_by:
        cause, reason = RUN_FAILED, "The run failed before this page was read."
    else:
        cause, reason = LIMIT_REACHED, f"The run reached runtime.{run.stopped_by} before this page was read."
    some = run.pages.filter(state__in=Page.WAITING).values("id")[:SWEEP_PAGES]
    count = Page.objects.filter(id__in=some).update(state=Page.State.SKIPPED, cause=cause, reason=reason, request=None)
    run.skipped += count
    run.unswept = count == SWEEP_PAGES
    run.save()
