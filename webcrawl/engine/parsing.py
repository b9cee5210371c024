"""Decides where a shift's pages are read. Quick ones stay on the event loop, which costs nothing; others go aside."""

import asyncio
import time
from collections.abc import Callable, Mapping
from functools import partial

from webcrawl.engine.aside import TOO_MUCH_MEMORY, TOO_SLOW, WAITING_FACTOR, Unstoppable, allowance_for, read_aside
from webcrawl.engine.frontier import Page
from webcrawl.engine.watchdog import ON_LOOP, WATCHDOG, Overdue
from webcrawl.rules.errors import FatalError, PageError
from webcrawl.rules.interface import Question, Response, Result, Spider

QUICK_SECONDS = 0.03
QUICK_BYTES = 1_000_000
ON_LOOP_SECONDS = 1.0
"""After that, a page that seemed quick is read again, aside."""
MAX_OVERRUNS = 3

Parsed = Result | Question


class Parser:
    def __init__(self, spider: Spider) -> None:
        self.spider = spider
        self.is_code = bool(spider.rules.python)
        patience = 1 if WATCHDOG.is_supervised else 10  # A command's run has the loop to itself.
        self.quick_seconds, self.quick_bytes = QUICK_SECONDS * patience, QUICK_BYTES * patience
        self.quick_steps: set[int] = set()
        self.was_aside = False
        self.held_seconds = 0.0
        self.overruns = 0
        self.fatal: FatalError | None = None
        WATCHDOG.start()

    async def parse(self, page: Page, response: Response) -> Parsed:
        """Raises PageError, and FatalError for the page after those that were too many."""
        if self.fatal:
            raise self.fatal
        request = page.request
        read = partial(self.spider.parse, request, response)
        if self.held_seconds > self.quick_seconds:
            self.held_seconds = 0.0
            await asyncio.sleep(0)
        # A spider's own code must not run twice, so where other runs share the loop it never starts there.
        if self.is_code and not WATCHDOG.is_supervised:
            return self._run_code(read, page, response)
        step = request.meta["step"]
        if step in self.quick_steps and len(response.body) < self.quick_bytes and "signpost" not in request.meta:
            try:
                return self._on_loop(read, page, ON_LOOP_SECONDS)
            except (Overdue, MemoryError):
                pass
        return await self._aside(read, page, response)

    async def answer(self, question: Question, marks: Mapping[bytes, bytes], page: Page, response: Response) -> Parsed:
        """It makes the page's records, so it is as slow as the page."""
        read = partial(question.answer, marks)
        return await self._aside(read, page, response) if self.was_aside else read()

    def _on_loop(self, read: Callable[[], Parsed], page: Page, seconds: float) -> Parsed:
        self.was_aside, began_at = False, time.thread_time()  # By the clock, a busy machine makes every page slow.
        WATCHDOG.pages[ON_LOOP], WATCHDOG.minds_memory = page.id or -1, not self.is_code
        try:
            WATCHDOG.due_at = time.monotonic() + seconds
            return read()
        finally:
            WATCHDOG.due_at = 0.0
            WATCHDOG.pages[ON_LOOP] = 0
            self.held_seconds += (took := time.thread_time() - began_at)
            if took > self.quick_seconds:
                self.quick_steps.discard(page.request.meta["step"])

    def _run_code(self, read: Callable[[], Parsed], page: Page, response: Response) -> Parsed:
        try:
            return self._on_loop(read, page, self.spider.rules.runtime.max_parse_seconds * WAITING_FACTOR)
        except Overdue:
            error = allowance_for(self.spider, page.request, response).too_slow(by_clock=True)
            self._count(error)
            raise error from None

    async def _aside(self, read: Callable[[], Parsed], page: Page, response: Response) -> Parsed:
        step = page.request.meta["step"]
        self.quick_steps.discard(step)
        self.was_aside = True

        def timed() -> tuple[Parsed, float]:
            began_at = time.thread_time()
            return read(), time.thread_time() - began_at

        try:
            parsed, took = await read_aside(timed, allowance_for(self.spider, page.request, response), page.id)
        except PageError as error:
            if error.cause in (TOO_SLOW, TOO_MUCH_MEMORY):
                self._count(error)
            raise
        if took < self.quick_seconds and not self.is_code and "signpost" not in page.request.meta:
            self.quick_steps.add(step)
            self.overruns = 0
        return parsed

    def _count(self, error: PageError) -> None:
        self.overruns += 1
        if self.overruns >= MAX_OVERRUNS or isinstance(error, Unstoppable):
            self.fatal = FatalError(error.cause, error.message, can_resume=True)
