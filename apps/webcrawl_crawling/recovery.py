"""Takes runs back from workers that died or froze. Any number of processes may do so at once."""

from contextlib import suppress
from functools import partial

from django.db import Error, connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from webcrawl import config
from webcrawl.db.polling import polled
from webcrawl.engine.frontier import FATAL_CRASHES
from webcrawl_crawling.leaving import pause
from webcrawl_crawling.presence import dead_workers
from webcrawl_hosts.ledger import drop_claims
from webcrawl_runs import leases
from webcrawl_runs.log import log
from webcrawl_runs.models import Page, Run, Shift, Worker
from webcrawl_runs.waking import wake_for


def recover() -> None:
    _end_stalled_transactions()
    for worker in dead_workers():
        _free(Shift.objects.filter(worker=worker))
        Worker.objects.filter(pk=worker).delete()
    if _expired_ids():
        _free(_expired())
    for run_id in _unswept_ids():
        sweep_run(run_id)


def _expired() -> QuerySet[Shift]:
    return Shift.objects.filter(expires_at__lt=Now())


@polled
def _expired_ids() -> QuerySet[Shift, int]:
    return _expired().values_list("pk", flat=True)


@polled
def _unswept_ids() -> QuerySet[Run, int]:
    return Run.objects.filter(unswept__in=[True]).values_list("pk", flat=True)  # `= true` uses the index.


@transaction.atomic
def sweep_run(run_id: int) -> None:
    if run := Run.objects.select_for_update(skip_locked=True).filter(pk=run_id, unswept=True).first():
        leases.sweep(run)


def blame_for_hang(page_id: int) -> None:
    """Its run pauses, since the next page may do the same. If this fails, the page is found out as after any crash."""
    with suppress(Error), transaction.atomic():
        if (page := Page.objects.filter(pk=page_id).first()) and (run := leases.lock_run(page.run_id)).state in Run.DUE:
            Page.objects.filter(pk=page_id).update(crashes=FATAL_CRASHES)
            remedy = "Simplify the paths and patterns and start a new run, or resume this one to go on past that page."
            holders = [shift.holder.name for shift in run.shifts.all()]
            pause(run, f"Reading {page.url[:200]} hung its worker, which had to be restarted. {remedy}")
            for holder in holders:
                transaction.on_commit(partial(drop_claims, holder))


def _free(lost: QuerySet[Shift]) -> None:
    for shift_id, run_id in list(lost.values_list("pk", "run_id")):
        with transaction.atomic():
            run = Run.objects.select_for_update().filter(pk=run_id).first()
            if run is None or (shift := lost.filter(pk=shift_id).first()) is None:
                continue
            leases.end_shift(shift, crashed=True)
            state = Run.State.PAUSED if run.foreground else run.state
            Run.objects.filter(pk=run_id).update(state=state, next_wake_at=None)
            log(run_id, "warning", "A worker was lost. The pages that it had under way will be fetched again.")
            wake_for(run)
        drop_claims(shift.holder.name)


def _end_stalled_transactions() -> None:
    """Postgres times out a client that froze between statements, but waits for ever on one that froze within one."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND usename = current_user AND application_name = %s "
                "AND backend_xid IS NOT NULL AND wait_event IN ('ClientRead', 'ClientWrite') "
                "AND state_change < now() - make_interval(secs => %s)",
                [config.APPLICATION_NAME, config.STALL_SECONDS],
            )
