"""The commands that look after users, secrets and the database."""

import getpass
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError

from webcrawl import boot
from webcrawl.cli.failures import UsageError, say
from webcrawl.errors import Conflict
from webcrawl.web.query import BadInput


@contextmanager
def _as_usage_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise UsageError(" ".join(error.messages)) from error
    except BadInput as error:
        raise UsageError(f"--host: {error}" if error.field == "hosts" else str(error)) from error
    except Conflict as error:
        raise UsageError(str(error)) from error


def run_migrations() -> None:
    boot.set_up()
    count = boot.migrate()
    say(f"Applied {count} migrations." if count else "The database is up to date.")


@_as_usage_errors()
def print_token(user_name: str, role: str | None, name: str, days: int | None, spider: str, read_only: bool) -> None:
    boot.set_up()
    boot.migrate()
    from django.db import transaction

    from webcrawl_accounts import services
    from webcrawl_accounts.audit.recording import record_command

    with transaction.atomic():
        if not (user := services.ensure_user(user_name, role)).is_active:
            raise UsageError(f"{user_name} is deactivated. Activate the user under Admin, Users.")
        text = services.issue_token(user, name, days=days, spider=spider, read_only=read_only)
    record_command("tokens", f"Add the token {name} for {user.username}, with the role {user.role}", spider=spider)
    print(text)


@_as_usage_errors()
def ask_password(name: str, role: str | None) -> None:
    boot.set_up()
    boot.migrate()
    from webcrawl_accounts import users
    from webcrawl_accounts.audit.recording import record_command

    password = getpass.getpass("New password: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    user = users.let_in(name, password.removeprefix("\ufeff"), role)
    record_command("users", f"Set the password of {user.username}, with the role {user.role}")
    say(f"{user.username} can now sign in, with the role {user.role}.")


@_as_usage_errors()
def store_secret(name: str, hosts: list[str]) -> None:
    boot.set_up()
    boot.migrate()
    from webcrawl_accounts import secrets
    from webcrawl_accounts.audit.recording import record_command
    from webcrawl_accounts.models import Secret

    secret = Secret.objects.filter(name=secrets.checked_name(name)).first()
    if hosts or not secret:
        secrets.checked_hosts(hosts)  # Before the value is typed.
    try:
        if sys.stdin.isatty():
            value = getpass.getpass("New value (empty keeps it): " if secret else "Value: ")
        else:
            value = sys.stdin.buffer.read(secrets.MAX_VALUE * 4 + 4).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError("The value is not UTF-8 text. Save it as UTF-8, or type it at the prompt.") from None
    if secret:
        secrets.change_secret(secret, value, hosts or None)
    else:
        secret = secrets.create_secret(name, value, hosts)
    record_command("secrets", f"Save the secret {secret.name}")
    say(f"Saved. Rules use it as {{secret.{secret.name}}}, and it goes only to {', '.join(secret.hosts)}.")
    for warning in secrets.warnings_about(value):
        say(warning)
