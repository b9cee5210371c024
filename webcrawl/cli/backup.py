"""`webcrawl backup` and `webcrawl restore`."""

import os
import signal
import sys
from pathlib import Path

from django.conf import settings
from django.db import connection

from webcrawl import boot
from webcrawl.cli.failures import UsageError, say
from webcrawl.cli.output import check_writable


def run_backup(file: Path) -> None:
    check_writable(file)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that the draft is removed.
    boot.set_up()
    boot.migrate()
    from webcrawl_accounts.models import User
    from webcrawl_spiders.models import Spider
    from webcrawl_storage.backups.saving import save_backup

    if not (Spider.objects.exists() or User.objects.exists()):  # Or a slip would replace a good backup with none.
        raise UsageError(f"There is nothing to back up in {_place()}. Check WEBCRAWL_HOME and WEBCRAWL_DATABASE_URL.")
    save_backup(file)
    key = "WEBCRAWL_SECRET_KEY" if os.environ.get("WEBCRAWL_SECRET_KEY") else settings.HOME / "secret-key"
    say(f"Backed up {_place()} to {file} ({file.stat().st_size / 2**20:,.1f} MB).")
    say(f"A restore also needs the secret key, which is not in that file. Keep a copy of {key} in another place.")


def run_restore(file: Path, *, replace: bool, without_key: bool) -> None:
    if not file.is_file():
        raise UsageError(f"{file} is not a file. Name one that `webcrawl backup` wrote.")
    boot.set_up()
    from webcrawl_runs.models import Run
    from webcrawl_storage.backups.restoring import restore_backup

    with file.open("rb") as stream:
        header = restore_backup(stream, replace=replace, without_key=without_key)
    say(f"Restored the backup of {header.made_at:%Y-%m-%d %H:%M} UTC to {_place()}.")
    if due := Run.objects.filter(state__in=Run.DUE, foreground=False).count():
        say(f"Runs that were under way, and go on when the server starts: {due:,}.")


def _place() -> str:
    name = connection.settings_dict["NAME"]
    return str(name) if connection.vendor == "sqlite" else f"the Postgres database {name}"
