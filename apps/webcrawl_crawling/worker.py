"""A worker process: many shifts on one event loop, since a polite crawl mostly waits."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from django.conf import settings
from django.db import Error

from webcrawl.db.thread import ahead_of_commits
from webcrawl.engine.watchdog import TURN_SECONDS, WATCHDOG
from webcrawl_crawling.claiming import claim_next, priority_waiting
from webcrawl_crawling.crew import Crew, open_crew
from webcrawl_crawling.heartbeat import BEAT_SECONDS, Heart, NodeIdentity

MAX_SHIFTS = 256
SLICE_SECONDS = 60.0
POLL_SECONDS = 0.2
IDLE_POLL_SECONDS = 0.6
IDLE_AFTER_SECONDS = 10
BROKER_POLL_SECONDS = 3.0
"""With a broker, a worker looks by itself only in case the broker is down."""

logger = logging.getLogger(__name__)


async def work(node: NodeIdentity, stopping: asyncio.Event) -> None:
    """Until `stopping` is set; then every shift hands its run back."""
    async with _watched(stopping), open_crew() as crew:
        worker, heart = _Worker(crew, node.pools), Heart(node, crew.name)
        if settings.BROKER_URL:
            from webcrawl.celery import consume_shifts

            loop = asyncio.get_running_loop()
            consume_shifts(node.pools, crew.name, lambda: worker.called_from_broker(loop))
        async with asyncio.TaskGroup() as tasks:
            beating = tasks.create_task(worker.keep_beating(heart))
            claiming = tasks.create_task(worker.keep_claiming())
            await stopping.wait()
            worker.is_stopping = True
            worker.look.set()
            await claiming  # To cancel it could leave a claim without its shift.
            beating.cancel()
    with suppress(Error):
        await heart.stop()


@asynccontextmanager
async def _watched(stopping: asyncio.Event) -> AsyncIterator[None]:
    """Only the process's end gets rid of a reading that cannot be stopped."""

    async def show_life() -> None:
        while True:
            WATCHDOG.note_turn()
            if WATCHDOG.wants_new_process:
                stopping.set()
            await asyncio.sleep(TURN_SECONDS)

    WATCHDOG.start()
    showing = asyncio.create_task(show_life())
    try:
        yield
    finally:
        showing.cancel()
        WATCHDOG.expect_no_turns()


class _Worker:
    def __init__(self, crew: Crew, pools: list[str]) -> None:
        self.crew = crew
        self.pools = pools
        self.look = asyncio.Event()
        self.is_draining = self.is_stopping = False
        self.busy_at = time.monotonic()

    def called_from_broker(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop is closed: the process is ending.
            loop.call_soon_threadsafe(self.look.set)

    async def keep_beating(self, heart: Heart) -> None:
        while True:
            with suppress(Error):
                was_draining, self.is_draining = self.is_draining, await heart.beat()
                if was_draining and not self.is_draining:
                    self.look.set()
            if self.is_draining:
                self.crew.hand_back_all()
            await asyncio.sleep(BEAT_SECONDS)

    async def keep_claiming(self) -> None:
        while not self.is_stopping:
            self.look.clear()
            try:
                if not self.is_draining and await self._take_due_run():
                    await asyncio.sleep(len(self.crew.shifts) * 0.0002)  # The less busy worker gets the next one.
                    continue
            except Error as error:
                logger.warning("The database cannot be used: %s", error)
                await asyncio.sleep(1)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.look.wait(), self._rest_seconds())

    def _rest_seconds(self) -> float:
        if settings.BROKER_URL:
            return BROKER_POLL_SECONDS
        if self.crew.shifts:
            self.busy_at = time.monotonic()
        return POLL_SECONDS if time.monotonic() - self.busy_at < IDLE_AFTER_SECONDS else IDLE_POLL_SECONDS

    async def _take_due_run(self) -> bool:
        if len(self.crew.shifts) >= MAX_SHIFTS:
            if (priority := await ahead_of_commits(priority_waiting)(self.pools)) is not None:
                self._make_room(priority)
            return False
        if shift := await ahead_of_commits(claim_next)(self.pools, self.crew.name):
            self.crew.start(shift, then=self.look.set)
        return shift is not None

    def _make_room(self, priority: int) -> None:
        """At once for a more urgent run, or where other workers have the run too. Equals take turns."""
        shifts = self.crew.shifts.values()
        if len(shifts) < MAX_SHIFTS or any(working.ending.is_set() for working in shifts):
            return
        least = min(shifts, key=lambda working: (working.shift.leads, working.shift.run.priority, working.began_at))
        its_priority, is_old = least.shift.run.priority, time.monotonic() - least.began_at >= SLICE_SECONDS
        if not least.shift.leads or its_priority < priority or (its_priority == priority and is_old):
            least.ending.set()
