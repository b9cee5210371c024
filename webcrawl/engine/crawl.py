"""The crawl loop of one shift: lease, fetch, read, commit."""

import asyncio
import heapq
import math
import time
from collections import deque
from collections.abc import Coroutine
from contextlib import suppress

from webcrawl.engine.frontier import Batch, Frontier, Lease, Outcome, Page
from webcrawl.engine.lanes import Lane
from webcrawl.engine.obtaining import Obtainer
from webcrawl.engine.reading import Reader
from webcrawl.rules.errors import FatalError, PageError
from webcrawl.rules.interface import Response, Spider
from webcrawl.rules.urls import host_of

COMMIT_SECONDS = 0.1
COMMIT_PAGES = 256
COMMIT_RECORDS = 1000
COMMIT_BYTES = 6_000_000
CHECK_SECONDS = 0.5
"""How often a waiting shift speaks to its frontier."""
MAX_WAIT_SECONDS = 10.0
"""With nothing to do for longer, the shift ends and frees its place."""
MAX_REQUESTS = 512


class Crawl:
    def __init__(self, spider: Spider, obtainer: Obtainer, frontier: Frontier) -> None:
        self.visitor = obtainer.visitor
        self.frontier = frontier
        self.reader = Reader(spider, obtainer, frontier)
        self.width = spider.rules.runtime.workers
        self.lanes: dict[str, Lane] = {}
        self.due: dict[str, float] = {}
        self.twins: dict[bytes, list[Page]] = {}
        """Leased pages by their request, so that pages that make the same one share a download."""
        self.answers: deque[tuple[Page, Response | PageError, Lane]] = deque()
        self.outcomes: list[Outcome] = []
        self.held_bytes = 0
        self.new_pages = self.new_records = 0
        self.running_ahead = 0
        self.is_short_of_pages = False
        self.tasks: set[asyncio.Task[None]] = set()
        self.wake = asyncio.Event()
        self.may_read = asyncio.Event()
        """Clear during a commit: two threads that hand the interpreter to and fro cost more than they gain."""
        self.has_room = asyncio.Event()
        self.failure: BaseException | None = None
        self.is_ending = False
        self.feeder: asyncio.Task[None] | None = None
        self.is_stale = True

    def end_soon(self) -> None:
        """Commits what is read and leaves the rest to the next shift."""
        self.is_ending = True
        self.wake.set()
        for task in self.tasks:  # No request may leave while a commit waits for its turn.
            task.cancel()

    def feed_from(self, feeding: Coroutine[None, None, None]) -> None:
        """The shift stays while this runs. It calls `look_again` when it has added pages to the frontier."""
        self.feeder = self._spawn(feeding)
        self.feeder.add_done_callback(lambda _: self.look_again())

    def look_again(self) -> None:
        self.is_stale = True
        self.wake.set()

    async def run(self) -> float | None:
        """Returns when the run is next due, or None if no page is left. Raises ShiftOver."""
        try:
            wake_at = await self._loop()
        except FatalError:
            self.end_soon()
            await self.frontier.exchange(self._take_batch())  # What was read before still counts.
            raise
        finally:
            self.is_ending = True
            for task in self.tasks:
                task.cancel()
            await asyncio.gather(*self.tasks, return_exceptions=True)
        await self.frontier.exchange(self._take_batch())
        return wake_at

    async def _loop(self) -> float | None:
        exchanged_at = looked_at = 0.0
        while not self.is_ending:
            if self.failure:
                raise self.failure
            self.wake.clear()
            is_idle, is_fed = not (self.twins or self.outcomes or self.due), self.feeder in self.tasks
            if self.is_stale or (is_idle and (not is_fed or time.time() - looked_at > 1)):
                self.is_stale, looked_at = False, time.time()
                self.due = await self.frontier.due_times()
                if is_idle and not (self.due or is_fed):
                    return None
            batch, now = self._take_batch(), time.time()
            batch.wanted = self._wanted(now)
            if not batch.is_empty or now - exchanged_at >= CHECK_SECONDS:
                exchanged_at = now
                self.may_read.clear()
                leases = await self.frontier.exchange(batch)
                if self.is_ending:
                    break
                self._start(leases)
                self.may_read.set()
                await asyncio.sleep(0)  # What arrived meanwhile is read before the next commit.
            elif not is_fed and (due_at := self._next_moment()) > now + MAX_WAIT_SECONDS:
                return due_at
            if self.twins or ((self.due or is_fed) and not self.outcomes):
                await self._rest()
        return time.time()

    async def _rest(self) -> None:
        until_due = min(self.due.values(), default=math.inf) - time.time() if not self.twins else COMMIT_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(min(max(until_due, 0.005), CHECK_SECONDS / 2)):
                await self.wake.wait()

    def _next_moment(self) -> float:
        """The first time at which any request can leave."""
        if self.visitor.under_way or self.answers or self.outcomes:
            return 0.0
        waiting = self.due | dict.fromkeys(self.lanes, 0.0)
        return min((max(at, self.visitor.host(host).pace.next_at) for host, at in waiting.items()), default=0.0)

    def _take_batch(self) -> Batch:
        outcomes, self.outcomes = self.outcomes, []
        self.held_bytes = sum(len(answer.body) for _, answer, _ in self.answers if isinstance(answer, Response))
        self.new_pages = self.new_records = 0
        self.is_short_of_pages = False
        self.reader.forget_marks()
        if self.held_bytes < COMMIT_BYTES:
            self.has_room.set()
        for outcome in outcomes:
            for request in outcome.result.requests:
                if not request.deferred:
                    self.due[host_of(request.url)] = 0.0
            if outcome.retry_at:
                host = host_of(outcome.page.request.url)
                self.due[host] = min(self.due.get(host, math.inf), outcome.retry_at)
        journal = self.visitor.journal
        traffic = journal.take_traffic() if outcomes or self.is_ending else None  # It is not worth a commit of its own.
        return Batch(outcomes, {}, *journal.drain(), journal.held_up_by, traffic=traffic)

    def _wanted(self, now: float) -> dict[str, int]:
        wanted = {
            host: lane.capacity - len(lane.queue)
            for host, lane in self.lanes.items()
            if self.due.get(host, math.inf) <= now and lane.is_low
        }
        if (free := max(1, MAX_REQUESTS // self.width) - len(self.lanes)) > 0:
            # Each process hashes in its own way, so the shifts of one run tend to take different hosts.
            idle = (
                (int(at), hash(host), host) for host, at in self.due.items() if at <= now and host not in self.lanes
            )
            wanted |= {host: Lane(self.visitor.host(host)).capacity for *_, host in heapq.nsmallest(free, idle)}
        return wanted

    def _start(self, leases: dict[str, Lease]) -> None:
        for host, lease in leases.items():
            if lease.next_due_at is None:
                del self.due[host]
            else:
                self.due[host] = lease.next_due_at
            for page in lease.pages:
                self._enqueue(page, host)

    def _enqueue(self, page: Page, host: str) -> None:
        if twins := self.twins.get(page.digest):
            twins.append(page)
            return
        self.twins[page.digest] = [page]
        lane = self.lanes.get(host) or self.lanes.setdefault(host, Lane(self.visitor.host(host)))
        lane.queue.append(page)
        if lane.workers < self.width:
            lane.workers += 1
            self._spawn(self._fetch(lane))

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.failure = error
            self.wake.set()

    async def _fetch(self, lane: Lane) -> None:
        while lane.queue:
            page = lane.queue.popleft()
            answer = await self.reader.obtain(page)
            # Answers that arrive together are read together. Parsing empties the processor's cache,
            # so to alternate with fetching would slow both.
            self.answers.append((page, answer, lane))
            if len(self.answers) == 1:
                self._spawn(self._read())
            self.held_bytes += len(answer.body) if isinstance(answer, Response) else 0
            if self.held_bytes >= COMMIT_BYTES:
                self.has_room.clear()
                await self.has_room.wait()
        lane.workers -= 1
        if not lane.workers:
            del self.lanes[lane.host.name]

    async def _read(self) -> None:
        while self.answers:
            await self.may_read.wait()
            first, answer, lane = self.answers[0]
            for page in self.twins[first.digest]:  # It may grow while a page is read.
                self._add(await self.reader.read(page, answer), lane)
                if not self.may_read.is_set():  # A lease that began meanwhile knows nothing of this answer.
                    await self.may_read.wait()
            del self.twins[first.digest]
            self.answers.popleft()
        # Only now can a commit make room. To ask for one sooner would keep this reading from its turn.
        if self.is_short_of_pages or not self.lanes or self.held_bytes >= COMMIT_BYTES:
            self.wake.set()

    def _add(self, outcome: Outcome, lane: Lane) -> None:
        self.outcomes.append(outcome)
        self.new_records += len(outcome.result.records)
        self.running_ahead -= outcome.page.request.leads
        if requests := outcome.result.requests:
            self.new_pages += len(requests)
            if requests[0].leads and self._may_run_ahead(outcome, lane):
                outcome.ahead = Page(0, requests[0], requests.pop(0).digest())
                self.running_ahead += 1
                self._enqueue(outcome.ahead, host_of(outcome.ahead.request.url))
                return
        self.is_short_of_pages |= lane.is_low and self._has_more_for(lane)
        if self._is_full():
            self.wake.set()

    def _may_run_ahead(self, outcome: Outcome, lane: Lane) -> bool:
        """A chain would otherwise cost one commit a page. It stops to commit once it has found a lane's worth."""
        is_counted = self.visitor.runtime.max_pages or outcome.page.crashes
        return not is_counted and self.new_pages < lane.capacity and not self._is_full()

    def _is_full(self) -> bool:
        return len(self.outcomes) >= COMMIT_PAGES or self.new_records >= COMMIT_RECORDS

    def _has_more_for(self, lane: Lane) -> bool:
        if self.due.get(lane.host.name, math.inf) <= time.time():
            return True
        return self.new_pages >= (lane.capacity if self.running_ahead else 1)
