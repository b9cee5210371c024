"""Reopens an ended run for its failed pages."""

import time

from django.db import transaction
from django.db.models import Count, Q

from webcrawl.engine.journal import COOKIES
from webcrawl.errors import Conflict
from webcrawl.rules.errors import DISALLOWED
from webcrawl.rules.paging import UNREADABLE
from webcrawl_items.storing import ItemWriter
from webcrawl_runs import leases, services
from webcrawl_runs.log import log
from webcrawl_runs.models import Mark, Memory, Page, Run
from webcrawl_runs.waking import wake_for


@transaction.atomic
def retry_run(run_id: int, by: str, *, foreground: bool = False) -> Run:
    run = leases.lock_run(run_id)
    if run.is_canary or run.is_offline:
        kind = "is a canary" if run.is_canary else "reads only stored pages"
        raise Conflict(f"Run {run.pk} {kind}, so it cannot be retried. Start a new run.")
    if not run.can_retry:
        raise Conflict(
            f"Run {run.pk} is {run.state}, so it cannot be retried."
            if run.failed
            else f"Run {run.pk} has no failed pages."
        )
    if run.stopped_by:
        raise Conflict(f"Run {run.pk} has used up its runtime.{run.stopped_by}, so it cannot go on. Start a new run.")
    services.refuse_if_foreground(run, foreground, "Repeat that command with --retry.")
    services.refuse_if_superseded(run, "retried")
    log(run.pk, "info", f"{by} asked to retry {run.failed:,} failed pages.")
    _forget_incomplete_work(run)
    # A row whose page robots.txt disallowed was incomplete too, so its page must bring it back.
    again = run.pages.filter(Q(state=Page.State.FAILED) | Q(state=Page.State.SKIPPED, cause=DISALLOWED))
    attempts = 1 if run.replays else 0  # Only a replay's first attempt repeats the stored failure.
    again.update(
        state=Page.State.QUEUED, due_at=time.time(), attempts=attempts, crashes=0, cause="", reason="", body_digest=None
    )
    Memory.objects.filter(run=run).exclude(key__startswith=COOKIES).delete()
    by_state = dict(run.pages.values_list("state").annotate(Count("id")))
    run.discovered, run.done = sum(by_state.values()), by_state.get(Page.State.DONE, 0)
    run.failed, run.skipped = 0, by_state.get(Page.State.SKIPPED, 0)
    run.state, run.reason, run.finished_at, run.complete = Run.State.QUEUED, "", None, False
    run.output_pending = run.foreground
    run.save()
    wake_for(run)
    return run


def _forget_incomplete_work(run: Run) -> None:
    """What went on without a failed page is made again, with it."""
    report = run.report
    writer = ItemWriter(run.pk, run.spider_id, report, run.item_count)
    writer.remove(run.items.filter(lost_fields__isnull=False))
    run.pages.filter(incomplete=True).delete()
    Mark.objects.filter(run=run, incomplete=True).delete()
    report.lost_records, report.fatal, report.blocked = False, "", 0
    report.paging_ends = {end: count for end, count in report.paging_ends.items() if not end.startswith(UNREADABLE)}
    run.item_count, run.report_data = writer.count, report.as_json()
