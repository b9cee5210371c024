"""A run's items and a dataset's records, as one kind of thing to browse."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db import connection, transaction

from webcrawl.rules.finishing import KEYLESS_BYTES
from webcrawl.rules.values import load_json
from webcrawl_datasets.browsing.narrowing import Sql, on_postgres, sql
from webcrawl_datasets.models import Dataset
from webcrawl_runs.models import Run

LARGE = 30_000
"""From here, to read all of a spider's contents in turn beats looking up each item's."""


class Row(NamedTuple):
    id: int
    position: bytes
    json: str
    key: bytes | None
    url: str
    run_id: int
    page_id: int | None
    first_seen_at: float
    seen_at: float
    is_incomplete: bool
    lost_json: str | None
    reason: str | None

    @property
    def data(self) -> dict[str, Any]:
        data: dict[str, Any] = load_json(self.json)
        return data

    @property
    def lost_fields(self) -> list[str]:
        return load_json(self.lost_json) if self.lost_json else []


class Table:
    """In its SQL, `one` is a row."""

    name: str
    size: int
    fields: list[str]
    generation = 0
    stored_in: Sql
    data: Sql
    select: Sql
    scope: Sql
    whole: Sql
    """The rows that `size` counts. `scope` may leave some of them out."""

    def id_span(self) -> range:
        """Where its ids lie, among those of other tables. Quickly found, and so it may miss some."""
        raise NotImplementedError

    def narrowed(self, condition: Sql, *, needs_data: bool) -> Sql:
        """FROM and WHERE, for the quickest way through all rows."""
        raise NotImplementedError

    def after(self, position: bytes, row_id: int, limit: int) -> list[Row]:
        raise NotImplementedError

    def with_ids(self, ids: list[int]) -> list[Row]:
        """In the order given, less any that have been deleted. The ids must be this table's."""
        found = {row.id: row for row in self.rows(_among(ids))} if ids else {}
        return [found[row_id] for row_id in ids if row_id in found]

    def ids_among(self, ids: list[int], scope: Sql) -> list[int]:
        # CASE keeps either database from walking the scope's index instead.
        return self._column(Sql("id"), sql("{} AND CASE WHEN {} THEN true END", _among(ids), scope))

    def data_of(self, ids: Sequence[int]) -> list[dict[str, Any]]:
        return [load_json(text) for text in self._column(self.data, _among(ids)) if text]

    def _column(self, column: Sql, where: Sql) -> list[Any]:
        statement = sql("SELECT {} FROM {} one WHERE {}", column, self.stored_in, where)
        with executed(statement, planning=("enable_seqscan", "enable_sort")) as cursor:
            return [row[0] for row in cursor.fetchall()]

    def rows(self, where: Sql) -> list[Row]:
        with executed(sql("{} WHERE {}", self.select, where), planning=("enable_sort",)) as cursor:
            return list(map(Row._make, cursor.fetchall()))


