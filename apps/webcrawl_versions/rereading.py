"""What a spider makes of a run's stored pages, in memory and within a bound."""

import time
from collections.abc import Iterable, Set
from dataclasses import dataclass
from itertools import islice

from webcrawl.engine.frontier import NEVER_READ
from webcrawl.engine.preview import resolve
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Request, Result, Spider
from webcrawl.rules.preview import Preview
from webcrawl_runs.stored import NOT_STORED, Packed, StoredPages

MAX_PAGES = 5_000
MAX_RECORDS = 20_000
MAX_SECONDS = 1.5
_FOUND_AT_ONCE = 64


@dataclass(slots=True)
class Visit:
    request: Request
    digest: bytes
    parent: "Visit | None"
    is_read: bool = False
    is_missing: bool = False
    is_compared: bool = False


class Rereading:
    """Depth first, so that wherever it stops, the records until there are whole."""

    def __init__(self, spider: Spider, pages: StoredPages, seeds: Iterable[Request]) -> None:
        self.spider = spider
        self.pages = pages
        self.read: list[tuple[Visit, Result]] = []
        self.waiting: list[Visit] = []
        self.deferred: list[Visit] = []
        self._seen: set[tuple[bytes, str]] = set()
        self._marks: dict[bytes, bytes] = {}
        self._found: dict[bytes, Packed | PageError | None] = {}
        self._queue(list(islice(seeds, MAX_PAGES + 1)), None)

    def run(self) -> "Rereading":
        deadline, records = time.monotonic() + MAX_SECONDS, 0
        while self.waiting and len(self.read) < MAX_PAGES and records < MAX_RECORDS and time.monotonic() < deadline:
            result = self._read(visit := self.waiting.pop())
            self.read.append((visit, result))
            self._queue(result.requests, visit)
            result.requests, records = [], records + len(result.records)
            if not self.waiting:
                self.waiting, self.deferred = self.deferred[::-1], []
        return self

    @property
    def unread(self) -> set[bytes]:
        return {visit.digest for visit in self.waiting + self.deferred}

    def outside(self, unread: Set[bytes]) -> tuple[list[tuple[Visit, Result]], Preview]:
        """Without these pages, and those that they led to."""
        for visit, _ in self.read:
            visit.is_compared = visit.digest not in unread and (visit.parent is None or visit.parent.is_compared)
        read, found = [entry for entry in self.read if entry[0].is_compared], Preview()
        found.gather([result for _, result in read], self.spider.columns, self.spider.rules.runtime.max_items)
        found.records = list({record.position: record for record in found.records}.values())
        return read, found

    def _queue(self, requests: list[Request], parent: Visit | None) -> None:
        new: list[Visit] = []
        for request in sorted(requests, key=lambda one: one.is_later_page):
            if (identity := (request.digest(), request.context)) not in self._seen:
                self._seen.add(identity)
                (self.deferred if request.deferred else new).append(Visit(request, identity[0], parent))
        self.waiting += reversed(new)

    def _read(self, visit: Visit) -> Result:
        if visit.digest not in self._found:
            digests = {one.digest for one in [visit, *self.waiting[-_FOUND_AT_ONCE:]]} - self._found.keys()
            self._found |= dict.fromkeys(digests) | self.pages.find(digests)
        try:
            if isinstance(found := self._found.pop(visit.digest) or self.pages.missing(), PageError):
                raise found
            parsed = self.spider.parse(visit.request, self.pages.unpack(found))
            visit.is_read = True
        except PageError as error:
            if error.cause == NEVER_READ:
                return Result()
            visit.is_missing = error.cause == NOT_STORED
            parsed = self.spider.give_up(visit.request, error, time.time())
        return resolve(self._marks, parsed)
