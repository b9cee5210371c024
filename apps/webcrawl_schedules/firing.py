"""Starts the runs of due schedules. Any number of schedulers may do so at once, and be killed at any point."""

import logging
import time
from datetime import datetime
from zoneinfo import ZoneInfoNotFoundError

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from webcrawl.errors import Conflict
from webcrawl.rules.errors import RulesError
from webcrawl.rules.loading import load_rules
from webcrawl_runs.log import log
from webcrawl_runs.models import Run
from webcrawl_runs.services import dataset_name, start_run
from webcrawl_schedules import history
from webcrawl_schedules.models import LATE, Firing, Origin, Schedule

logger = logging.getLogger(__name__)

MAX_SECONDS_PER_CALL = 0.5
MAX_SCHEDULES_PER_CALL = 500
# No fault of a schedule's: the slot stays due, and the tick connects afresh.
_DATABASE_TROUBLE = (OperationalError, InterfaceError)


def due_schedules() -> QuerySet[Schedule]:
    return Schedule.objects.filter(paused=False, next_at__lte=Now()).order_by("next_at")


def fire_due_schedules() -> None:
    """The longest due first. What does not fit into one call is left for the next."""
    deadline = time.monotonic() + MAX_SECONDS_PER_CALL
    for schedule_id in list(due_schedules().values_list("pk", flat=True)[:MAX_SCHEDULES_PER_CALL]):
        try:
            _fire(schedule_id)
        except _DATABASE_TROUBLE:
            raise
        except Exception:
            logger.exception("Schedule %s could not be fired.", schedule_id)
        if time.monotonic() > deadline:
            return


@transaction.atomic
def _fire(schedule_id: int) -> None:
    # The spider's lock keeps two of its schedules from both finding a dataset idle. Waiting for no lock, this
    # cannot deadlock with whoever edits or deletes either; a schedule that is passed over is still due next time.
    due = due_schedules().select_related("spider").annotate(now=Now())
    locked = due.select_for_update(skip_locked=True, no_key=True, of=["self", "spider"])
    if not (schedule := locked.filter(pk=schedule_id).first()):
        return
    now = schedule.now
    try:
        backlog = schedule.timing.backlog(schedule.next_at, now=now)
    except ZoneInfoNotFoundError:
        _pause_for_zone(schedule, now)
        return
    if backlog.count != 1:
        why = "while no scheduler was running" if now - schedule.next_at > LATE else "while the scheduler was behind"
        history.record_passed(schedule, backlog.count and backlog.count - 1, Firing.Cause.DOWN, why, now=now)
    if not history.has_slot(schedule, backlog.last_at):
        firing = _attempt(schedule)
        firing.slot_at, firing.recorded_at = backlog.last_at, now
        if firing.run_id and now - backlog.last_at > LATE:
            firing.reason = "Started late, to catch up."
        history.record(schedule, firing)
    schedule.next_at = schedule.timing.next_after(backlog.last_at)
    schedule.save(update_fields=["next_at"])


def _attempt(schedule: Schedule) -> Firing:
    try:
        return _start(schedule)
    except (RulesError, Conflict) as error:
        return Firing(cause=Firing.Cause.RULES, reason=f"The run could not start. {error}")
    except _DATABASE_TROUBLE:
        raise
    except Exception:
        logger.exception("Schedule %s could not start a run.", schedule.pk)
        return Firing(cause=Firing.Cause.FAULT, reason="The fault is webcrawl's. The scheduler's log has the details.")


@transaction.atomic
def _start(schedule: Schedule) -> Firing:
    version = schedule.spider.latest_version()
    dataset = dataset_name(load_rules(version.text).params(schedule.params))
    if active := schedule.spider.runs.filter(dataset=dataset, state__in=Run.ACTIVE).order_by("pk").first():
        remedy = " Resume or cancel it." if active.state == Run.State.PAUSED else ""
        return Firing(cause=Firing.Cause.ACTIVE, reason=f"Run {active.pk} was still {active.state}.{remedy}")
    run = start_run(version, schedule.params, None)
    Origin.objects.create(run=run, schedule=schedule)
    log(run.pk, "info", f"Queued by schedule {schedule.pk}: {schedule.description}.")
    return Firing(run=run)


def _pause_for_zone(schedule: Schedule, now: datetime) -> None:
    reason = f"The time zone {schedule.timezone} no longer exists. Choose another, then resume the schedule."
    if not history.has_slot(schedule, schedule.next_at):
        firing = Firing(slot_at=schedule.next_at, recorded_at=now, cause=Firing.Cause.RULES, reason=reason)
        history.record(schedule, firing)
    schedule.paused = True
    schedule.save(update_fields=["paused"])