@dataclass
class RunTable(Table):
    run: Run
    rejected: bool = False
    unique: bool = False

    def __post_init__(self) -> None:
        run = self.run
        self.name = f"{run.spider.name}-run-{run.pk}{'-rejects' * self.rejected}"
        self.size = run.report.rejected if self.rejected else run.item_count
        self.stored_in = Sql("items_item")
        self.data = sql(
            "(SELECT data FROM items_content WHERE spider_id = {} AND digest = content_digest)", run.spider_id
        )
        self.select = sql(
            "SELECT id, position, {}, key, url, run_id, page_id, fetched_at, fetched_at, lost_fields IS NOT NULL,"
            " lost_fields, reason FROM items_item one",
            self.data,
        )
        self.scope = self.whole = sql("run_id = {} AND rejected = {}", run.pk, self.rejected)
        if self.unique:
            self.scope = sql(
                "{} AND (one.key IS NULL OR length(one.key) = {} OR position = (SELECT same.position FROM items_item"
                " same WHERE same.run_id = one.run_id AND same.key = one.key ORDER BY same.position LIMIT 1))",
                *(self.scope, KEYLESS_BYTES),
            )

    @cached_property
    def fields(self) -> list[str]:  # type: ignore[override]
        return list(self.run.report.tally.filled) or [name for row in self.after(b"", 0, 1) for name in row.data]

    def id_span(self) -> range:
        """No index has a run's items by id. Keys are digests, so the first by key are from anywhere in the run."""
        by_key = sql("run_id = {} AND key IS NOT NULL ORDER BY key, position LIMIT 1000", self.run.pk)
        ends = [sql("{} ORDER BY position {} LIMIT 1", self.whole, Sql(way)) for way in ("ASC", "DESC")]
        ids = [one for where in (by_key, *ends) for one in self._column(Sql("id"), where)]
        low, high = min(ids, default=0), max(ids, default=0)
        margin = (high - low) // 100
        return range(low - margin, high + margin + 1)

    def after(self, position: bytes, row_id: int, limit: int) -> list[Row]:
        return self.rows(sql("{} AND position > {} ORDER BY position LIMIT {}", self.scope, position, limit))

    def narrowed(self, condition: Sql, *, needs_data: bool) -> Sql:
        spider, is_large = self.run.spider_id, self.size >= LARGE
        if not needs_data and condition.text == "true":
            return sql("items_item one WHERE {}", self.scope)
        if is_large and not needs_data and not on_postgres():
            matching = sql("SELECT digest FROM items_content WHERE +spider_id = {} AND {}", spider, condition)
            return sql("items_item one WHERE {} AND content_digest IN ({})", self.scope, matching)
        own = sql("spider_id = {} AND digest = one.content_digest", spider)
        if on_postgres() and not is_large:
            lookup = sql("LATERAL (SELECT data FROM items_content WHERE {} OFFSET 0) content", own)
            return sql("items_item one, {} WHERE {} AND {}", lookup, self.scope, condition)
        return sql("items_item one CROSS JOIN items_content WHERE {} AND {} AND {}", own, self.scope, condition)


@dataclass
class DatasetTable(Table):
    dataset: Dataset
    generation: int

    def __post_init__(self) -> None:
        self.name, self.size, self.fields = self.dataset.spider.name, self.dataset.count, self.dataset.columns
        self.stored_in, self.data = Sql("datasets_revision"), Sql("data")
        self.select = Sql(
            "SELECT id, position, data, key, url, run_id, page_id, first_seen_at, seen_at, is_incomplete, NULL, NULL"
            " FROM datasets_revision one"
        )
        self.scope = self.whole = sql(
            "dataset_id = {} AND born <= {} AND (died IS NULL OR died > {})",
            *(self.dataset.pk or 0, self.generation, self.generation),
        )

    def id_span(self) -> range:
        end = "dataset_id = {} ORDER BY born {}, id {} LIMIT 1"
        ways = Sql("ASC"), Sql("DESC")
        ids = [one for way in ways for one in self._column(Sql("id"), sql(end, self.dataset.pk or 0, way, way))]
        return range(min(ids, default=0), max(ids, default=0) + 1)

    def after(self, position: bytes, row_id: int, limit: int) -> list[Row]:
        following = sql("(position, id) > ({}, {}) ORDER BY position, id LIMIT {}", position, row_id, limit)
        return self.rows(sql("{} AND {}", self.scope, following))

    def narrowed(self, condition: Sql, *, needs_data: bool) -> Sql:
        as_stored = Sql("" if on_postgres() else "INDEXED BY revision_by_birth")
        return sql("datasets_revision one {} WHERE {} AND {}", as_stored, self.scope, condition)


def _among(ids: Sequence[int]) -> Sql:
    """As one value, which is parsed several times faster than a list in the statement."""
    listed = ",".join(map(str, ids))
    if on_postgres():
        return sql("one.id = ANY({}::bigint[])", f"{{{listed}}}")
    return sql("one.id IN (SELECT value FROM json_each({}))", f"[{listed}]")


@contextmanager
def executed(statement: Sql, *, planning: tuple[str, ...] = ()) -> Iterator[Any]:
    """`planning` names what Postgres must not do. It has no statistics on a new run, and takes it for one row."""
    planning = planning if on_postgres() else ()
    with transaction.atomic() if planning else nullcontext(), connection.cursor() as cursor:
        if planning:
            cursor.execute("; ".join(f"SET LOCAL {name} = off" for name in planning))
        cursor.execute(statement.text, statement.values)
        yield cursor
