"""The settings that come from the environment. A bad one stops the program at once, by name."""

import os
import secrets
import shutil
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

APPLICATION_NAME = "webcrawl"
STALL_SECONDS = 10
"""Then Postgres ends the transaction of a frozen process, whose locks would keep its run from going on."""
_CHROMIUM_NAMES = (
    "chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)  # fmt: skip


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


def scratch() -> Path:
    """For exports in the making. The system's folder for such files is often in memory."""
    folder = home() / "scratch"
    folder.mkdir(exist_ok=True)
    return folder


def _networks(name: str, default: str = "") -> list[IPv4Network | IPv6Network]:
    names = (os.environ.get(name) or default).replace(",", " ").split()
    try:
        return [ip_network(one, strict=False) for one in names]
    except ValueError as error:
        raise ConfigError(f"{name}: {error}. List networks like 127.0.0.0/8,10.1.0.0/16.") from error


def allowed_networks() -> list[IPv4Network | IPv6Network]:
    return _networks("WEBCRAWL_ALLOW_NETWORKS")


def trusted_proxies() -> list[str]:
    """Those whose X-Forwarded-For and X-Forwarded-Proto are believed."""
    return list(map(str, _networks("WEBCRAWL_TRUSTED_PROXIES", "127.0.0.1,::1")))


def service_url(name: str, schemes: tuple[str, ...], example: str) -> str:
    url = os.environ.get(name, "").strip()
    try:
        parts = urlsplit(url)
        if not url or (parts.scheme in schemes and parts.hostname and parts.port != 0):
            return url
    except ValueError:
        pass
    raise ConfigError(f"{name} cannot be read. Write it as {example}, with any / ? # in the password percent-encoded.")


def broker_url() -> str:
    schemes = ("redis", "rediss", "amqp", "amqps")
    return service_url("WEBCRAWL_BROKER_URL", schemes, "redis://:password@host:6379/0 or amqp://user:password@host/")


def queue_url() -> str:
    """The Redis of `queue` sources."""
    own = service_url("WEBCRAWL_QUEUE_URL", ("redis", "rediss"), "redis://:password@host:6379/0")
    return own or (broker if (broker := broker_url()).startswith("redis") else "")


def public_url() -> str:
    """Where people reach this server, for links. With https, pages and cookies need HTTPS."""
    return service_url("WEBCRAWL_PUBLIC_URL", ("http", "https"), "https://crawl.example.com").rstrip("/")


def chromium() -> str | None:
    """The program that renders pages, if there is one."""
    named = os.environ.get("WEBCRAWL_CHROMIUM", "").strip()
    return next(filter(None, map(shutil.which, [named] if named else _CHROMIUM_NAMES)), None)


def chromium_is_sandboxed() -> bool:
    """Chromium refuses to start its sandbox as root."""
    text = os.environ.get("WEBCRAWL_BROWSER_SANDBOX", "").strip().lower()
    if text not in ("", "on", "true", "1", "off", "false", "0"):
        raise ConfigError("WEBCRAWL_BROWSER_SANDBOX is `on` or `off`.")
    return text not in ("off", "false", "0") and os.geteuid() != 0


def browser_pages() -> int:
    text = os.environ.get("WEBCRAWL_BROWSER_PAGES", "").strip() or "4"
    if not (text.isdecimal() and len(text) < 3 and 1 <= int(text) <= 64):
        raise ConfigError("WEBCRAWL_BROWSER_PAGES is how many pages a process renders at once, from 1 to 64.")
    return int(text)


def _one_of(name: str, *choices: str) -> str:
    """The first is the default."""
    text = os.environ.get(name, "").strip().lower() or choices[0]
    if text not in choices:
        raise ConfigError(f"{name} is {', '.join(choices[:-1])} or {choices[-1]}.")
    return text


def log_format() -> str:
    return _one_of("WEBCRAWL_LOG_FORMAT", "text", "json")


def log_level() -> str:
    return _one_of("WEBCRAWL_LOG_LEVEL", "info", "debug", "warning", "error").upper()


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
    "cached_statements": 256,
    "init_command": (
        "PRAGMA page_size=8192; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-8000;"
        "PRAGMA wal_autocheckpoint=2000; PRAGMA journal_size_limit=67108864"
    ),
}
_POSTGRES_OPTIONS: dict[str, Any] = {
    "application_name": APPLICATION_NAME,
    "options": f"-c jit=off -c random_page_cost=1.1 -c idle_in_transaction_session_timeout={STALL_SECONDS}s",
    # A server that vanishes without a word must not be waited for.
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 25_000,
}
