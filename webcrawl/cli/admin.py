"""The commands that look after users and the database."""

import getpass
import sys

from django.core.exceptions import ValidationError

from webcrawl import boot
from webcrawl.cli.failures import UsageError, say


def run_migrations() -> None:
    boot.set_up()
    count = boot.migrate()
    say(f"Applied {count} migrations." if count else "The database is up to date.")


def print_token(name: str, role: str | None) -> None:
    boot.set_up()
    boot.migrate()
    from webcrawl_accounts import services

    try:
        print(services.issue_token(services.ensure_user(name, role)))
    except ValidationError as error:
        raise UsageError(" ".join(error.messages)) from error


def ask_password(name: str, role: str | None) -> None:
    boot.set_up()
    boot.migrate()
    from django.contrib.auth.password_validation import validate_password

    from webcrawl_accounts import services

    password = getpass.getpass("New password: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    try:
        validate_password(password)
        user = services.set_password(name, password, role)
    except ValidationError as error:
        raise UsageError(" ".join(error.messages)) from error
    say(f"{user.username} can now sign in, with the role {user.role}.")
