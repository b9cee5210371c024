"""Keeps a command's child processes alive, and calls its tick, until it is told to stop."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from multiprocessing.sharedctypes import RawArray
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from webcrawl import config
from webcrawl.engine.watchdog import HUNG, TURN_SECONDS, WATCHDOG

TICK_SECONDS = 1.0
STOP_SECONDS = 20.0
HEALTHY_SECONDS = 30

Role = tuple[str, Callable[[], None]]
"""A name, and what a process of its own does."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Child:
    process: BaseProcess
    pages: Any
    """Where its watchdog notes the pages that it is reading."""


def supervise(roles: list[Role], tick: Callable[[], bool], *, started: Callable[[], None]) -> None:
    """`tick` says whether all is well."""
    # Not an Event: a handler that set one while this thread held its lock would wait for ever.
    signals: SimpleQueue[int] = SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.put(received))
    children = [_start(role, RawArray("q", 2)) for role in roles]
    try:
        started()
        while signals.empty():
            for index, child in enumerate(children):
                if not child.process.is_alive():
                    _mourn(child)
                    children[index] = _start(roles[index], child.pages)
            if tick():
                with suppress(OSError):  # A full disk.
                    _health_file().touch()
            with suppress(Empty):
                signals.get(timeout=TICK_SECONDS)
                return
    finally:
        _stop([child.process for child in children])


def _mourn(child: _Child) -> None:
    process, pages = child.process, list(filter(None, child.pages))
    how = "hung" if process.exitcode == -HUNG else f"ended with code {process.exitcode}"
    logger.warning("The %s process %s. Starting another.", process.name, how)
    if process.exitcode == -HUNG and len(pages) == 1 and pages[0] > 0:
        from webcrawl_crawling.recovery import blame_for_hang

        blame_for_hang(pages[0])


def _health_file() -> Path:
    return config.home() / f"healthy-{socket.gethostname()}"


def is_healthy() -> bool:
    return _health_file().exists() and time.time() - _health_file().stat().st_mtime < HEALTHY_SECONDS


def _start(role: Role, pages: Any) -> _Child:
    pages[:] = [0] * len(pages)
    process = multiprocessing.get_context("spawn").Process(target=_as_child, args=(role[1], pages), name=role[0])
    process.start()
    return _Child(process, pages)


def _stop(children: list[BaseProcess]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.join(max(0.0, deadline - time.monotonic()))
        child.kill()


def _as_child(work: Callable[[], None], pages: Any) -> None:
    WATCHDOG.report_to(pages)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the supervisor's, which stops its children in order.
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    work()


def _leave_with_parent() -> None:
    """A supervisor that was killed must leave nothing behind that holds its port or its runs."""
    if parent := multiprocessing.parent_process():
        # The web process's previews may get stuck too. A worker starts the watchdog, and notes its own turns.
        while not wait([parent.sentinel], None if WATCHDOG.is_started else TURN_SECONDS):
            if not WATCHDOG.is_started:
                WATCHDOG.note_turn()
                if WATCHDOG.wants_new_process:
                    os.kill(os.getpid(), signal.SIGTERM)
        os._exit(1)
