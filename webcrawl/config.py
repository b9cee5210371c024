"""The settings that come from the environment. A bad one stops the program at once, by name."""

import os
import secrets
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any


class ConfigError(Exception):
    pass


def home() -> Path:
    default = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "webcrawl"
    folder = Path(os.environ.get("WEBCRAWL_HOME") or default).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"The data folder {folder} cannot be made: {error.strerror}. Set WEBCRAWL_HOME.") from error
    return folder


def allowed_networks() -> list[IPv4Network | IPv6Network]:
    names = os.environ.get("WEBCRAWL_ALLOW_NETWORKS", "").replace(",", " ").split()
    try:
        return [ip_network(name, strict=False) for name in names]
    except ValueError as error:
        raise ConfigError(f"WEBCRAWL_ALLOW_NETWORKS: {error}. List networks like 127.0.0.0/8,10.1.0.0/16.") from error


def secret_key() -> str:
    if key := os.environ.get("WEBCRAWL_SECRET_KEY"):
        return key
    file = home() / "secret-key"
    try:
        if not file.exists():
            # Linked into place whole, so that two first starts agree on one key.
            draft = file.with_suffix(f".{os.getpid()}")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(48))
            try:
                file.hardlink_to(draft)
            except FileExistsError:
                pass
            finally:
                draft.unlink()
        return file.read_text().strip()
    except OSError as error:
        raise ConfigError(
            f"{file} cannot be used: {error.strerror}. Set WEBCRAWL_HOME to a folder of yours."
        ) from error


def database() -> dict[str, Any]:
    url = os.environ.get("WEBCRAWL_DATABASE_URL", "")
    scheme = url.partition(":")[0]
    remedy = "Write it as postgres://user:password@host:5432/name, or leave it unset for SQLite."
    if url and scheme not in ("postgres", "postgresql", "sqlite"):
        raise ConfigError(f"WEBCRAWL_DATABASE_URL names no supported database. {remedy}")
    settings: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(home() / "webcrawl.sqlite3")}
    if url:
        import dj_database_url

        try:
            settings = dict(dj_database_url.parse(url))
        except ValueError:
            raise ConfigError(f"WEBCRAWL_DATABASE_URL cannot be read. {remedy}") from None
    defaults = _POSTGRES_OPTIONS if scheme.startswith("postgres") else _SQLITE_OPTIONS
    return settings | {"OPTIONS": defaults | settings.get("OPTIONS", {})}


_SQLITE_OPTIONS: dict[str, Any] = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": (
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-8000;"
        "PRAGMA wal_autocheckpoint=2000; PRAGMA journal_size_limit=67108864"
    ),
}
# The server ends the transaction of a frozen worker, whose locks would otherwise keep its run from going on.
_POSTGRES_OPTIONS: dict[str, Any] = {"connect_timeout": 10, "options": "-c idle_in_transaction_session_timeout=20s"}
