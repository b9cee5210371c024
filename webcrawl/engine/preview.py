"""What a run would make of its first page, by the run's own spider and visitor, with nothing stored."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from webcrawl.engine.guard import Guard, Network
from webcrawl.engine.journal import Journal
from webcrawl.engine.visitor import Visitor
from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Question, Record, Request, Response, Result
from webcrawl.rules.spider import RulesSpider
from webcrawl.rules.tally import FieldTally
from webcrawl.rules.values import digest

Obtain = Callable[[Request], Awaitable[Response]]
_NOT_OPENED = PageError("Not opened", "A preview opens only the first links.")


class Cache(Protocol):
    def get(self, key: bytes, /) -> Response | None: ...

    def __setitem__(self, key: bytes, page: Response, /) -> None: ...


@dataclass
class Preview:
    url: str
    kind: str
    encoding: str
    records: list[Record] = field(default_factory=list)
    rejects: list[Record] = field(default_factory=list)
    next: list[str] = field(default_factory=list)
    unopened: list[str] = field(default_factory=list)
    """Links that a run would follow, and this preview did not."""
    filtered: int = 0
    notes: list[str] = field(default_factory=list)
    tally: FieldTally = field(default_factory=FieldTally)

    @property
    def fields(self) -> dict[str, dict[str, object]]:
        """A field's fill counts only the records whose page for it was opened."""
        lost = Counter(name for record in self.records for name in record.lost_fields)
        return {name: self.tally.report(name, len(self.records) - lost[name]) for name in self.tally.names}

    def as_json(self) -> dict[str, object]:
        return {
            "items": [record.data for record in self.records],
            "next": self.next,
            "fields": self.fields,
            "rejects": [{"data": record.data, "reason": record.rejected} for record in self.rejects],
            "unopened": self.unopened,
            "notes": self.notes,
            "url": self.url,
            "type": self.kind,
            "encoding": self.encoding,
        }


def preview_file(spider: RulesSpider, body: bytes, *, url: str | None, content_type: str) -> Preview:
    request = next(spider.start())
    request.url = url or request.url

    async def read_file(_: Request) -> Response:
        return Response(request.url, body, content_type, time.time())

    return asyncio.run(_preview(spider, request, read_file, max_links=0))


def preview_site(
    spider: RulesSpider, allowed: Sequence[Network], *, max_links: int, cache: Cache, fresh: bool = False
) -> Preview:
    """Raises PageError if the first page cannot be read. With `fresh`, what the cache holds is replaced."""

    async def run() -> Preview:
        visitor = Visitor(spider, spider.rules.runtime, Guard(allowed), Journal())

        async def obtain(request: Request) -> Response:
            key = digest(request.digest().hex(), dict(spider.headers), spider.rules.runtime.robots)
            if fresh or (response := cache.get(key)) is None:
                response = cache[key] = await visitor.visit(request)
            return response

        try:
            return await _preview(spider, next(spider.start()), obtain, max_links=max_links)
        finally:
            await visitor.close()

    return asyncio.run(run())


async def _preview(spider: RulesSpider, first: Request, obtain: Obtain, *, max_links: int) -> Preview:
    response = await obtain(first)
    marks: set[bytes] = set()

    def read(request: Request, response: Response) -> Result:
        parsed = spider.parse(request, response)
        result = parsed.answer(marks) if isinstance(parsed, Question) else parsed
        marks.update(result.marks)
        return result

    results = [read(first, response)]
    preview = Preview(
        response.url, spider.steps[0].kind_for(response), Document(response, spider.reading).detect_encoding()
    )
    preview.next = [request.url for request in results[0].requests if not request.meta["step"]]
    pending = [request for request in reversed(results[0].requests) if request.meta["step"]]
    deadline = time.monotonic() + spider.rules.runtime.timeout
    while pending:  # Depth first, so that the first rows are whole.
        request, max_links = pending.pop(), max_links - 1
        try:
            if max_links < 0 or (seconds_left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            results.append(read(request, await asyncio.wait_for(obtain(request), seconds_left)))
        except TimeoutError:
            preview.unopened.append(request.url)
            results.append(spider.give_up(request, _NOT_OPENED, response.fetched_at))
        except PageError as error:
            results.append(spider.give_up(request, error, response.fetched_at))
            results[-1].note = "" if error.status == 404 and results[-1].excuse else f"{request.url}: {error.message}"
        pending += reversed(results[-1].requests)
    _gather(preview, results, spider)
    return preview


def _gather(preview: Preview, results: list[Result], spider: RulesSpider) -> None:
    preview.tally = FieldTally(dict.fromkeys(spider.columns, 0))
    preview.notes = list(dict.fromkeys(result.note for result in results if result.note))
    taken: set[bytes] = set()
    for result in results:
        preview.tally.add_errors(result.field_errors)
        preview.filtered += result.filtered
    for record in sorted((record for result in results for record in result.records), key=lambda r: r.position):
        if record.rejected:
            preview.rejects.append(record)
        elif _claim(record.dedupe_marks, taken) and record.data is not None:
            preview.records.append(record)
            preview.tally.add(record.data)


def _claim(marks: tuple[bytes, ...], taken: set[bytes]) -> bool:
    for mark in marks:
        if mark in taken:
            return False
        taken.add(mark)
    return True
