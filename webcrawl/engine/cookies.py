"""A run's cookies, which outlive a shift."""

import re
import time
from typing import Any

from aiohttp import CookieJar
from yarl import URL

from webcrawl.engine.journal import Journal

_SCOPE = re.compile(r";\s*((?:domain|path)\s*=[^;]*)", re.IGNORECASE)
_MAX_AGE = re.compile(r"(;\s*max-age\s*=\s*)(\d{1,12})", re.IGNORECASE)
_MAX_KEPT = 1000


class Cookies:
    """The jar has no format but a file, so what is saved is the last header that set each cookie."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.jar = CookieJar(unsafe=True, quote_cookie=False)
        self.received: dict[str, list[Any]] = dict(journal.saved.get("cookies", {}))
        for url, header, received_at in self.received.values():
            self.jar.update_cookies_from_headers([_aged(header, time.time() - received_at)], URL(url, encoded=True))

    def receive(self, url: str, headers: list[str]) -> None:
        address = URL(url, encoded=True)
        headers = [header.encode(errors="replace").decode() for header in headers]
        self.jar.update_cookies_from_headers(headers, address)
        for header in headers:
            scope = " ".join(_SCOPE.findall(header)).lower()
            folder = "" if "path" in scope else address.raw_path.rpartition("/")[0]
            key = f"{address.raw_host} {header.partition('=')[0]} {scope} {folder}"
            self.received.pop(key, None)
            self.received[key] = [url.partition("?")[0], header, time.time()]
        while len(self.received) > _MAX_KEPT:
            del self.received[next(iter(self.received))]
        self.journal.remember("cookies", dict(self.received))

    def header_for(self, url: str, pasted: str) -> str:
        """A cookie that the site has set replaces a pasted one of that name."""
        if not self.received:
            return pasted
        current = self.jar.filter_cookies(URL(url, encoded=True))
        kept = [pair for part in pasted.split(";") if (pair := part.strip()) and pair.partition("=")[0] not in current]
        return "; ".join([*kept, *(f"{name}={morsel.coded_value}" for name, morsel in current.items())])


def _aged(header: str, seconds: float) -> str:
    return _MAX_AGE.sub(lambda match: f"{match[1]}{max(0, int(int(match[2]) - seconds))}", header)
