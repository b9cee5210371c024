"""What a run would make of its first pages, by the run's own spider and visitor, with nothing stored."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, Protocol, cast

from webcrawl.engine.aside import parse_aside
from webcrawl.engine.equipment import Equipment
from webcrawl.engine.journal import Journal
from webcrawl.engine.obtaining import Obtainer
from webcrawl.engine.signposts import find_pages
from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import PageError
from webcrawl.rules.files import without_files
from webcrawl.rules.interface import Question, Request, Response, Result, Spider
from webcrawl.rules.plans import plan_name
from webcrawl.rules.preview import Preview
from webcrawl.rules.rendered import Rendered
from webcrawl.rules.spider import RulesSpider
from webcrawl.rules.values import digest

Obtain = Callable[[Request], Awaitable[Response]]
_LISTED_PAGES, _LISTED_NEXT = 3, 100
_NOT_OPENED = PageError("Not opened", "A preview opens only the first links.")


class Cache(Protocol):
    """Holds answers, and what a visitor remembered."""

    def get(self, key: bytes, /) -> Any: ...

    def __setitem__(self, key: bytes, value: Any, /) -> None: ...


@asynccontextmanager
async def _visiting(spider: Spider, equipment: Equipment, cache: Cache, fresh: bool) -> AsyncIterator[Obtain]:
    runtime = spider.rules.runtime
    # A page from the cache sets no cookie, so those that it once set are kept beside it.
    who = [
        dict(spider.headers),
        runtime.proxy_pool,
        runtime.agent_pool,
        runtime.hooks,
        runtime.fetcher,
        equipment.secrets.fingerprint,
        spider.rules.auth and spider.rules.auth.model_dump_json(),
    ]
    memory_key = digest(sorted(spider.origins), who)
    journal = Journal({} if fresh else cache.get(memory_key) or {})

    async def keep(request: Request, manner: str, fetch: Callable[[], Awaitable[Response]]) -> Response:
        key = digest(
            [request.url, request.method, request.body, request.headers, request.repeat],
            manner,
            who,
            runtime.robots,
            runtime.timeout,
            runtime.max_body_mb,
            spider.rules.source.blocked_when,
        )
        if fresh or (answer := cache.get(key)) is None:
            try:
                answer = await fetch()
            except PageError as error:
                answer = error
            cache[key] = answer
        if isinstance(answer, PageError):
            raise PageError(answer.cause, answer.message, status=answer.status)
        response: Response = answer
        return response

    obtainer = Obtainer(spider, equipment, journal, keep)
    try:
        yield obtainer.obtain
    finally:
        # What `render: auto` learned holds only for these rules.
        lasting = {key: value for key, value in journal.changed.items() if not key.startswith(("pace", "render"))}
        cache[memory_key] = {**journal.saved, **lasting}
        await obtainer.close()


def first_page(spider: Spider, equipment: Equipment, *, cache: Cache, fresh: bool = False) -> Response:
    """Raises PageError."""

    async def run() -> Response:
        async with _visiting(spider, equipment, cache, fresh) as obtain:
            return await obtain(spider.first_request())

    return asyncio.run(run())


def preview_file(spider: Spider, body: bytes, *, url: str | None, content_type: str) -> Preview:
    is_queue = isinstance(spider, RulesSpider) and spider.rules.source.queue
    request = (url and is_queue and cast(RulesSpider, spider).start_at(url, 0)) or spider.first_request()
    request.url = url or request.url
    if request.packs:  # The file is one of the sitemap's pages.
        request.meta = {"step": 0, "row": {**request.meta["row"], "params": {"lastmod": None}}}

    async def read_file(_: Request) -> Response:
        return Response(request.url, body, content_type, time.time())

    return asyncio.run(_Previewer(spider, read_file, max_links=0, patience_seconds=0).run(request, range(1)))


def preview_site(
    spider: Spider,
    equipment: Equipment,
    *,
    max_links: int,
    cache: Cache,
    fresh: bool = False,
    pages: range = range(1),
    patience_seconds: float = 30,
) -> Preview:
    """`pages` counts the source's pages from 0, and `max_links` is for each. Raises PageError if one cannot be read."""

    async def run() -> Preview:
        async with _visiting(spider, equipment, cache, fresh) as obtain:
            return await _Previewer(spider, obtain, max_links, patience_seconds).run(spider.first_request(), pages)

    return asyncio.run(run())


