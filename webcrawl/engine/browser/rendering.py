"""From a fetched document to the page that its scripts make of it."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from playwright.async_api import Browser, BrowserContext, Error
from playwright.async_api import TimeoutError as NotInTime

from webcrawl.engine.browser.acting import Actor
from webcrawl.engine.browser.pool import shared_pool
from webcrawl.engine.browser.relay import Asked, Assets, Relay
from webcrawl.engine.browser.tab import Tab
from webcrawl.engine.fetchers.base import Answer
from webcrawl.engine.unpacking import too_large
from webcrawl.engine.visitor import Visitor
from webcrawl.rules.challenges import blocked_error
from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Response
from webcrawl.rules.rendered import Rendered
from webcrawl.rules.schema.browser import Action
from webcrawl.rules.urls import host_of

MAX_SECONDS = 3600
PREVIEW_ROUNDS = 3
_CLOSE_SECONDS = 10
# Styles that scripts insert as rules are not in the markup, and the editor's copy needs them.
_MARKUP = """(limit) => {
  for (const style of document.querySelectorAll("style:empty")) {
    const rules = [...style.sheet?.cssRules ?? []].map((rule) => rule.cssText);
    style.textContent = rules.join("").replaceAll("</", "<\\\\/");
  }
  const html = (document.doctype ? "<!doctype html>" : "") + (document.documentElement?.outerHTML ?? "");
  return html.slice(0, limit + 1);
}"""


@dataclass(frozen=True)
class _Errand:
    url: str
    document: Answer
    actions: Sequence[Action]
    loads_images: bool
    agent: str
    relay: Relay
    home: asyncio.AbstractEventLoop
    """The visitor's loop."""


@dataclass(frozen=True)
class _Outcome:
    url: str
    html: str
    cookies: Sequence[Any]
    was_cut_short: bool


class Renderer:
    def __init__(self, visitor: Visitor, reading: Reading, *, is_preview: bool) -> None:
        self.visitor = visitor
        self.reading = reading
        self.is_preview = is_preview
        self.assets = Assets()
        self.pool = shared_pool()

    async def render(self, plain: Response, url: str, actions: Sequence[Action], *, loads_images: bool) -> Rendered:
        """`url` is the document's, with any fragment. Raises PageError."""
        visitor = self.visitor
        relay = Relay(visitor, self.assets, plain.url, keeps_calls=self.is_preview)
        agent = visitor.headers_for(plain.url)["User-Agent"]
        errand = _Errand(url, self._as_answer(plain), actions, loads_images, agent, relay, asyncio.get_running_loop())
        try:
            # As a request under way, it also keeps its shift from ending during a long wait for the host.
            task = visitor.deadlines.begin(time.time() + MAX_SECONDS)
            try:
                outcome = await self.pool.run(self._visit(errand))
            finally:
                visitor.deadlines.end(task)
        except TimeoutError as error:
            message = "The page's scripts kept the browser busy for too long. For a slow page, raise runtime.timeout."
            raise PageError("Timed out", message, retry=True) from error
        relay.jar.take_back(outcome.cookies)
        encoding = self.reading.encoding and Document(plain, self.reading).detect_encoding()
        body = relay.hide(outcome.html).encode(encoding or "utf-8", "xmlcharrefreplace")
        if len(body) > visitor.limit:
            raise too_large(visitor.limit)
        content_type = f"text/html; charset={self.reading.encoding or 'utf-8'}"
        if challenge := visitor.block_test(relay.url, 200, {"Content-Type": content_type}, body):
            error_ = blocked_error(challenge)
            visitor.host(host_of(relay.url)).note_trouble(error_, asked_at=plain.fetched_at, is_retry=False)
            raise error_
        url = relay.hide(outcome.url)
        page = Rendered(url, body, content_type, time.time(), plain.status, plain.link_header, plain.headers)
        page.calls, page.failed, page.fed_by = relay.calls, relay.failed, relay.fed_by
        page.was_cut_short = outcome.was_cut_short
        return page

    def _as_answer(self, plain: Response) -> Answer:
        """In the encoding that we would read it in. Its cookies are in the jar already."""
        document = Document(plain, self.reading)
        if self.reading.encoding or document.detect_encoding() == "utf-8":
            return Answer.of(200, {"Content-Type": "text/html; charset=utf-8"}, document.decode().encode())
        charset = plain.content_type.partition(";")[2]
        return Answer.of(200, {"Content-Type": f"text/html;{charset}"}, plain.body)

    async def _visit(self, errand: _Errand) -> _Outcome:
        """On the pool's loop. Each page has a context of its own, so spiders share nothing through the browser."""
        async with self.pool.lend() as browser:
            lent_at = time.monotonic()
            opening = asyncio.ensure_future(_new_context(browser, errand.agent))
            try:
                return await self._drive(await asyncio.wait_for(asyncio.shield(opening), 60), errand)
            except NotInTime as error:
                raise TimeoutError from error
            except (PageError, TimeoutError):
                raise
            except Exception as error:  # The driver's own death comes as a plain Exception.
                if not isinstance(error, Error) and type(error) is not Exception:
                    raise
                self.pool.retire(browser)
                message = "The browser crashed on this page. If that goes on, lower WEBCRAWL_BROWSER_PAGES."
                raise PageError("Browser crashed", message, retry=True) from error
            finally:
                try:
                    async with asyncio.timeout(_CLOSE_SECONDS):
                        await (await opening).close()
                except Exception:
                    self.pool.retire(browser)
                with suppress(RuntimeError):  # The visitor's loop is closed: its preview was given up.
                    errand.home.call_soon_threadsafe(self._count_time, time.monotonic() - lent_at)

    def _count_time(self, seconds: float) -> None:
        self.visitor.journal.traffic.browser_seconds += seconds

    async def _drive(self, context: BrowserContext, errand: _Errand) -> _Outcome:
        async def relay(asked: Asked) -> Answer | None:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(errand.relay.answer(asked), errand.home))

        seconds, limit = self.visitor.runtime.timeout, self.visitor.limit
        context.set_default_timeout(max(seconds, 10) * 1000)
        for cookie in errand.relay.jar.first:
            with suppress(Error):  # One that Chromium finds malformed is still sent, by the visitor.
                await context.add_cookies([cast(Any, cookie)])
        tab = Tab(await context.new_page(), relay, seconds)
        try:
            await tab.open(errand.url, errand.document, loads_images=errand.loads_images)
            rounds = PREVIEW_ROUNDS if self.is_preview else None
            actor = Actor(tab, errand.relay.failures, limit=limit, most_rounds=rounds)
            for action in errand.actions:
                await actor.perform(action)
            html = await tab.evaluate(_MARKUP, limit)
            url = tab.page.url.partition("#")[0]
            if not url.startswith("http"):
                raise PageError("Bad redirect", "The page's scripts lead to something that is not a web page.")
            return _Outcome(url, str(html), await context.cookies(), actor.was_cut_short)
        finally:
            tab.kinds = ()
            for task in tab.pending:
                task.cancel()


async def _new_context(browser: Browser, agent: str) -> BrowserContext:
    return await browser.new_context(
        user_agent=agent, viewport={"width": 1280, "height": 900}, service_workers="block", accept_downloads=False
    )
