"""A process's part in the shared budgets. One broker speaks to their keeper for all its shifts, in one call."""

import asyncio
import contextvars
import logging
import time
import uuid
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from webcrawl.engine.sharing import Ask, Budget, Grant, Holder, settle_all

SYNC_SECONDS = 0.25
"""How soon a holder learns that it must share."""
IDLE_SECONDS = 1.0
_REST_SECONDS = 0.01
_LEAST_SLOT_SECONDS = 0.05

Ledger = Callable[[list[Ask]], Awaitable[tuple[dict[tuple[str, str], Grant], float]]]
"""Gives the grants, and the moment on this machine's clock that they count from."""

logger = logging.getLogger(__name__)


class OwnLedger:
    """For a visitor that shares with nobody."""

    def __init__(self) -> None:
        self.budgets: dict[str, Budget] = {}

    async def __call__(self, asks: list[Ask]) -> tuple[dict[tuple[str, str], Grant], float]:
        now = time.time()
        return settle_all(self.budgets, asks, {}, now=now), now


class Share:
    """One holder's part of one budget. It joins at the first request, and leaves when it has been idle."""

    def __init__(self, broker: "Broker", holder: Holder, name: str, limit: int) -> None:
        self.broker = broker
        self.holder = holder
        self.name = name
        self.limit = limit
        self.gap_seconds = 0.0
        self.on_grant: Callable[[Grant, float], None] | None = None
        self.permits = self.in_use = self.ready = 0
        self.peak = self.last_peak = 0
        """The most permits that it had a use for, in this second and the one before."""
        self.is_urgent = False
        self.used_at = self.paused_until = self.peak_since = 0.0
        self.waiters: deque[asyncio.Future[None]] = deque()
        self.slots: deque[float] = deque()
        self.has_slots = asyncio.Event()

    @property
    def is_full(self) -> bool:
        """Whether `acquire` is known to have to wait for a request to end."""
        return self.in_use + len(self.waiters) >= (self.permits if self in self.broker.shares else self.limit)

    async def acquire(self) -> None:
        if self.in_use < self.permits:
            self.in_use += 1
            self.peak = max(self.peak, self.in_use)
            return
        if self.permits:
            self.peak = self.limit
        self.waiters.append(waiter := asyncio.get_running_loop().create_future())
        if self not in self.broker.shares:
            self.broker.hurry(self)
        try:
            await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled():
                self.release()
            with suppress(ValueError):
                self.waiters.remove(waiter)
            raise

    def release(self) -> None:
        self.in_use -= 1
        self.used_at = time.time()
        if self.in_use >= self.permits:  # Another holder waits for this permit.
            self.broker.hurry(self)
        elif self.waiters:
            self._admit()

    def _admit(self) -> None:
        while self.waiters and self.in_use < self.permits:
            if not (waiter := self.waiters.popleft()).done():
                self.in_use += 1
                waiter.set_result(None)

    async def next_slot(self, waiting: int, gap_seconds: float) -> float:
        """When the next request may leave. For one caller at a time, who holds a permit."""
        stale = time.time() - max(gap_seconds, _LEAST_SLOT_SECONDS)
        while self.slots and self.slots[0] < stale:  # To use it now would crowd the slots of others.
            self.slots.popleft()
        ready = max(1, min(waiting, self.permits - self.in_use + 1))
        while not self.slots:
            self.has_slots.clear()
            self._want_slots(ready)
            await self.has_slots.wait()
        slot = self.slots.popleft()
        if (len(self.slots) + 1) * gap_seconds < _LEAST_SLOT_SECONDS:  # The answer would come too late otherwise.
            self._want_slots(ready)
        return slot

    def _want_slots(self, ready: int) -> None:
        if not self.ready:
            self.ready = ready
            self.broker.hurry(self)

    def pause_all(self, until: float) -> None:
        self.paused_until = until
        self.broker.hurry(self)

    def ask(self, now: float, *, is_leaving: bool = False) -> Ask:
        is_leaving |= not (self.in_use or self.waiters) and now - self.used_at > IDLE_SECONDS
        if is_leaving:
            self.permits = self.ready = 0
            self.broker.shares.discard(self)
        self.is_urgent = False
        holding, pause = max(self.permits, self.in_use), max(0.0, self.paused_until - now)
        if now - self.peak_since >= 1:
            self.last_peak, self.peak, self.peak_since = self.peak * (not is_leaving), 0, now
        wanted = min(self.limit, max(1, self.peak, self.last_peak, self.in_use + len(self.waiters)))
        return Ask(self.name, self.holder, self.limit, self.gap_seconds, holding, wanted, self.ready, pause, is_leaving)

    def take(self, grant: Grant, at: float) -> None:
        if self.in_use < self.permits > grant.permits:
            self.broker.hurry(self)  # To say that it has let go of the rest.
        self.permits = grant.permits
        if self.on_grant:
            self.on_grant(grant, at)
        if grant.slots:
            self.ready = 0
            self.slots.extend(at + seconds for seconds in grant.slots)
            self.has_slots.set()
        self._admit()


class Broker:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.shares: set[Share] = set()
        self.wake = asyncio.Event()
        self.is_down = False
        self.task: asyncio.Task[None] | None = None

    def hurry(self, share: Share) -> None:
        share.is_urgent = True
        self.shares.add(share)
        self.wake.set()
        if self.task is None or self.task.done():
            self.task = asyncio.create_task(self._loop(), context=contextvars.Context())  # It is no one run's.

    async def _loop(self) -> None:
        all_due_at = 0.0
        while self.shares:
            self.wake.clear()
            if are_all_due := (now := time.time()) >= all_due_at:
                all_due_at = now + SYNC_SECONDS
            await self.settle({share: share.ask(now) for share in list(self.shares) if are_all_due or share.is_urgent})
            await asyncio.sleep(_REST_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(max(0.0, all_due_at - time.time())):
                    await self.wake.wait()

    async def settle(self, asks: dict[Share, Ask]) -> None:
        if not asks:
            return
        try:
            grants, at = await self.ledger(list(asks.values()))
        except Exception as error:  # Those who wait are asked for again. The claims of those who left expire.
            if not self.is_down:
                logger.warning("The host budgets cannot be reached, so requests wait: %s", error)
            self.is_down = True
            return
        self.is_down = False
        for share, ask in asks.items():
            if share in self.shares and not ask.is_leaving:
                share.take(grants[share.name, share.holder.name], at)


class Account:
    """One holder's shares. A budget is named by its host; one for anything else has a space in its name."""

    def __init__(self, broker: Broker | None = None, holder: Holder | None = None) -> None:
        self.broker = broker or Broker(OwnLedger())
        self.holder = holder or Holder(name := uuid.uuid4().hex, name)
        self.shares: dict[str, Share] = {}

    def share(self, name: str, limit: int) -> Share:
        if (share := self.shares.get(name)) is None:
            share = self.shares[name] = Share(self.broker, self.holder, name, limit)
        share.limit = limit
        return share

    async def close(self) -> None:
        joined, now = self.broker.shares.intersection(self.shares.values()), time.time()
        await self.broker.settle({share: share.ask(now, is_leaving=True) for share in joined})
