"""Takes leased pages to their outcomes: get the answer, then read it, retry it or give it up."""

import asyncio
import logging
import random
import time
from asyncio import Lock
from contextlib import suppress
from weakref import WeakKeyDictionary

from webcrawl.engine.conditions import Earlier, body_digest
from webcrawl.engine.frontier import FATAL_CRASHES, NEVER_READ, SUSPECT_CRASHES, Frontier, Outcome, Page
from webcrawl.engine.obtaining import Obtainer
from webcrawl.engine.parsing import Parser
from webcrawl.engine.retries import backoff_seconds
from webcrawl.rules.errors import FatalError, PageError
from webcrawl.rules.interface import BodyNeeded, Question, Response, Result, Spider
from webcrawl.rules.rendered import NO_BROWSER

logger = logging.getLogger(__name__)

_SOLE_TRIAL = WeakKeyDictionary[asyncio.AbstractEventLoop, Lock]()


class Reader:
    def __init__(self, spider: Spider, obtainer: Obtainer, frontier: Frontier) -> None:
        self.spider = spider
        self.obtainer = obtainer
        self.frontier = frontier
        self.parser = Parser(spider)
        self._trial = Lock()
        self._marks: dict[bytes, bytes] = {}

    def forget_marks(self) -> None:
        """Those read so far are on their way to the frontier."""
        self._marks = {}

    async def obtain(self, page: Page) -> Response | PageError:
        return await (self._try_suspect(page) if page.crashes >= SUSPECT_CRASHES else self._obtain(page))

    async def _obtain(self, page: Page) -> Response | PageError:
        if page.request.meta and "recalls" in page.request.meta and (recalled := await self._recall(page)):
            return recalled
        if page.answered_by and not page.replay and (stored := await self.frontier.stored_response(page.answered_by)):
            return stored
        if not page.id:
            await self.frontier.earlier_page(page)
        try:
            if page.replay:
                return await page.replay()
            if page.earlier:
                return await self._obtain_again(page, page.earlier)
            return await self.obtainer.obtain(page.request, is_retry=page.attempts > 0)
        except FatalError:
            raise
        except PageError as error:
            if error.cause == NO_BROWSER and not page.request.meta.get("on_trial"):  # Then a fallback takes over.
                raise FatalError(error.cause, error.message, can_resume=True) from error
            return error
        except Exception as error:
            return _our_fault(page, error)

    async def _obtain_again(self, page: Page, earlier: Earlier) -> Response:
        request = page.request
        # What a browser draws may change while the page's own source does not.
        may_ask = not self.obtainer.chooser and self.spider.takes_unchanged(request)
        request.condition = earlier.condition if may_ask else None
        response = await self.obtainer.obtain(request, is_retry=page.attempts > 0)
        if response.status != 304:
            response.digest = body_digest(response.body)
            if response.digest == earlier.digest:
                response.is_unchanged, response.memo = True, earlier.memo
            return response
        body = earlier.unpack() if earlier.unpack else b""
        kept = Response(earlier.url, body, earlier.content_type, response.fetched_at, 200, earlier.link_header)
        kept.digest, kept.is_unchanged, kept.memo = earlier.digest, True, earlier.memo
        kept.validator, kept.lacks_body = earlier.validator, not earlier.unpack
        return kept

    async def _fill_in(self, response: Response) -> None:
        if (body := await self.frontier.stored_body(response.digest or b"")) is None:
            raise PageError("Not kept", "The page has not changed, but its stored copy is gone.", retry=True)
        response.body, response.lacks_body = body, False

    async def _recall(self, page: Page) -> Response | None:
        mark = bytes.fromhex(page.request.meta["recalls"])
        kept = self._marks.get(mark) or (await self.frontier.known_marks([mark])).get(mark)
        return Response(page.request.url, kept, "", time.time(), is_recalled=True) if kept else None

    async def _try_suspect(self, page: Page) -> Response | PageError:
        """One in a shift at a time. One that was on trial in a crash goes again with no other shift's beside it."""
        if page.crashes >= FATAL_CRASHES:
            return PageError("Crashed its worker", "Reading this page ended the worker process again and again.")
        is_prime = page.crashes > SUSPECT_CRASHES
        async with self._trial, _SOLE_TRIAL.setdefault(asyncio.get_running_loop(), Lock()) if is_prime else Lock():
            await self.frontier.note_trying(page.id)
            if isinstance(answer := await self._obtain(page), Response):
                with suppress(PageError):
                    await self._parse(page, answer)
            await self.frontier.note_trying(None)
        return answer

    async def read(self, page: Page, answer: Response | PageError) -> Outcome:
        if isinstance(answer, PageError):
            return await self._fail(page, answer)
        try:
            result = await self._parse(page, answer)
        except FatalError:
            raise
        except PageError as error:
            return await self._fail(page, error, answer)
        self._marks.update(result.marks)
        return Outcome(page, result, answer)

    async def _known(self, question: Question) -> dict[bytes, bytes]:
        uncommitted = {mark: self._marks[mark] for mark in question.marks if mark in self._marks}
        return await self.frontier.known_marks(question.marks) | uncommitted

    async def _resolve(self, parsed: Result | Question) -> Result:
        while isinstance(parsed, Question):
            parsed = parsed.answer(await self._known(parsed))
        self._marks.update(parsed.marks)
        return parsed

    async def _parse(self, page: Page, response: Response) -> Result:
        try:
            parsed = await self.parser.parse(page, response)
        except BodyNeeded:
            await self._fill_in(response)
            return await self._parse(page, response)
        except PageError:
            raise
        except Exception as error:
            raise _our_fault(page, error) from error
        while isinstance(parsed, Question):
            parsed = await self.parser.answer(parsed, await self._known(parsed), page, response)
        return parsed

    async def _fail(self, page: Page, error: PageError, response: Response | None = None) -> Outcome:
        if error.cause == NEVER_READ:
            return Outcome(page, Result(excuse=error.message, lost_records=True), error=error)
        now = time.time()
        if error.retry and page.attempts < self.spider.rules.runtime.retry_times:
            retry_at = now + backoff_seconds(page.attempts + 1, chance=random.random())
            return Outcome(page, Result(), error=error, retry_at=retry_at)
        return Outcome(page, await self._resolve(self.spider.give_up(page.request, error, now)), response, error)


def _our_fault(page: Page, error: Exception) -> PageError:
    """One odd page must not take its run down with it."""
    logger.error("Unexpected error on page %s", page.id, exc_info=error)
    message = f"webcrawl failed on this page ({type(error).__name__}). This is a bug: please report it with the URL."
    return PageError("Internal error", message)
