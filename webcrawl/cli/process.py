"""Prepares a process that crawls."""

import asyncio
import ctypes
import gc
import resource
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import uvloop

_M_MXFAST, _M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = 1, -1, -2, -3, -8
_OPEN_FILES = 8192


def run_until_signalled(
    work: Callable[[asyncio.Event], Coroutine[Any, Any, None]], *, supervised: bool = False
) -> None:
    """The first Ctrl-C or SIGTERM sets the event. A second ends the process, which loses nothing either.

    A supervised process may be told twice, by its supervisor and with its whole group, and is killed if it lingers.
    """

    async def main() -> None:
        stopping, loop = asyncio.Event(), asyncio.get_running_loop()

        def stop(number: int) -> None:
            stopping.set()
            if not supervised:
                loop.remove_signal_handler(number)
                signal.signal(number, signal.SIG_DFL)

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stop, number)
        await work(stopping)

    _tune()
    uvloop.run(main())


def _tune() -> None:
    # The parser takes and frees about a megabyte a page. By default glibc hands that to the kernel each time.
    with suppress(OSError, AttributeError):
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 32 << 20)
        libc.mallopt(_M_MMAP_THRESHOLD, 16 << 20)
        libc.mallopt(_M_MXFAST, 0)  # A freed tree's small blocks would be merged in a second pass.
        libc.mallopt(_M_ARENA_MAX, 1)  # A thread's own heap would grow by a system call for each 4 KB.
        libc.mallopt(_M_TOP_PAD, 1 << 20)
    # What is loaded by now stays for good, so the collector need not walk it again and again.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
    gc.enable()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_OPEN_FILES, hard)), hard))
