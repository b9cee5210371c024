"""The shifts of one process. One watch renews all their leases, and ends those that were taken away."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from django.db import Error, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from webcrawl.db.fullness import free_reserve, full_disk, keep_reserve
from webcrawl.db.polling import polled
from webcrawl.db.thread import DatabaseThread
from webcrawl.logs import about_run
from webcrawl_crawling.leaving import release_shift, suspend
from webcrawl_crawling.presence import present
from webcrawl_crawling.shifts import work_shift
from webcrawl_hosts.ledger import drop_claims, shared_broker
from webcrawl_runs.leases import LEASE
from webcrawl_runs.models import Shift
from webcrawl_spiders.models import Spider

WATCH_SECONDS = 0.25
"""How soon a shift notices a pause or a cancel."""
RENEW_SECONDS = 2.0

logger = logging.getLogger(__name__)

# Not the thread of the commits: one that waits for a lock must not cost every other shift its lease.
in_watch_thread = DatabaseThread("watch")


@dataclass(frozen=True)
class Working:
    shift: Shift
    ending: asyncio.Event = field(default_factory=asyncio.Event)
    began_at: float = field(default_factory=time.monotonic)


class Crew:
    def __init__(self, name: str) -> None:
        self.name = name
        self.broker = shared_broker()
        self.shifts: dict[asyncio.Task[None], Working] = {}
        self.is_closing = False
        self.has_started = asyncio.Event()

    def start(self, shift: Shift, then: Callable[[], object] | None = None) -> asyncio.Task[None]:
        working = Working(shift)
        task = asyncio.create_task(self._work(working))
        self.shifts[task] = working
        self.has_started.set()
        task.add_done_callback(self.shifts.pop)
        if then:
            task.add_done_callback(lambda _: then())
        return task

    def hand_back_all(self) -> None:
        for working in self.shifts.values():
            working.ending.set()

    async def _work(self, working: Working) -> None:
        shift = working.shift
        try:
            if not shift.run.foreground:
                keep_reserve()
                about_run.set((await _spider_name(shift.run.spider_id), shift.run_id))
            await work_shift(shift, self.broker, working.ending)
        except (Error, OSError) as error:
            if shift.run.foreground:
                raise
            if disk := full_disk(error):  # To go on would fetch the same pages again and again.
                logger.error("%s Run %s stops until it is resumed.", disk, shift.run_id)
                free_reserve()
                await self._insist(partial(suspend, shift, f"{disk} Free some space, then resume the run."))
                await self._insist(partial(in_watch_thread(drop_claims), shift.holder.name))
                return
            logger.warning("Run %s could not be written to, and goes on when it can be: %s", shift.run_id, error)
            await self._insist(partial(release_shift, shift))

    async def _insist(self, leave: Callable[[], Awaitable[None]]) -> None:
        """The shift's lease would run out by itself, but later, and its pages would be blamed for a crash."""
        while not self.is_closing:
            try:
                await leave()
                return
            except Error:
                await asyncio.sleep(1)

    async def watch(self) -> None:
        """On the event loop, so that the leases of a process whose loop hangs run out."""
        renewed_at = time.monotonic()
        while True:
            if not self.shifts:
                self.has_started.clear()
                await self.has_started.wait()
            await asyncio.sleep(WATCH_SECONDS)
            if not (watched := {working.shift.pk: working for working in self.shifts.values()}):
                continue
            try:
                for lost in watched.keys() - await _still_ours(self.name):
                    watched[lost].ending.set()
                if time.monotonic() - renewed_at >= RENEW_SECONDS:
                    await _renew(list(watched))
                    renewed_at = time.monotonic()
            except Error:
                pass  # Each shift meets the same error at its next write, and says so.


@asynccontextmanager
async def open_crew() -> AsyncIterator[Crew]:
    """At the end, every shift hands its run back."""
    with present() as name:
        crew = Crew(name)
        watch = asyncio.create_task(crew.watch())
        try:
            yield crew
        finally:
            crew.is_closing = True
            crew.hand_back_all()
            await asyncio.gather(*crew.shifts, return_exceptions=True)
            watch.cancel()


@in_watch_thread
def _spider_name(spider_id: int) -> str | None:
    return Spider.objects.filter(pk=spider_id).values_list("name", flat=True).first()


@in_watch_thread
@polled
def _still_ours(worker: str) -> QuerySet[Shift, int]:
    return Shift.objects.filter(worker=worker).values_list("pk", flat=True)


@in_watch_thread
@transaction.atomic
def _renew(ids: list[int]) -> None:
    free = Shift.objects.filter(pk__in=ids).select_for_update(skip_locked=True)  # A locked one is being ended.
    Shift.objects.filter(pk__in=free.values("pk")).update(expires_at=Now() + LEASE)
