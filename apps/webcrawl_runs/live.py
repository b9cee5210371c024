"""One loop per web process polls what is being watched, however many people watch it."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import Error, connection

POLL_SECONDS = 0.5

logger = logging.getLogger(__name__)

Poll = Callable[[dict[int, object]], dict[int, tuple[object, str]]]
"""Given each watched key's last signature, gives a new signature and a snapshot for those that changed."""


@dataclass
class Watched:
    signature: object = None
    snapshot: str = ""
    watchers: set[asyncio.Event] = field(default_factory=set)


class Hub:
    def __init__(self, poll: Poll, seconds: float = POLL_SECONDS) -> None:
        self.seconds = seconds
        self.poll = poll
        self.watched: dict[int, Watched] = {}
        self.task: asyncio.Task[None] | None = None
        self.thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="live")

    @contextmanager
    def watch(self, key: int, changed: asyncio.Event) -> Iterator[Watched]:
        """A slow watcher skips snapshots, and holds up nobody."""
        watched = self.watched.setdefault(key, Watched())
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
                del self.watched[key]

    async def _loop(self) -> None:
        while self.watched:
            known = {key: watched.signature for key, watched in self.watched.items()}
            changes = await asyncio.get_running_loop().run_in_executor(self.thread, self._poll_safely, known)
            for key, (signature, snapshot) in changes.items():
                if watched := self.watched.get(key):
                    watched.signature, watched.snapshot = signature, snapshot
                    for changed in watched.watchers:
                        changed.set()
            await asyncio.sleep(self.seconds)

    def _poll_safely(self, known: dict[int, object]) -> dict[int, tuple[object, str]]:
        try:
            return self.poll(known)
        except Error as error:
            logger.warning("The database cannot be used: %s", error)
            connection.close()
            return {}
