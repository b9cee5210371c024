"""Previews on a server. Pages are remembered for a while, so that typing does not fetch them again."""

import threading
import time
from collections.abc import Mapping
from typing import Any

from django.conf import settings

from webcrawl.engine.preview import Preview, preview_site
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import LoadedRules

KEEP_SECONDS = 600
KEEP_BYTES = 50_000_000
MAX_LINKS = 5


class _RecentPages:
    def __init__(self) -> None:
        self.pages: dict[bytes, Response] = {}
        self.lock = threading.Lock()

    def get(self, key: bytes, /) -> Response | None:
        page = self.pages.get(key)
        return page if page and time.time() - page.fetched_at < KEEP_SECONDS else None

    def __setitem__(self, key: bytes, page: Response, /) -> None:
        with self.lock:
            self.pages.pop(key, None)
            self.pages[key] = page
            while sum(len(kept.body) + 10_000 for kept in self.pages.values()) > KEEP_BYTES:
                del self.pages[next(iter(self.pages))]


_recent = _RecentPages()


def preview_rules(loaded: LoadedRules, params: Mapping[str, Any], *, fresh: bool) -> Preview:
    """Raises RulesError or PageError."""
    return preview_site(loaded.spider(params), settings.ALLOW_NETWORKS, max_links=MAX_LINKS, cache=_recent, fresh=fresh)
