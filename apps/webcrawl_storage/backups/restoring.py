"""Loads a backup in one transaction, after all that can be checked has been."""

import os
import re
import time
from typing import IO

from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction

from webcrawl import __version__, boot, config, keys
from webcrawl.db.encryption import current_keys, mark_of
from webcrawl.errors import Conflict
from webcrawl_runs.models import Page, Run
from webcrawl_storage.backups import archive
from webcrawl_storage.backups.tables import all_tables, kept_tables
from webcrawl_storage.reencrypting import reencrypt

_LEAVING_SECONDS = 2
_IN_USE = "webcrawl is running on this database. Stop every server, worker, scheduler and crawl, then restore."


def restore_backup(file: IO[bytes], *, replace: bool = False, without_key: bool = False) -> archive.Header:
    """Raises Conflict, and then nothing has changed."""
    header = archive.verify(file)
    _check_version(header)
    known = [*current_keys(), *keys.retired(settings.SECRET_KEY)]
    if not without_key and header.key_mark not in map(mark_of, known):
        raise _other_key()
    if not boot.hold_database(alone=True):
        raise Conflict(_IN_USE)
    try:
        boot.connect()
        _refuse_if_used_elsewhere()
        boot.migrate()
        with connection.constraint_checks_disabled(), transaction.atomic():
            if not replace and any(table.model._base_manager.exists() for table in kept_tables().values()):
                raise Conflict("This database already holds data. To erase that and restore, add --replace.")
            _load(file, header)
            _take_back_leases()
            reencrypt(known)
            connection.check_constraints()
    finally:
        boot.hold_database()
    return header


def _check_version(header: archive.Header) -> None:
    shipped = boot.shipped_migrations()
    if header.migrations - shipped or _numbers(header.version) > _numbers(__version__):
        raise Conflict(f"{archive.NEWER} The backup's version is {header.version}, and this is {__version__}.")
    if header.migrations != shipped or header.columns != {name: one.columns for name, one in kept_tables().items()}:
        raise Conflict(
            f"This backup's tables are those of webcrawl {header.version}, and differ from this one's. "
            "Restore it with the webcrawl that made it, then upgrade."
        )


def _numbers(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)[:3]))


def _other_key() -> Conflict:
    remedy = (
        "Set WEBCRAWL_SECRET_KEY to the old install's: its own WEBCRAWL_SECRET_KEY, or else the text of the file "
        "secret-key in its data folder."
        if os.environ.get("WEBCRAWL_SECRET_KEY")
        else f"Copy the file secret-key from the old install's data folder over {settings.HOME / 'secret-key'}, "
        "or, if that install had WEBCRAWL_SECRET_KEY set, set it to the same here."
    )
    return Conflict(
        f"This backup was made with another secret key, so its secrets could not be read here. {remedy} "
        f"If it is this install's own key from before a rotation, name it in {keys.FALLBACKS} instead. "
        "Then repeat the command. If the key is lost, add --without-key, and enter each secret, proxy login and "
        "destination again afterwards."
    )


def _refuse_if_used_elsewhere() -> None:
    if is_used_elsewhere():
        raise Conflict(_IN_USE)


def is_used_elsewhere() -> bool:
    """By another machine. Postgres goes on listing a process that has just ended for a moment."""
    deadline = time.monotonic() + _LEAVING_SECONDS
    while connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT 1 FROM pg_stat_activity "
                "WHERE datname = current_database() AND application_name = %s AND pid <> pg_backend_pid()",
                [config.APPLICATION_NAME],
            )
            if not cursor.fetchone():
                break
        if time.monotonic() > deadline:
            return True
        time.sleep(0.1)
    return False


def _load(file: IO[bytes], header: archive.Header) -> None:
    tables = kept_tables()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0")
        for statement in connection.ops.sql_flush(no_style(), [table.name for table in all_tables()]):
            cursor.execute(statement)
        for name, last_id in header.last_ids.items():
            tables[name].count_on_from(last_id)
        with archive.read_tables(file) as found:
            for name, rows in found:
                tables[name].write(rows)
        if connection.vendor == "postgresql":
            cursor.execute(f"ANALYZE {', '.join(table.quoted for table in tables.values())}")


def _take_back_leases() -> None:
    """The shifts that held them are not in the backup."""
    Page.objects.filter(state=Page.State.LEASED).update(state=Page.State.QUEUED)
    Run.objects.filter(state=Run.State.RUNNING, foreground=True).update(state=Run.State.PAUSED)
    Run.objects.filter(state=Run.State.RUNNING).update(next_wake_at=None)
