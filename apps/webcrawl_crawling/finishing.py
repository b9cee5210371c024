"""Ends a run that was judged."""

from datetime import timedelta

from django.db.models.functions import Now
from django.utils import timezone

from webcrawl.rules.errors import RulesError
from webcrawl.rules.loading import load_rules
from webcrawl.rules.schema import Rules
from webcrawl_monitoring.counting import count_end
from webcrawl_runs import leases
from webcrawl_runs.log import log
from webcrawl_runs.models import Run
from webcrawl_runs.services import overrides_of, same_dataset, start_run

_REST_AFTER_FAILURE = timedelta(minutes=1)


def finish_run(run: Run, rules: Rules) -> None:
    """The caller holds its lock."""
    run.finished_at = timezone.now()
    count_end(run)
    if run.waiting:
        leases.sweep(run)
    run.save()
    if run.stopped_by:
        log(run.pk, "info", f"Stopped by runtime.{run.stopped_by}.")
    line = f"Ended as {run.state}, with {run.item_count:,} items. {run.reason}".strip()
    log(run.pk, "info" if run.state == Run.State.SUCCEEDED else "warning", line)
    if run.is_canary:
        from webcrawl_versions.canary import conclude  # Spares other runs its imports.

        conclude(run)
    elif rules.source.queue and not run.foreground:
        _start_next(run)


def after_run(run: Run, rules: Rules) -> None:
    if rules.runtime.keep_runs and not run.is_canary:
        _prune_runs(run, rules.runtime.keep_runs)


def _start_next(run: Run) -> None:
    """For a queue that is never idle. It takes the newest rules, if they still ask for that."""
    version = run.spider.latest_version()
    queue = load_rules(version.text).rules.source.queue
    if not queue or queue.idle_timeout is not None or same_dataset(run).filter(state__in=Run.ACTIVE).exists():
        return
    try:
        following = start_run(version, overrides_of(run), run.started_by)
    except RulesError as error:
        log(run.pk, "error", f"The next run could not start. {error}")
    else:
        log(run.pk, "info", f"Run {following.pk} goes on with the queue.")
        if run.state == Run.State.FAILED:
            Run.objects.filter(pk=following.pk).update(next_wake_at=Now() + _REST_AFTER_FAILURE)


def _prune_runs(run: Run, keep: int) -> None:
    """`keep_runs`. The last accepted run stays whatever its age, so that bad runs cannot push out the good data."""
    older = same_dataset(run).exclude(state__in=Run.ACTIVE).filter(pk__lt=run.pk).order_by("-pk")
    last_good = None if run.state in Run.ACCEPTED else older.filter(state__in=Run.ACCEPTED).first()
    if surplus := [old for old in older[keep - 1 :] if old != last_good]:
        from webcrawl_crawling.deleting import delete_runs

        delete_runs(run.spider, surplus)
