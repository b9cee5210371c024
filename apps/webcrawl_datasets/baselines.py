"""What a run is compared with."""

from webcrawl.rules.checks import Figures
from webcrawl_datasets.models import Dataset
from webcrawl_runs.models import Run
from webcrawl_runs.services import dataset_name


def _dataset_of(run: Run) -> Dataset | None:
    """By the params, since a canary belongs to no dataset."""
    return Dataset.objects.filter(spider_id=run.spider_id, name=dataset_name(run.params)).first()


def baseline_of(run: Run) -> Figures | None:
    dataset = _dataset_of(run)
    return Figures(**dataset.baseline) if dataset and dataset.baseline else None


def last_good_run(run: Run) -> Run | None:
    """The baseline's run, which saw the whole site, or else the last accepted one."""
    dataset = _dataset_of(run)
    ids = [dataset.baseline and dataset.baseline["run"], dataset.run_id] if dataset else []
    return Run.objects.filter(pk__in=ids, pk__lt=run.pk).order_by("pk").first()
