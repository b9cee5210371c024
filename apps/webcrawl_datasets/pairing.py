"""Pairs a run's items with a dataset's records. Both are read in the order of their keys, so memory stays flat."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from webcrawl.db.statements import load_statements
from webcrawl.rules.finishing import KEYLESS_BYTES
from webcrawl.rules.values import load_json
from webcrawl_datasets.models import Dataset
from webcrawl_runs.models import Run

SQL = load_statements(__file__)
CHUNK = 20_000
"""Each chunk rewrites most of an index, so small ones are slow. One takes about a third of a second."""


class Found(NamedTuple):
    key: bytes
    position: bytes
    id: int
    digest: bytes
    lost_json: str | None

    @property
    def lost(self) -> list[str]:
        return load_json(self.lost_json) if self.lost_json else []


class Standing(NamedTuple):
    key: bytes
    id: int
    digest: bytes
    is_incomplete: bool


Pair = tuple[Found | None, Standing | None]
_NO_MORE: tuple[bytes, Iterator[Standing]] = b"", iter(())


def found_in(run: Run, after: bytes = b"", chunk: int = 0) -> Iterator[Found]:
    """The first item of each key. Equal records that have no key are numbered, and are all there."""
    key, position, last = after[:KEYLESS_BYTES], b"", b""
    occurrence = 0
    while rows := SQL["items"](run=run.pk, key=key, position=position, limit=chunk or CHUNK):
        for row in rows:
            occurrence, last = (occurrence + 1 if row[0] == last else 0), row[0]
            if len(last) == KEYLESS_BYTES:
                if (numbered := last + occurrence.to_bytes(4)) > after:
                    yield Found(numbered, *row[1:])
            elif not occurrence and last > after:
                yield Found._make(row)
        key, position = rows[-1][:2]


def standing_in(dataset: Dataset) -> Iterator[Standing]:
    key, last_id = b"", 0
    while dataset.generation and (
        rows := SQL["standing"](dataset=dataset.pk, generation=dataset.generation, key=key, id=last_id, limit=CHUNK)
    ):
        yield from map(Standing._make, rows)
        key, last_id = rows[-1][:2]


def pairs(found: Iterator[Found], standing: Iterator[Standing]) -> Iterator[Pair]:
    """After a coarser `key`, records may share one. The one that is like the item comes first, and the others next."""
    groups = groupby(standing, itemgetter(0))
    key, records = next(groups, _NO_MORE)
    for item in found:
        while key and key < item.key:
            yield from ((None, record) for record in records)
            key, records = next(groups, _NO_MORE)
        if key != item.key:
            yield item, None
            continue
        first, *twins = records
        if twins:
            first, *twins = sorted([first, *twins], key=lambda record: record.digest != item.digest)
        yield item, first
        for twin in twins:
            yield None, twin
        key, records = next(groups, _NO_MORE)
    while key:
        yield from ((None, record) for record in records)
        key, records = next(groups, _NO_MORE)


def item_data(run: Run, items: Iterable[Found]) -> dict[int, dict[str, Any]]:
    return {row[0]: load_json(row[1]) for row in SQL["item_data"]([(one.id,) for one in items], spider=run.spider_id)}


def revision_data(records: Iterable[Standing]) -> dict[int, dict[str, Any]]:
    return {row[0]: load_json(row[1]) for row in SQL["revision_data"]([(one.id,) for one in records])}
