"""A run's cookies, which outlive a shift."""

import re
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from webcrawl.engine.journal import COOKIES, Journal

if TYPE_CHECKING:
    from aiohttp import CookieJar
    from yarl import URL

_SCOPE = re.compile(r";\s*((?:domain|path)\s*=[^;]*)", re.IGNORECASE)
_MAX_AGE = re.compile(r"(;\s*max-age\s*=\s*)(\d{1,12})", re.IGNORECASE)
_MAX_KEPT = 1000


class Cookies:
    """The jar has no format but a file, so what is saved is the last header that set each cookie."""

    def __init__(self, journal: Journal, key: str = COOKIES, on_set: Callable[[list[str]], None] | None = None) -> None:
        self.key = key
        self.on_set = on_set
        self.journal = journal
        self.received: dict[str, list[Any]] = {}
        self.merge(journal.saved.get(key, {}))
        journal.listeners[key] = self.merge

    @cached_property
    def jar(self) -> "CookieJar":
        from aiohttp import CookieJar  # A fifth of a command's start, which many crawls never need.

        return CookieJar(unsafe=True, quote_cookie=False)

    def merge(self, theirs: dict[str, list[Any]]) -> None:
        """With another shift's: the later of two values stands."""
        for key, (url, header, received_at) in theirs.items():
            if key not in self.received or self.received[key][2] < received_at:
                self.received[key] = theirs[key]
                self._set([_aged(header, time.time() - received_at)], _address(url))
        if self.received != theirs:
            self._keep()

    def _set(self, headers: list[str], address: "URL") -> None:
        self.jar.update_cookies_from_headers(headers, address)
        if self.on_set:
            self.on_set(headers)

    def _keep(self) -> None:
        for key in sorted(self.received, key=lambda key: self.received[key][2])[:-_MAX_KEPT]:
            del self.received[key]
        self.journal.remember(self.key, dict(self.received))

    def receive(self, url: str, headers: list[str]) -> None:
        address = _address(url)
        headers = [header.encode(errors="replace").decode() for header in headers]
        self._set(headers, address)
        for header in headers:
            scope = " ".join(_SCOPE.findall(header)).lower()
            folder = "" if "path" in scope else address.raw_path.rpartition("/")[0]
            key = f"{address.raw_host} {header.partition('=')[0]} {scope} {folder}"
            self.received[key] = [url.partition("?")[0], header, time.time()]
        self._keep()

    def header_for(self, url: str, pasted: str) -> str:
        """A cookie that the site has set replaces a pasted one of that name."""
        if not self.received:
            return pasted
        current = self.jar.filter_cookies(_address(url))
        return with_cookies(pasted, {name: morsel.coded_value for name, morsel in current.items()})


def with_cookies(header: str, values: dict[str, str]) -> str:
    """Each replaces the header's cookie of that name."""
    kept = [pair for part in header.split(";") if (pair := part.strip()) and pair.partition("=")[0] not in values]
    return "; ".join([*kept, *(f"{name}={value}" for name, value in values.items())])


def _address(url: str) -> "URL":
    from yarl import URL

    return URL(url, encoded=True)


def _aged(header: str, seconds: float) -> str:
    return _MAX_AGE.sub(lambda match: f"{match[1]}{max(0, int(int(match[2]) - seconds))}", header)
