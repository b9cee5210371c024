"""Starts Django, and brings the database up to date."""

import fcntl
import os
import sqlite3
from contextlib import suppress
from functools import cache
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from filelock import FileLock

from webcrawl.config import ConfigError

_is_held = False


def set_up() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "webcrawl.settings"
    django.setup()


def connect() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        reason = str(error).strip().splitlines()[0]
        raise ConfigError(f"The database cannot be opened: {reason}. Check WEBCRAWL_DATABASE_URL.") from error


def hold_database(*, alone: bool = False) -> bool:
    """Until this process ends. A restore must be alone, and an idle server may have no connection to show for it."""
    global _is_held
    try:
        fcntl.flock(_in_use_file(), (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        _is_held = False
    else:
        _is_held = True
    return _is_held


@cache
def _in_use_file() -> int:
    beside = Path(connection.settings_dict["NAME"]).parent
    folder = beside if connection.vendor == "sqlite" and beside.is_dir() else settings.HOME
    return os.open(folder / "in-use.lock", os.O_RDWR | os.O_CREAT, 0o600)


def migrate() -> int:
    """Returns how many migrations were applied."""
    if connection.vendor == "sqlite" and sqlite3.sqlite_version_info < (3, 35):
        raise ConfigError(f"webcrawl needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}.")
    if not _is_held and not hold_database():
        raise ConfigError("A backup is being restored to this database. Try again when that has ended.")
    with FileLock(settings.HOME / "migrate.lock"):
        connect()
        if shipped_migrations() <= applied_migrations():
            return 0
        if connection.vendor == "sqlite" and not connection.introspection.table_names():
            # So that freed space can go back to the disk. The file has a header by now, which VACUUM rewrites.
            connection.connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
        # Django notes a migration only after it has committed it, so a kill between the two would leave tables
        # that no later start gets past. SQLite lets its constraint checks be turned off only outside a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic():
            if connection.vendor == "postgresql":  # Other nodes may be starting too, and do not see the file.
                connection.cursor().execute("SELECT pg_advisory_xact_lock(hashtext('webcrawl migrate'))")
                connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            missing = shipped_migrations() - applied_migrations()
            _create_tables() if missing == shipped_migrations() else _apply_migrations()
        return len(missing)


def _create_tables() -> None:
    """For a new database. To replay the migrations gives the same tables, and is slow."""
    from django.db.migrations.recorder import MigrationRecorder

    (recorder := MigrationRecorder(connection)).ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
    if connection.vendor == "postgresql":
        _compress_quickly()
    recorder.migration_qs.bulk_create(
        recorder.Migration(app=app, name=name) for app, name in sorted(shipped_migrations())
    )


def _compress_quickly() -> None:
    """Postgres's own method would take an eighth of its time in a crawl. A server may be built without LZ4."""
    with suppress(DatabaseError), transaction.atomic(), connection.cursor() as cursor:
        for model in apps.get_models():
            for field in model._meta.local_fields:
                if field.db_type(connection) in ("text", "bytea"):
                    cursor.execute(f'ALTER TABLE "{model._meta.db_table}" ALTER "{field.column}" SET COMPRESSION lz4')


def _apply_migrations() -> None:
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())


def shipped_migrations() -> set[tuple[str, str]]:
    """By file name: to load the migrations would add a tenth of a second to every command."""
    return {
        (app.label, file.stem) for app in apps.get_app_configs() for file in Path(app.path).glob("migrations/0*.py")
    }


def applied_migrations() -> set[tuple[str, str]]:
    if "django_migrations" not in connection.introspection.table_names():
        return set()
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())
