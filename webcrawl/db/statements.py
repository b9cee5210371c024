"""Runs the named statements of a .sql file, on either database, with a whole batch of rows in each.

    -- name(column type, ...): what it does

opens a statement. In it, `:name` is a parameter, `:batch` a table of the rows passed in, and
`x :in_batch` tests a value against a batch of one column. Text between `/*pg` and `*/` is for Postgres only.

Look rows up with `:in_batch` or a scalar subquery, not a join. Postgres has no statistics on a new
run, takes it for one row, and would join by reading all of the run for each batch. It would also sort all of
the run for each chunk of it, which `/*by index*/` forbids.
"""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any

from django.db import connections

_HEADER = re.compile(r"^-- (\w+)(?:\((.*?)\))?:", re.MULTILINE)
_PARAMETER = re.compile(r"(?<!:):(\w+)")
_BATCH = ("batch", "in_batch")
_SQLITE_MAX_ROWS = 128

Rows = list[tuple[Any, ...]]

# They change nothing. Without them, sqlite3 searches in vain for an adapter for each such value, at thrice the cost.
sqlite3.register_adapter(bytes, bytes.__bytes__)
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(NoneType, dict[None, None]().get)


class Statement:
    def __init__(self, text: str, columns: str) -> None:
        text = re.sub(r"(?m)^\s*--.*\n", "", text)
        self.columns = [column.split() for column in columns.split(",") if column]
        self.reads_by_index = "/*by index*/" in text
        self.parameters = _PARAMETER.findall(text)
        self.sqlite = _PARAMETER.sub(lambda match: f"{{{match[1]}}}" if match[1] in _BATCH else "?", text)
        if self.columns:  # Or SQLite copies each page that it changes to a file, to be able to undo one statement.
            self.sqlite = re.sub(r"^\s*(INSERT|UPDATE)\b", r"\1 OR FAIL", self.sqlite)
        self._sqlite_texts: dict[int, str] = {}
        arrays = ", ".join(f"%b::{kind}[]" for _, kind in self.columns)
        names = ", ".join(name for name, _ in self.columns)
        forms = {"batch": f"unnest({arrays}) AS batch({names})", "in_batch": f"= ANY({arrays})"}
        text = re.sub(r"/\*pg(.*?)\*/", r"\1", text)
        self.postgres = _PARAMETER.sub(lambda match: forms.get(match[1], "%s"), text)

    def __call__(self, batch: Sequence[tuple[Any, ...]] = (), /, **values: Any) -> Rows:
        """Does nothing for an empty batch. One that is written is all or nothing only inside a transaction."""
        if self.columns and not batch:
            return []
        database = connections["default"]  # Looked up once: each use of the usual proxy costs microseconds.
        if database.connection is None:
            database.ensure_connection()
        raw = database.connection
        with database.wrap_database_errors:
            if database.vendor == "postgresql":
                return self._on_postgres(raw, batch, values)
            return list(chain.from_iterable(self._on_sqlite(raw, part, values) for part in self._parts(batch)))

    def _parts(self, batch: Sequence[tuple[Any, ...]]) -> Iterator[Sequence[tuple[Any, ...]]]:
        """Each has a power of two of rows, so that SQLite meets few texts and compiles each of them once."""
        if not batch:
            yield batch
        at = 0
        while at < len(batch):
            size = min(_SQLITE_MAX_ROWS, 1 << ((len(batch) - at).bit_length() - 1))
            yield batch[at : (at := at + size)]

    def _bind(self, batch_values: list[Any], values: dict[str, Any]) -> list[Any]:
        bound: list[Any] = []
        for name in self.parameters:
            bound += batch_values if name in _BATCH else (values[name],)
        return bound

    def _on_sqlite(self, raw: Any, batch: Sequence[tuple[Any, ...]], values: dict[str, Any]) -> Rows:
        # One statement for many rows: executemany would wait for the interpreter lock after each.
        if (text := self._sqlite_texts.get(len(batch))) is None:
            names = ", ".join(f"column{number} AS {name}" for number, (name, _) in enumerate(self.columns, 1))
            rows = ",".join([f"({','.join('?' * len(self.columns))})"] * len(batch))
            text = self._sqlite_texts[len(batch)] = self.sqlite.format(
                batch=f"(SELECT {names} FROM (VALUES {rows})) AS batch", in_batch=f"IN ({rows})"
            )
        found: Rows = raw.execute(text, self._bind(list(chain.from_iterable(batch)), values)).fetchall()
        return found

    def _on_postgres(self, raw: Any, batch: Sequence[tuple[Any, ...]], values: dict[str, Any]) -> Rows:
        from psycopg import Cursor  # Django's own cursor would spell out every body in hexadecimal.

        from webcrawl.db.arrays import Array, ArrayDumper

        bound = self._bind(list(map(Array, (kind for _, kind in self.columns), zip(*batch, strict=True))), values)
        with Cursor(raw) as cursor:
            cursor.adapters.register_dumper(Array, ArrayDumper)
            with _without_sorting(raw) if self.reads_by_index else nullcontext():
                cursor.execute(self.postgres.encode(), bound, binary=True)
            return cursor.fetchall() if cursor.description else []


@contextmanager
def _without_sorting(raw: Any) -> Iterator[None]:
    """One round trip, and one transaction if none is open."""
    with raw.pipeline():
        raw.execute("SELECT set_config('enable_sort', 'off', true)")
        yield
        raw.execute("SELECT set_config('enable_sort', NULL, true)")


def load_statements(module_file: str) -> dict[str, Statement]:
    """From the .sql file of the same name as the module."""
    _, *parts = _HEADER.split(Path(module_file).with_suffix(".sql").read_text(encoding="utf-8"))
    return {
        name: Statement(text.partition("\n")[2], columns or "")
        for name, columns, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    }
