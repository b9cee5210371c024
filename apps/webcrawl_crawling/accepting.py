"""An accepted run's way into its dataset. The run's state and the new generation become visible together."""

import time
from collections.abc import Callable
from itertools import chain
from typing import Any

from django.db import transaction

from webcrawl.errors import Conflict
from webcrawl.rules.checks import Figures
from webcrawl.rules.finishing import filtered_fields, key_fields
from webcrawl.rules.increments import newest
from webcrawl.rules.loading import load_rules
from webcrawl.rules.schema import Rules
from webcrawl_crawling.judging import figures_of
from webcrawl_datasets.baselines import next_baseline
from webcrawl_datasets.models import Dataset
from webcrawl_datasets.updating import Generation
from webcrawl_deliveries.outbox import enqueue_deliveries
from webcrawl_items.files import keep_files
from webcrawl_items.listing import item_chunks
from webcrawl_runs import leases
from webcrawl_runs.log import log
from webcrawl_runs.models import Run
from webcrawl_runs.services import refuse_if_superseded


def write_generation(run: Run, rules: Rules, figures: Figures, *, must_stop: Callable[[], bool] = bool) -> Generation:
    generation = Generation(run, key_fields(rules), is_complete=run.complete, must_stop=must_stop)
    generation.write(filtered_by=filtered_fields(rules))
    keep_files(run)
    generation.progress = _progress(run, rules, generation.dataset)
    generation.progress["baseline"] = next_baseline(generation.dataset, run, figures)
    if run.pages_from:  # Reading old pages again makes the data no fresher.
        fetched_at = Run.objects.filter(pk=run.pages_from).values_list("finished_at", flat=True).first()
        generation.progress["updated_at"] = (
            fetched_at.timestamp() if fetched_at else generation.dataset.updated_at or generation.at
        )
    return generation


def _progress(run: Run, rules: Rules, dataset: Dataset) -> dict[str, Any]:
    """`{since}` moves only if the run missed nothing that a later one would then pass over."""
    field = rules.incremental.field if rules.incremental else None
    has_gaps = bool(run.failed or run.stopped_by or run.report.lost_records)
    since = dataset.since if field == dataset.since_field else None
    if field and not has_gaps:
        values = (item.data.get(field) for chunk in item_chunks(run) for item in chunk)
        since = newest(chain([since], values), now=time.time())
    return {"since": since, "since_field": field, "has_gaps": has_gaps}


def publish(generation: Generation, rules: Rules) -> None:
    """The caller holds the run's lock."""
    update = generation.publish()
    enqueue_deliveries(generation.run, rules, update)
    counts = f"{update.added:,} added, {update.changed:,} changed, {update.removed:,} removed"
    log(update.run_id, "info", f"The dataset is updated: {counts}.")


def accept_run(run_id: int, by: str) -> Run:
    run = _acceptable(Run.objects.get(pk=run_id))
    rules = load_rules(run.version.text).rules
    generation = write_generation(run, rules, figures_of(run, rules))
    with transaction.atomic():
        if (run := _acceptable(leases.lock_run(run_id))).finished_at != generation.run.finished_at:
            raise Conflict(f"Run {run.pk} was retried meanwhile. Look at it again.")
        publish(generation, rules)
        run.state = Run.State.PARTIAL if run.failed else Run.State.SUCCEEDED
        run.reason = f"Accepted by {by}, although: {run.reason}"
        run.save()
        log(run.pk, "info", f"Accepted by {by}.")
    return run


@transaction.atomic
def discard_run(run_id: int, by: str) -> Run:
    if (run := leases.lock_run(run_id)).state != Run.State.HELD:
        raise Conflict(f"Run {run.pk} is {run.state}. Only a held run can be discarded.")
    run.state, run.complete, run.reason = Run.State.CANCELLED, False, f"Discarded by {by}. {run.reason}"
    run.save()
    log(run.pk, "info", f"Discarded by {by}.")
    return run


def _acceptable(run: Run) -> Run:
    if run.state != Run.State.HELD:
        raise Conflict(f"Run {run.pk} is {run.state}. Only a held run needs accepting.")
    if run.is_canary:
        raise Conflict(f"Run {run.pk} only tried a version on a sample, so it has no data to accept.")
    refuse_if_superseded(run, "accepted")
    return run
