"""Decides how a run ended."""

from django.utils import timezone

from webcrawl.rules.checks import failed_checks
from webcrawl.rules.schema import Rules
from webcrawl_crawling.deleting import delete_runs
from webcrawl_items.storing import count_repeated_keys
from webcrawl_runs import leases
from webcrawl_runs.log import log
from webcrawl_runs.models import Page, Run
from webcrawl_runs.services import same_dataset


def finish_run(run: Run, rules: Rules) -> None:
    """The caller holds the run's lock."""
    report = run.report
    report.repeated_keys = count_repeated_keys(run.pk)
    run.report_data = report.as_json()
    run.state, run.reason = _verdict(run, rules)
    run.complete = not (report.lost_records or run.stopped_by) and run.state != Run.State.FAILED
    run.finished_at = timezone.now()
    if run.waiting:
        leases.sweep(run)
    run.save()
    if run.stopped_by:
        log(run.pk, "info", f"Stopped by runtime.{run.stopped_by}.")
    line = f"Ended as {run.state}, with {run.item_count:,} items. {run.reason}".strip()
    log(run.pk, "info" if run.state == Run.State.SUCCEEDED else "warning", line)


def _verdict(run: Run, rules: Rules) -> tuple[Run.State, str]:
    report = run.report
    if report.fatal:
        return Run.State.FAILED, report.fatal
    if not run.done:
        first = run.pages.filter(state=Page.State.FAILED).order_by("id").first()
        return Run.State.FAILED, f"No page could be read. {first.reason if first else 'Raise runtime.max_seconds.'}"
    reasons = failed_checks(
        rules.checks,
        items=run.item_count,
        rejected=report.rejected,
        filtered=report.filtered,
        done=run.done,
        failed=run.failed,
        tally=report.tally,
    )
    if reasons:
        return Run.State.HELD, " ".join([*reasons, *(list(report.notes)[:1] if not run.item_count else [])])
    if run.failed:
        return Run.State.PARTIAL, f"{run.failed:,} of {run.done + run.failed:,} pages failed."
    return Run.State.SUCCEEDED, ""


def prune_runs(run: Run, keep: int) -> None:
    """`keep_runs`. The last accepted run stays whatever its age, so that bad runs cannot push out the good data."""
    older = same_dataset(run).exclude(state__in=Run.ACTIVE).filter(pk__lt=run.pk).order_by("-pk")
    last_good = None if run.state in Run.ACCEPTED else older.filter(state__in=Run.ACCEPTED).first()
    delete_runs(run.spider, [old for old in older[keep - 1 :] if old != last_good])
