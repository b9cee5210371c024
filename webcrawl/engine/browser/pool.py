"""A process's one Chromium. It has a thread of its own, since each preview runs on another event loop."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from playwright.async_api import Browser, Playwright, async_playwright

from webcrawl import config
from webcrawl.engine.browser.finding import find_chromium
from webcrawl.rules.errors import PageError
from webcrawl.rules.rendered import NO_BROWSER

T = TypeVar("T")

PAGES_PER_BROWSER = 200
IDLE_SECONDS = 60.0
_CLOSE_SECONDS = 10
_ARGUMENTS = (
    # What we do not answer ourselves goes to a proxy whose name, like every other, cannot be resolved.
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--js-flags=--max-old-space-size=512",
)
_ENVIRONMENT = ("PATH", "HOME", "TMPDIR", "LANG", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "XDG_RUNTIME_DIR")
_CREATING = threading.Lock()


@dataclass
class _Running:
    driver: Playwright
    browser: Browser
    lent: int = 0
    served: int = 0

    async def close(self) -> None:
        for close in (self.browser.close, self.driver.stop):  # The driver kills a browser that is still there.
            with suppress(Exception):
                await asyncio.wait_for(close(), _CLOSE_SECONDS)


class Pool:
    """Chromium ends with the pipe that it is driven through, so it never outlives this process."""

    def __init__(self) -> None:
        self.places = asyncio.Semaphore(config.browser_pages())
        self.starting = asyncio.Lock()
        self.running: _Running | None = None
        self.closing: set[asyncio.Task[None]] = set()
        self.idle_timer: asyncio.TimerHandle | None = None
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, name="browser", daemon=True).start()

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """From any loop. Cancelling the caller cancels the work."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.loop))

    @asynccontextmanager
    async def lend(self) -> AsyncIterator[Browser]:
        """For one page, on the pool's loop."""
        async with self.places:
            running = await asyncio.shield(self._current())
            running.lent += 1
            running.served += 1
            try:
                yield running.browser
            finally:
                running.lent -= 1
                if running is self.running:
                    self._watch_idleness()
                elif not running.lent:
                    self._close(running)

    def retire(self, browser: Browser) -> None:
        """It takes no more pages, and is closed after its last one."""
        if (running := self.running) and running.browser is browser:
            self.running = None
            if not running.lent:
                self._close(running)

    async def _current(self) -> _Running:
        async with self.starting:
            if (old := self.running) and (old.served >= PAGES_PER_BROWSER or not old.browser.is_connected()):
                self.retire(old.browser)
            running = self.running = self.running or await _launch()
            self._watch_idleness()
            return running

    def _watch_idleness(self) -> None:
        def close_if_idle() -> None:
            if self.running and not self.running.lent:
                self.retire(self.running.browser)

        if self.idle_timer:
            self.idle_timer.cancel()
        self.idle_timer = self.loop.call_later(IDLE_SECONDS, close_if_idle)

    def _close(self, running: _Running) -> None:
        self.closing.add(task := self.loop.create_task(running.close()))
        task.add_done_callback(self.closing.discard)


async def _launch() -> _Running:
    program, is_sandboxed = find_chromium(), config.chromium_is_sandboxed()
    driver = await async_playwright().start()
    try:
        browser = await driver.chromium.launch(
            executable_path=program,
            args=_ARGUMENTS,
            chromium_sandbox=is_sandboxed,
            env={name: os.environ[name] for name in _ENVIRONMENT if name in os.environ},  # Ours holds keys.
            handle_sigint=False,
            timeout=60_000,
        )
    except Exception as error:
        await driver.stop()
        remedy = (
            "Its sandbox is not available here. In a container, set WEBCRAWL_BROWSER_SANDBOX=off."
            if is_sandboxed and "sandbox" in str(error).lower()
            else "Check that it runs, or name another in WEBCRAWL_CHROMIUM."
        )
        raise PageError(NO_BROWSER, f"The browser {program} did not start. {remedy}") from error
    return _Running(driver, browser)


_only_pool = cache(Pool)


def shared_pool() -> Pool:
    with _CREATING:
        return _only_pool()
