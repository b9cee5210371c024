"""Reading a dataset as it stood when its row was loaded, whatever is accepted meanwhile."""

from typing import Any, NamedTuple

from webcrawl.db.statements import load_statements
from webcrawl.rules.loading import load_rules
from webcrawl.rules.params import typed_params
from webcrawl.rules.values import load_json
from webcrawl_datasets.models import Dataset
from webcrawl_runs.services import dataset_name
from webcrawl_spiders.models import Spider

SQL = load_statements(__file__)


class StoredRecord(NamedTuple):
    id: int
    position: bytes
    key: bytes
    json: str
    url: str
    first_seen_at: float
    seen_at: float
    is_incomplete: bool

    @property
    def data(self) -> dict[str, Any]:
        data: dict[str, Any] = load_json(self.json)
        return data


class Change(NamedTuple):
    generation: int
    id: int
    kind: str
    key: bytes
    before_json: str | None
    after_json: str | None
    url: str
    run_id: int

    @property
    def before(self) -> Any:
        return self.before_json and load_json(self.before_json)

    @property
    def after(self) -> Any:
        return self.after_json and load_json(self.after_json)


def dataset_for(spider: Spider, typed: list[tuple[str, str]]) -> Dataset:
    """For the latest rules' params, with these typed over them. Unsaved and empty if no run of them was accepted."""
    loaded = load_rules(spider.latest_version().text)
    params = loaded.params(typed_params(loaded.rules.params, typed))
    name = dataset_name(params)
    return spider.datasets.filter(name=name).first() or Dataset(spider=spider, name=name, params=params)


def list_records(dataset: Dataset, *, limit: int) -> list[StoredRecord]:
    rows = SQL["records"](dataset=dataset.pk, generation=dataset.generation, position=b"", id=0, limit=limit)
    return list(map(StoredRecord._make, rows))


def list_changes(
    dataset: Dataset, *, after: tuple[int, int] = (0, 0), until: int | None = None, kind: str = "", limit: int
) -> list[Change]:
    """Oldest first. A generation's entries appear together, so a cursor never passes one that is yet to come."""
    generation = dataset.generation if until is None else min(until, dataset.generation)
    rows = SQL["changes"](dataset=dataset.pk, generation=generation, kind=kind, born=after[0], id=after[1], limit=limit)
    return list(map(Change._make, rows))


def last_seen_at(dataset: Dataset, seen_at: float) -> float:
    """For a present record: a complete run that found it unchanged has not written to its row."""
    return max(seen_at, dataset.complete_at or 0.0)
