"""Time limits for requests, all watched by one timer. A timer for each costs a seventh of a request."""

import asyncio
import time
from typing import Any

_CHECK_SECONDS = 0.05


class Deadlines:
    def __init__(self) -> None:
        self.ends: dict[asyncio.Task[Any], float] = {}
        self.is_watching = False

    def begin(self, at: float) -> asyncio.Task[Any]:
        """The calling task is cancelled if it has not called `end` by then."""
        task = asyncio.current_task()
        assert task is not None
        self.ends[task] = at
        if not self.is_watching:
            self.is_watching = True
            task.get_loop().call_later(_CHECK_SECONDS, self._check)
        return task

    def end(self, task: asyncio.Task[Any]) -> None:
        """Raises TimeoutError in place of the cancellation, unless someone else has cancelled the task too."""
        if self.ends.pop(task, None) is None and task.uncancel() == 0:
            raise TimeoutError

    def _check(self) -> None:
        now = time.time()
        for task in [task for task, at in self.ends.items() if at <= now]:
            del self.ends[task]
            task.cancel()
        self.is_watching = bool(self.ends)
        if self.is_watching:
            asyncio.get_running_loop().call_later(_CHECK_SECONDS, self._check)
