"""Tells a full disk from other failures, and keeps a little room for saying so."""

import errno
import shutil
from contextlib import suppress
from pathlib import Path

from django.db import connection

from webcrawl import config

RESERVE_BYTES = 4_000_000
_POSTGRES_DISK_FULL = "53100"


def full_disk(error: BaseException | None) -> str:
    """A sentence that names the disk. Empty for any other error."""
    while error:  # A rollback that fails hides the first error.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return f"The disk that holds {error.filename or config.home()} is full."
        if getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL:
            return "The disk of the Postgres server is full."
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_FULL" or (code.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")) and _free() < 100_000):
            return f"The disk that holds {_database()} is full."
        error = error.__cause__ or error.__context__
    return ""


def keep_reserve() -> None:
    """With no room at all, SQLite could neither pause a run nor let anyone sign in and delete one."""
    with suppress(OSError):
        if connection.vendor == "sqlite" and not _reserve().exists() and _free() > 2 * RESERVE_BYTES:
            _reserve().write_bytes(bytes(RESERVE_BYTES))


def free_reserve() -> None:
    if connection.vendor == "sqlite":
        _reserve().unlink(missing_ok=True)


def _database() -> Path:
    return Path(connection.settings_dict["NAME"])


def _reserve() -> Path:
    return _database().with_suffix(".reserve")


def _free() -> int:
    return shutil.disk_usage(_database().parent).free
