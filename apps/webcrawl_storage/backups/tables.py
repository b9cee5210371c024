"""The tables of all installed models, read and written as stored: what is encrypted stays so."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from django.apps import apps
from django.db import connection

TRANSIENT = {
    "hosts.HostBudget", "runs.Node", "runs.Pulse", "runs.Shift", "runs.Worker", "sessions.Session",
    "storage.Turn", "storage.Usage", "monitoring.Condition", "api.KeyedCall", "accounts.Attempt",
}  # fmt: skip
Row = Sequence[Any]
_Converters = dict[str, Callable[[Any], Any]]


def _instant_text(at: datetime) -> str:
    return (at if at.tzinfo else at.replace(tzinfo=UTC)).isoformat()


_TO_FILE: _Converters = {"BinaryField": lambda data: b64encode(data).decode(), "DateTimeField": _instant_text}
_FROM_FILE: _Converters = {
    "BinaryField": b64decode,
    "DateTimeField": lambda text: connection.ops.adapt_datetimefield_value(datetime.fromisoformat(text)),
}


class Table:
    def __init__(self, model: Any) -> None:
        self.model, self.name = model, model._meta.db_table
        self.is_transient = model._meta.label in TRANSIENT
        fields = (field for field in model._meta.local_concrete_fields if not field.generated)
        self.fields = sorted(fields, key=lambda field: field.column)
        self.columns = [field.column for field in self.fields]
        self.counted_column = model._meta.auto_field and model._meta.auto_field.column
        self.quoted = connection.ops.quote_name(self.name)
        self.quoted_columns = list(map(connection.ops.quote_name, self.columns))

    def read(self) -> Iterator[Row]:
        """One row in memory at a time."""
        selected = (
            f"CAST({column} AS text)" if field.get_internal_type() == "JSONField" else column
            for field, column in zip(self.fields, self.quoted_columns, strict=True)
        )
        query = f"SELECT {', '.join(selected)} FROM {self.quoted}"
        with connection.wrap_database_errors:
            if connection.vendor == "sqlite":
                yield from self._converted(connection.connection.execute(query), _TO_FILE)
                return
            from psycopg import Cursor

            with Cursor(connection.connection) as cursor, closing(cursor.stream(query, binary=True)) as rows:  # type: ignore[type-var]
                yield from self._converted(rows, _TO_FILE)

    def write(self, rows: Iterable[Row]) -> None:
        rows, target = self._converted(rows, _FROM_FILE), f"{self.quoted} ({', '.join(self.quoted_columns)})"
        with connection.wrap_database_errors:
            if connection.vendor == "sqlite":
                marks = ", ".join("?" * len(self.columns))
                connection.connection.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)
                return
            with connection.connection.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)

    def _converted(self, rows: Iterable[Row], converters: _Converters) -> Iterator[Row]:
        kinds = (field.get_internal_type() for field in self.fields)
        special = [(at, converters[kind]) for at, kind in enumerate(kinds) if kind in converters]
        for row in map(list, rows):
            for at, convert in special:
                if row[at] is not None:
                    row[at] = convert(row[at])
            yield row

    def last_id(self) -> int:
        """The highest ever given. The row may be deleted, and other rows may still name it."""
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [self.name])
                return int(cursor.fetchone()[0] or 0)
            cursor.execute("SELECT pg_get_serial_sequence(%s, %s)", [self.quoted, self.counted_column])
            cursor.execute(f"SELECT last_value - (NOT is_called)::int FROM {cursor.fetchone()[0]}")
            return int(cursor.fetchone()[0])

    def count_on_from(self, last_id: int) -> None:
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [self.name])
                cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [self.name, last_id])
            else:  # Unlike setval, this is undone with its transaction.
                column = connection.ops.quote_name(self.counted_column)
                cursor.execute(f"ALTER TABLE {self.quoted} ALTER {column} RESTART WITH {last_id + 1:d}")


def all_tables() -> list[Table]:
    models = apps.get_models(include_auto_created=True)
    return [Table(model) for model in models if model._meta.managed and not model._meta.proxy]


def kept_tables() -> dict[str, Table]:
    return {table.name: table for table in all_tables() if not table.is_transient}