def first_that_serves(plans: Sequence[Spider], preview: Callable[[Spider], Preview]) -> Preview:
    """As in a run, a plan whose first page is blocked or empty gives way to the next."""
    notes = []
    for number, plan in enumerate(plans[:-1]):
        try:
            shown = preview(plan)
            break
        except PageError as error:
            notes.append(f"{error.message} So {plan_name(number + 1)} takes over.")
    else:
        shown = preview(plans[-1])
    shown.plan, shown.notes = len(notes), notes + shown.notes
    return shown


def resolve(marks: dict[bytes, bytes], parsed: Result | Question) -> Result:
    """Where nothing is stored: `marks` stands in for the run's, and gains the result's."""
    while isinstance(parsed, Question):
        parsed = parsed.answer(marks)
    marks.update(parsed.marks)
    return without_files(parsed)


class _Previewer:
    def __init__(self, spider: Spider, obtain: Obtain, max_links: int, patience_seconds: float) -> None:
        self.spider = spider
        self.obtain = obtain
        self.max_links = max_links
        self.patience_seconds = patience_seconds
        self.marks: dict[bytes, bytes] = {}
        self.results: list[Result] = []
        self.preview = Preview()

    async def run(self, request: Request, pages: range) -> Preview:
        waiting = await find_pages(self.spider, request, self.obtain) if "signpost" in request.meta else [request]
        preview, seen, is_listed = self.preview, {waiting[0].url}, "depth" in waiting[0].meta
        if is_listed and len(pages) == 1:  # A sitemap's pages are often one record each, which would show too little.
            pages = range(pages.start, pages.start + min(max(1, self.max_links), _LISTED_PAGES))
        for number in range(pages.stop):
            request = waiting.pop(0)
            result = await (self._read_or_give_up(request) if number or is_listed else self._read(request))
            onward = [one for one in result.requests if not one.meta["step"] and (one.leads or one.url not in seen)]
            seen.update(one.url for one in onward)
            waiting += onward
            if number in pages or not waiting:
                if number <= pages.start:
                    del preview.pages[:-1]
                preview.next = [one.url for one in (waiting[:_LISTED_NEXT] if is_listed else onward)]
                preview.page_number = (min(number, pages.start) if is_listed else number) + 1
                self.results.append(result)
                await self._follow([one for one in reversed(result.requests) if one.meta["step"]])
            if not waiting:
                break
        if not preview.pages:
            raise PageError("No page could be read", self.results[0].note)
        response = preview.pages[0][1]
        preview.url, preview.kind = response.url, self.spider.kind_of(response)
        preview.encoding = Document(response, self.spider.reading).detect_encoding()
        preview.gather(self.results, self.spider.columns, self.spider.rules.runtime.max_items)
        if any(isinstance(page, Rendered) and page.was_cut_short for _, page in preview.pages):
            preview.notes.append("A preview loads more only a few times. A run goes on to the end of the list.")
        return preview

    async def _read(self, request: Request) -> Result:
        response = await self.obtain(request)
        result = resolve(self.marks, await parse_aside(self.spider, request, response))
        shown = self.spider.as_shown(request, response) if isinstance(self.spider, RulesSpider) else response
        self.preview.pages.append((request, shown))
        return result

    async def _read_or_give_up(self, request: Request) -> Result:
        try:
            return await self._read(request)
        except PageError as error:
            result = resolve(self.marks, self.spider.give_up(request, error, time.time()))
            result.note = f"{request.url}: {result.excuse or error.message}"
            return result

    async def _follow(self, pending: list[Request]) -> None:
        """Depth first, so that the first rows are whole. Once a link is open, the others get only so much time."""
        deadline, room = time.monotonic() + self.spider.rules.runtime.timeout, self.max_links
        while pending:
            request, room = pending.pop(), room - 1
            try:
                if room < 0 or (seconds_left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                result = await asyncio.wait_for(self._read_or_give_up(request), seconds_left)
            except TimeoutError:
                self.preview.unopened.append(request.url)
                result = resolve(self.marks, self.spider.give_up(request, _NOT_OPENED, time.time()))
            deadline = min(deadline, time.monotonic() + self.patience_seconds)
            self.results.append(result)
            pending += reversed(result.requests)
