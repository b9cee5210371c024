"""Writes a backup from one snapshot, which keeps no writer waiting."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp

from django.conf import settings
from django.db import connection
from django.utils import timezone

from webcrawl import __version__, boot
from webcrawl.db.encryption import mark_of
from webcrawl.disk import writing_to
from webcrawl.errors import Conflict
from webcrawl_storage.backups.archive import SIGNATURE, Header, write_archive
from webcrawl_storage.backups.tables import kept_tables


def save_backup(file: Path) -> None:
    """A reader of `file` sees the old backup or the new, never a part."""
    file = file.resolve()
    _refuse_to_overwrite_other(file)
    handle, draft = mkstemp(prefix=f".{file.name}.", suffix=".part", dir=file.parent)
    try:
        with writing_to(file), os.fdopen(handle, "wb") as stream:
            with _snapshot():
                write_archive(stream, _header(), ((name, table.read()) for name, table in kept_tables().items()))
            stream.flush()
            os.fsync(handle)
        Path(draft).replace(file)
    finally:
        Path(draft).unlink(missing_ok=True)


def _refuse_to_overwrite_other(file: Path) -> None:
    if file.exists() and file.stat().st_size:
        with file.open("rb") as stream:
            if stream.read(len(SIGNATURE)) != SIGNATURE:
                raise Conflict(f"{file} is there already, and is not a backup. Choose another name.")


def _header() -> Header:
    tables = kept_tables()
    return Header(
        version=__version__,
        made_at=timezone.now(),
        key_mark=mark_of(settings.SECRET_KEY),
        migrations=boot.applied_migrations(),
        columns={name: table.columns for name, table in tables.items()},
        last_ids={name: table.last_id() for name, table in tables.items() if table.counted_column},
    )


@contextmanager
def _snapshot() -> Iterator[None]:
    """Not `atomic`, which on SQLite takes the write lock."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")
        else:
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0")
    try:
        yield
    finally:
        connection.close()
