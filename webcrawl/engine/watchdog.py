"""Watches a process's reading of pages, from a thread of its own.

A reading that holds the event loop is interrupted by a signal. One that is stuck in a library's own code cannot be, so
a supervised process then ends, and leaves the page's id where its supervisor finds it.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import MutableSequence
from types import FrameType

HANG_SECONDS = 10
"""Of processor time, without a turn of the event loop."""
BLOCKED_SECONDS = 60
MAX_GROWTH_BYTES = 800_000_000
HUNG = signal.SIGPROF
ON_LOOP, ASIDE = 0, 1
TURN_SECONDS = 0.5
"""So short that 40 cores at work together cannot use up HANG_SECONDS between two turns."""
_USUAL_SWITCH_SECONDS = sys.getswitchinterval()
_LOOK_SECONDS = 0.5
_GRACE_SECONDS = 2


class Overdue(BaseException):
    """Not an Exception, which a spider's code or a library might swallow."""


def memory_bytes() -> int:
    """Resident. Zero on a system that does not tell it so cheaply."""
    try:
        with open("/proc/self/statm", "rb") as file:  # noqa: PTH123
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0


class Watchdog:
    def __init__(self) -> None:
        self.pages: MutableSequence[int] = [0, 0]
        """Those being read, at ON_LOOP and ASIDE. Negative if it is not known which."""
        self.due_at = 0.0
        """When the reading on the loop is overdue. Zero if there is none."""
        self.minds_memory = False
        self.is_supervised = self.is_started = False
        self._looks_since_turn = 0
        self._aside: dict[int, int] = {}
        self._abandoned: list[tuple[threading.Thread, float]] = []
        self._lock = threading.Lock()

    def start(self) -> None:
        if not self.is_started and threading.current_thread() is threading.main_thread():
            self.is_started = True
            signal.signal(signal.SIGUSR2, self._interrupt)
            threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def report_to(self, pages: MutableSequence[int]) -> None:
        """`pages` is memory that the supervisor shares."""
        self.pages, self.is_supervised = pages, True

    def note_turn(self) -> None:
        """The kernel keeps this timer, since stuck code may never let another thread have the interpreter."""
        if self.is_supervised:
            self._looks_since_turn = 1
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)

    def expect_no_turns(self) -> None:
        self._looks_since_turn = 0
        if self.is_supervised:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def begin_aside(self, page_id: int) -> None:
        with self._lock:
            self._aside[threading.get_ident()] = page_id or -1
            self._name_aside()

    def end_aside(self) -> None:
        with self._lock:
            self._aside.pop(threading.get_ident(), None)
            self._name_aside()

    def _name_aside(self) -> None:
        self.pages[ASIDE] = -1 if len(self._aside) > 1 else sum(self._aside.values())
        # Or the loop waits 5 ms for the interpreter after each system call, and for each line that libcurl hands it.
        sys.setswitchinterval(_USUAL_SWITCH_SECONDS / 50 if self._aside else _USUAL_SWITCH_SECONDS)

    def abandon(self, thread: threading.Thread) -> None:
        with self._lock:
            self._abandoned = [*(one for one in self._abandoned if one[0].is_alive()), (thread, time.monotonic())]
            self._aside.pop(thread.ident or 0, None)  # Its page is dealt with.
            self._name_aside()

    @property
    def wants_new_process(self) -> bool:
        now = time.monotonic()
        return self.is_supervised and any(t.is_alive() and now - at > _GRACE_SECONDS for t, at in self._abandoned)

    def _watch(self) -> None:
        """It counts its looks, not the time, so that a machine that slept is no hang."""
        seen_due_at, memory = 0.0, 0
        while True:
            time.sleep(_LOOK_SECONDS)
            self._looks_since_turn += bool(self._looks_since_turn)
            if (due_at := self.due_at) and due_at != seen_due_at:
                seen_due_at, memory = due_at, memory_bytes()
            is_swelling = due_at and self.minds_memory and memory_bytes() - memory > MAX_GROWTH_BYTES
            if self.is_supervised and (is_swelling or self._looks_since_turn * _LOOK_SECONDS > BLOCKED_SECONDS):
                os.kill(os.getpid(), HUNG)
            if 0 < due_at < time.monotonic():
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR2)

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        while frame and "importlib" not in frame.f_code.co_filename:  # A module must not be left half loaded.
            frame = frame.f_back
        if not frame and 0 < self.due_at < time.monotonic():
            self.due_at = 0.0
            raise Overdue


WATCHDOG = Watchdog()
