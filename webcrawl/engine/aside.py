"""Reads a page on a thread of its own, within limits of time and memory, while the event loop goes on."""

import asyncio
import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from webcrawl.engine.watchdog import MAX_GROWTH_BYTES, WATCHDOG, Overdue, memory_bytes
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Question, Request, Response, Result, Spider

T = TypeVar("T")
TOO_SLOW, TOO_MUCH_MEMORY = "Too slow to read", "Too much memory"
WAITING_FACTOR = 15
"""Code that sleeps or waits uses no processor time, so the clock ends it, after so many times as long."""
_LOOK_SECONDS = 0.05
_GRACE_SECONDS = 0.5
_USUAL_PAGE_BYTES = 20_000_000


@dataclass(frozen=True)
class Allowance:
    seconds: float
    memory_bytes: float
    remedy: str

    def too_slow(self, *, by_clock: bool = False) -> PageError:
        limit = f"{self.seconds * WAITING_FACTOR:.3g} s" if by_clock else f"{self.seconds:.3g} s of processor time"
        message = f"Reading the page took more than the limit of {limit}. {self.remedy}"
        return PageError(TOO_SLOW, f"{message}, or raise runtime.max_parse_seconds.")

    def too_much_memory(self) -> PageError:
        limit = f"the limit of {self.memory_bytes / 1e6:.0f} MB" if self.memory_bytes < float("inf") else "is free"
        return PageError(TOO_MUCH_MEMORY, f"Reading the page took more memory than {limit}. {self.remedy}.")


def allowance_for(spider: Spider, request: Request, response: Response) -> Allowance:
    size = (request.packs and request.limit) or len(response.body)
    seconds = spider.rules.runtime.max_parse_seconds + size // 1_000_000
    if spider.rules.python:  # Its code may load a model.
        return Allowance(seconds, float("inf"), "Look for a loop or a wait in the spider's code")
    return Allowance(seconds, MAX_GROWTH_BYTES * max(1, size / _USUAL_PAGE_BYTES), "Simplify the paths and patterns")


async def parse_aside(spider: Spider, request: Request, response: Response) -> Result | Question:
    return await read_aside(partial(spider.parse, request, response), allowance_for(spider, request, response))


async def read_aside(read: Callable[[], T], allowance: Allowance, page_id: int = 0) -> T:
    """Raises PageError past a limit. A thread that cannot be stopped is left to the watchdog."""
    reading = _Reading(read, page_id)
    began_at, memory = time.monotonic(), memory_bytes()
    reading.start()
    ended = asyncio.wrap_future(reading.ended)
    try:
        while not (await asyncio.wait([ended], timeout=_LOOK_SECONDS))[0]:
            if reading.processor_seconds() > allowance.seconds:
                raise allowance.too_slow()
            if time.monotonic() - began_at > allowance.seconds * WAITING_FACTOR:
                raise allowance.too_slow(by_clock=True)
            if memory_bytes() - memory > allowance.memory_bytes:
                raise allowance.too_much_memory()
    except BaseException as error:
        reading.interrupt()
        if isinstance(error, PageError) and not (await asyncio.wait([ended], timeout=_GRACE_SECONDS))[0]:
            raise Unstoppable(error.cause, error.message) from None
        raise
    if isinstance(reading.error, MemoryError):
        raise allowance.too_much_memory()
    if reading.error:
        raise reading.error
    result: T = reading.result
    return result


class Unstoppable(PageError):
    """The reading goes on, in a library's own code or in a wait, until the process ends."""


class _Reading(threading.Thread):
    def __init__(self, read: Callable[[], Any], page_id: int) -> None:
        super().__init__(name="reading", daemon=True)
        self.read, self.context = read, copy_context()
        self.page_id = page_id
        self.result: Any = None
        self.error: BaseException | None = None
        self.ended: Future[None] = Future()
        self.clock: int | None = None
        self.began_at = time.process_time()
        self.may_be_interrupted = True
        self.interrupting = threading.Lock()

    def run(self) -> None:
        with suppress(AttributeError):
            self.clock = time.pthread_getcpuclockid(threading.get_ident())
        try:
            try:
                WATCHDOG.begin_aside(self.page_id)
                self.result = self.context.run(self.read)
            finally:
                with self.interrupting:
                    self.may_be_interrupted = False
        except BaseException as error:
            self.error = error
        WATCHDOG.end_aside()
        self.ended.set_result(None)

    def processor_seconds(self) -> float:
        """The whole process's, on a system that has no clock for a thread."""
        try:
            return time.process_time() - self.began_at if self.clock is None else time.clock_gettime(self.clock)
        except OSError:
            return 0  # The thread has just ended.

    def interrupt(self) -> None:
        with self.interrupting:
            if self.may_be_interrupted:
                WATCHDOG.abandon(self)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident or 0), ctypes.py_object(Overdue))
