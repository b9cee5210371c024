"""One record through time."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F

from webcrawl.rules.finishing import KEYLESS_BYTES
from webcrawl_datasets import differences
from webcrawl_datasets.browsing.filters import is_number
from webcrawl_datasets.browsing.narrowing import sql
from webcrawl_datasets.browsing.tables import DatasetTable, Row, RunTable, Table
from webcrawl_datasets.differences import Difference
from webcrawl_datasets.models import Dataset, Revision


@dataclass
class Life:
    dataset: Dataset
    history: list[Difference]
    freshest: Row
    """The same values from the latest run that gave them, whose pages are the likeliest to be stored."""
    first_seen_at: float | None = None
    last_seen_at: float | None = None
    is_removed: bool = False

    def plots(self) -> list[dict[str, Any]]:
        """A stepped line in a box of 100 by 30, for each number that has changed."""
        states = [(one.at or 0.0, one.after) for one in reversed(self.history) if one.after]
        plots = []
        for name in states[-1][1] if states else ():
            points = [(at, data[name]) for at, data in states if is_number(data.get(name)) and abs(data[name]) < 1e300]
            if len({value for _, value in points}) < 2:
                continue
            low, high = min(value for _, value in points), max(value for _, value in points)
            start, end = points[0][0], max(points[-1][0], self.last_seen_at or 0.0)
            xs = [(at - start) / (end - start or 1) * 94 for at, _ in points] + [100]
            ys = [28 - (value - low) / (high - low or 1) * 26 for _, value in points]
            line = " ".join(f"{xs[n]:.1f},{y:.1f} {xs[n + 1]:.1f},{y:.1f}" for n, y in enumerate(ys))
            plots.append({"name": name, "line": line, "low": low, "high": high, "last": points[-1][1]})
        return plots


def life_of(table: Table, row: Row) -> Life:
    if isinstance(table, RunTable):
        dataset, freshest = differences.dataset_of_run(table.run), row
    else:
        assert isinstance(table, DatasetTable)
        dataset, freshest = table.dataset, _freshest(table.dataset, row)
    key = row.key + bytes(4) if row.key and len(row.key) == KEYLESS_BYTES else row.key
    revisions = Revision.objects.filter(dataset_id=dataset.pk or 0, key=key).order_by("-id")
    published = revisions.alias(birth=F("born") + 0).filter(birth__lte=dataset.generation)  # Not by the index on it.
    if not key or not (last := published.first()):
        return Life(dataset, [], freshest)
    is_removed, seen_until = last.data is None, dataset.complete_at
    if is_removed:  # It was not rewritten by the complete runs that still saw it.
        earlier = dataset.spider.runs.filter(dataset=dataset.name, complete=True, pk__lt=last.run_id)
        before = dataset.updates.filter(run_id__in=earlier.values("pk"), generation__lt=last.born)
        seen_until = before.order_by("-generation").values_list("at", flat=True).first()
    history = differences.history(dataset, key)
    return Life(dataset, history, freshest, last.first_seen_at, max(last.seen_at, seen_until or 0.0), is_removed)


def _freshest(dataset: Dataset, row: Row) -> Row:
    if row.key and row.run_id != dataset.run_id and (run := dataset.spider.runs.filter(pk=dataset.run_id or 0).first()):
        same = sql("run_id = {} AND key = {} ORDER BY key, position LIMIT 1", run.pk, row.key[:KEYLESS_BYTES])
        return next((item for item in RunTable(run).rows(same) if item.data == row.data), row)
    return row
