"""The ways in which a shift ends: it hands its run back, finishes it, or pauses it."""

import asyncio
import time
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.db.models.functions import Now

from webcrawl.db.thread import DatabaseThread, in_database_thread
from webcrawl.rules.errors import FatalError
from webcrawl.rules.schema import Rules
from webcrawl_crawling import accepting, finishing
from webcrawl_crawling.judging import judge_run
from webcrawl_datasets.updating import Interrupted
from webcrawl_runs import leases
from webcrawl_runs.log import log
from webcrawl_runs.models import Run, Shift

MAX_SLEEP_SECONDS = 24 * 3600
REST_SECONDS = 2.0
"""Before a run is taken again that a shift could not write to, or that had no use for one more shift."""

_in_finishing_thread = DatabaseThread("finishing")  # A large run takes seconds, in which other runs go on committing.


def _lock_if_ours(shift: Shift) -> Run | None:
    run = Run.objects.select_for_update().filter(pk=shift.run_id).first()
    return run if run and Shift.objects.filter(pk=shift.pk).exists() else None


def _leave(shift: Shift) -> Run | None:
    """None if the shift was ended from outside."""
    if run := _lock_if_ours(shift):
        leases.end_shift(shift)
    return run


def _rest(run: Run, seconds: float) -> None:
    Run.objects.filter(pk=run.pk).update(next_wake_at=Now() + timedelta(seconds=seconds))


@in_database_thread
@transaction.atomic
def hand_back(shift: Shift, rules: Rules, wake_at: float) -> Run | None:
    """Gives the run instead, if it has nothing left to fetch. This shift then stays, alone, to finish it."""
    if (run := _lock_if_ours(shift)) is None:
        return None
    if not run.stopped_by and (run.waiting or run.report.is_open or not run.report.is_seeded):
        leases.end_shift(shift)
        _rest(run, REST_SECONDS if run.shifts.exists() else _sleep(run, rules, wake_at - time.time()))
        return None
    for other in run.shifts.exclude(pk=shift.pk):
        leases.end_shift(other)
    run.max_shifts, run.report_data = 1, replace(run.report, held_up_by="").as_json()
    shown = replace(run.report, held_up_by="Every page is read. The items are being checked and compared.")
    Run.objects.filter(pk=run.pk).update(max_shifts=1, report_data=shown.as_json())
    return run


@_in_finishing_thread
def finish(shift: Shift, run: Run, rules: Rules, ending: asyncio.Event) -> None:
    """No lock is held for long. After a crash, the next shift begins it again."""
    figures = judge_run(run, rules)
    try:
        generation = None
        if run.state in Run.ACCEPTED and not run.is_canary:
            generation = accepting.write_generation(run, rules, figures, must_stop=ending.is_set)
        with transaction.atomic():
            if _leave(shift) is None:
                return
            if generation:
                accepting.publish(generation, rules)
            finishing.finish_run(run, rules)
    except Interrupted:
        with transaction.atomic():
            _leave(shift)
        return
    finishing.after_run(run, rules)


def _sleep(run: Run, rules: Rules, seconds: float) -> float:
    """Waiting for a site counts towards max_seconds."""
    report, limit = run.report, rules.runtime.max_seconds
    seconds = max(0.0, min(seconds, MAX_SLEEP_SECONDS, limit - report.active_seconds if limit else seconds))
    report.active_seconds += seconds
    Run.objects.filter(pk=run.pk).update(report_data=report.as_json())
    return seconds


@in_database_thread
@transaction.atomic
def release_shift(shift: Shift) -> None:
    if run := _leave(shift):
        _rest(run, REST_SECONDS)


@in_database_thread
@transaction.atomic
def suspend(shift: Shift, reason: str) -> None:
    """Paused, not failed: nothing is lost, and it does not meet the same error in a loop."""
    if run := _leave(shift):
        pause(run, reason)


def pause(run: Run, reason: str) -> None:
    leases.end_all_shifts(run)
    run.state, run.reason = Run.State.PAUSED, reason
    run.save()
    log(run.pk, "error", f"Paused: {reason}")


@in_database_thread
def end_early(shift: Shift, rules: Rules, error: FatalError) -> None:
    with transaction.atomic():
        if (run := _leave(shift)) is None:
            return
        if error.can_resume and run.done:
            pause(run, f"{error.message} Then resume the run.")
            return
        report = run.report
        report.fatal = error.message
        run.report_data = report.as_json()
        leases.end_all_shifts(run)
        judge_run(run, rules, fatal_cause=error.cause)
        finishing.finish_run(run, rules)
    finishing.after_run(run, rules)
