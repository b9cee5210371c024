"""What a run is compared with."""

from dataclasses import asdict, replace
from typing import Any

from webcrawl.rules.checks import DROP_FROM_ITEMS, Figures
from webcrawl_datasets.models import Dataset
from webcrawl_runs.models import Run
from webcrawl_runs.services import dataset_name


def _dataset_of(run: Run) -> Dataset | None:
    """By the params, since a canary belongs to no dataset."""
    return Dataset.objects.filter(spider_id=run.spider_id, name=dataset_name(run.params)).first()


def baseline_of(run: Run) -> Figures | None:
    dataset = _dataset_of(run)
    return Figures(**dataset.baseline) if dataset and dataset.baseline else None


def next_baseline(dataset: Dataset, run: Run, figures: Figures) -> dict[str, Any] | None:
    """For when the run is accepted. Some spiders never have a complete run, and their fields can break too."""
    old = Figures(**dataset.baseline) if dataset.baseline else None
    was_held = run.state == Run.State.HELD
    if figures.is_complete or (figures.items and old is None):
        return asdict(figures)
    if old is None or not figures.items:
        return asdict(old) if old else None
    if not old.is_complete:  # After a few records, nothing could be told from luck.
        return asdict(figures if was_held or figures.items >= min(old.items, DROP_FROM_ITEMS) else old)
    if was_held:  # Or else every further increment would be held for what has been accepted.
        shares = {name: (count + figures.incomplete) / figures.items for name, count in figures.filled.items()}
        filled = {name: min(count, int(shares.get(name, 0) * old.items)) for name, count in old.filled.items()}
        old = replace(old, filled=filled, profiles=figures.profiles)
    return asdict(old)


def last_good_run(run: Run) -> Run | None:
    """The baseline's run, which saw the whole site, or else the last accepted one."""
    dataset = _dataset_of(run)
    ids = [dataset.baseline and dataset.baseline["run"], dataset.run_id] if dataset else []
    return Run.objects.filter(pk__in=ids, pk__lt=run.pk).order_by("pk").first()
