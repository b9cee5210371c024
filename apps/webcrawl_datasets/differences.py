"""What changed, field by field: in a dataset's feed, in one record's life, and between any two runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from webcrawl.db.statements import load_statements
from webcrawl.rules.finishing import page_identity
from webcrawl.rules.values import content_digest, digest, load_json
from webcrawl_datasets import pairing, reading
from webcrawl_datasets.models import Dataset, Update
from webcrawl_datasets.pairing import Found
from webcrawl_items.models import Item
from webcrawl_runs.models import Run

SQL = load_statements(__file__)
KINDS = ("added", "changed", "removed")
CHUNK = 1000
MAX_HISTORY = 200


@dataclass
class Difference:
    kind: str
    key: bytes
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    url: str
    cursor: str = ""
    run_id: int | None = None
    at: float | None = None

    @property
    def data(self) -> dict[str, Any]:
        return self.after or self.before or {}

    @cached_property
    def fields(self) -> list[str]:
        """Those whose values differ. A missing field is a null one."""
        before, after = self.before or {}, self.after or {}
        return [name for name in after | before if content_digest(before.get(name)) != content_digest(after.get(name))]

    def is_wanted(self, kind: str, field: str) -> bool:
        return kind in ("", self.kind) and (not field or field in self.fields)


def _loaded(text: str | None) -> Any:
    return text and load_json(text)


def feed(
    dataset: Dataset, *, after: tuple[int, int], until: int, kind: str = "", field: str = ""
) -> Iterator[Difference]:
    """Oldest first, up to the generation `until`."""
    updates = Update.objects.filter(dataset_id=dataset.pk or 0, generation__range=(after[0], until))
    times = dict(updates.values_list("generation", "at"))
    while changes := reading.list_changes(dataset, after=after, until=until, kind=kind, limit=CHUNK):
        for change in changes:
            after, at = (change.generation, change.id), times[change.generation]
            cursor = f"{change.generation}-{change.id}"
            one = Difference(
                change.kind, change.key, change.before, change.after, change.url, cursor, change.run_id, at
            )
            if one.is_wanted(kind, field):
                yield one


def history(dataset: Dataset, key: bytes) -> list[Difference]:
    """Newest first."""
    rows = SQL["history"](dataset=dataset.pk, key=key, generation=dataset.generation, limit=MAX_HISTORY)
    return [
        Difference(kind, key, _loaded(before), _loaded(after), url, run_id=run_id, at=at)
        for kind, before, after, url, run_id, at in rows
    ]


def between(earlier: Run, later: Run, *, after: bytes = b"") -> Iterator[Difference]:
    """By key. A field whose page failed in either run is no difference."""
    unlike = _unlike(pairing.found_in(earlier, after, CHUNK * 5), pairing.found_in(later, after, CHUNK * 5))
    while chunk := list(islice(unlike, CHUNK)):
        old_data = pairing.item_data(earlier, (old for old, _ in chunk if old))
        new_data = pairing.item_data(later, (new for _, new in chunk if new))
        urls = dict(Item.objects.filter(pk__in=[*old_data, *new_data]).values_list("pk", "url"))
        for old, new in chunk:
            item = new or old
            assert item is not None
            before, now = old_data.get(old.id) if old else None, new_data.get(new.id) if new else None
            kind = "changed" if old and new else "added" if new else "removed"
            one = Difference(kind, item.key, before, now, urls.get(item.id, ""), item.key.hex())
            if old and new:
                one.fields = [name for name in one.fields if name not in (*old.lost, *new.lost)]
            if one.fields or kind != "changed":
                yield one


def _unlike(olds: Iterator[Found], news: Iterator[Found]) -> Iterator[tuple[Found | None, Found | None]]:
    old, new = next(olds, None), next(news, None)
    while old or new:
        key = min(one.key for one in (old, new) if one)
        pair = (old if old and old.key == key else None, new if new and new.key == key else None)
        if not (pair[0] and pair[1] and pair[0].digest == pair[1].digest):
            yield pair
        old, new = next(olds, None) if pair[0] else old, next(news, None) if pair[1] else new


def key_shown(dataset: Dataset, one: Difference) -> Any:
    """The key's fields, or the page's address, or else the record's id."""
    fields = {name: one.data.get(name) for name in dataset.key or ()}
    if fields.keys() <= one.data.keys() and any(value is not None for value in fields.values()):
        return fields
    return one.url if one.key == digest(page_identity(one.url)) else one.key.hex()


def dataset_of_run(run: Run) -> Dataset:
    """Unsaved and empty if no run of its params was accepted."""
    found = run.spider.datasets.filter(name=run.dataset).first()
    return found or Dataset(spider=run.spider, name=run.dataset, params=run.params)
