"""One loop per web process polls the runs that are being watched, however many people watch each."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import Error, connection

POLL_SECONDS = 0.25

logger = logging.getLogger(__name__)

Poll = Callable[[dict[int, object]], dict[int, tuple[object, str]]]
"""Given each watched run's last signature, gives a new signature and a snapshot for those that changed."""


@dataclass
class Watched:
    signature: object = None
    snapshot: str = ""
    watchers: set[asyncio.Event] = field(default_factory=set)


class Hub:
    def __init__(self, poll: Poll) -> None:
        self.poll = poll
        self.runs: dict[int, Watched] = {}
        self.task: asyncio.Task[None] | None = None
        self.thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="live")

    @contextmanager
    def watch(self, run_id: int, changed: asyncio.Event) -> Iterator[Watched]:
        """A slow watcher skips snapshots, and holds up nobody."""
        watched = self.runs.setdefault(run_id, Watched())
        watched.watchers.add(changed)
        if watched.snapshot:
            changed.set()
        if self.task is None or self.task.done():
            self.task = asyncio.create_task(self._loop(), context=contextvars.Context())
        try:
            yield watched
        finally:
            watched.watchers.discard(changed)
            if not watched.watchers:
                del self.runs[run_id]

    async def _loop(self) -> None:
        while self.runs:
            known = {run_id: watched.signature for run_id, watched in self.runs.items()}
            changes = await asyncio.get_running_loop().run_in_executor(self.thread, self._poll_safely, known)
            for run_id, (signature, snapshot) in changes.items():
                if watched := self.runs.get(run_id):
                    watched.signature, watched.snapshot = signature, snapshot
                    for changed in watched.watchers:
                        changed.set()
            await asyncio.sleep(POLL_SECONDS)

    def _poll_safely(self, known: dict[int, object]) -> dict[int, tuple[object, str]]:
        try:
            return self.poll(known)
        except Error as error:
            logger.warning("The database cannot be used: %s", error)
            connection.close()
            return {}
