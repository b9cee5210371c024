"""`?wait`, outside Django, which keeps a thread for each request that it has open, even for an async view."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.urls import Resolver404, resolve

from webcrawl.db.polling import polled
from webcrawl.web.holds import SCOPE_KEY, Hold
from webcrawl.web.inputs import MAX_BODY_BYTES
from webcrawl_runs.live import Hub
from webcrawl_runs.models import Run

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
AT_ONCE = 6
"""Waiting calls come and end in crowds, and each takes a database connection while it is answered."""


@polled
def _due_among(*run_ids: int) -> QuerySet[Run, int]:
    return Run.objects.filter(pk__in=run_ids, state__in=Run.DUE).values_list("pk", flat=True)


def _poll(known: dict[int, object]) -> dict[int, tuple[object, str]]:
    due = set(_due_among(*known))
    states = {run_id: "" if run_id in due else "over" for run_id in known}
    return {run_id: (state, state) for run_id, state in states.items() if state != known[run_id]}


def _may_wait(scope: Message) -> bool:
    if b"wait=" not in scope["query_string"]:
        return False
    try:
        view = getattr(resolve(scope["path"].removeprefix(scope.get("root_path", ""))).func, "cls", None)
    except Resolver404:
        return False
    declared = getattr(getattr(view, scope["method"].lower(), None), "call", None)
    return bool(declared and declared.waits)


def _reading(scope: Message, run_id: int, seconds: float) -> Message:
    """The same caller's request for the run, so a token that was revoked meanwhile gets nothing."""
    path = f"{scope.get('root_path', '')}/api/v1/runs/{run_id}/"
    headers = [pair for pair in scope["headers"] if pair[0] not in (b"content-length", b"transfer-encoding")]
    query = f"wait={max(0.0, seconds):.2f}".encode()
    return scope | {"method": "GET", "path": path, "raw_path": path.encode(), "query_string": query, "headers": headers}


async def _read_body(receive: Receive) -> bytes | None:
    """Enough of it to tell that it is too large. None if the caller hung up."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if not message.get("more_body") or len(body) > MAX_BODY_BYTES:
            return bytes(body)
    return None


class Waits:
    def __init__(self, django: Callable[..., Awaitable[None]]) -> None:
        self.django = django
        self.hub = Hub(_poll, seconds=0.1)
        self.turns = asyncio.Semaphore(AT_ONCE)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if not _may_wait(scope):
            return await self.django(scope, receive, send)
        if (body := await _read_body(receive)) is None:
            return None
        answer = await self._ask(scope, body, hold := Hold())
        status, deadline = answer[0]["status"], time.monotonic() + hold.seconds
        while hold.seconds:
            if not await self._stays(receive, hold.run_id, deadline):
                return None
            again = _reading(scope, hold.run_id, deadline - time.monotonic())
            answer = await self._ask(again, b"", hold := Hold(is_renewal=True))
            if answer[0]["status"] == 200:
                answer[0]["status"] = status
        for message in answer:
            await send(message)
        return None

    async def _ask(self, scope: Message, body: bytes, hold: Hold) -> list[Message]:
        asked: asyncio.Queue[Message] = asyncio.Queue()
        asked.put_nowait({"type": "http.request", "body": body})
        answer: list[Message] = []

        async def keep(message: Message) -> None:
            answer.append(message)

        async with self.turns:
            await self.django(scope | {SCOPE_KEY: hold}, asked.get, keep)
        return answer

    async def _stays(self, receive: Receive, run_id: int, deadline: float) -> bool:
        """Waits for the run or the deadline. False if the caller hangs up first."""
        changed = asyncio.Event()
        hung_up = asyncio.ensure_future(receive())
        hung_up.add_done_callback(lambda _: changed.set())
        try:
            with self.hub.watch(run_id, changed) as watched, suppress(TimeoutError):
                async with asyncio.timeout(deadline - time.monotonic()):
                    while not (watched.snapshot or hung_up.done()):
                        await changed.wait()
                        changed.clear()
            return not hung_up.done()
        finally:
            hung_up.cancel()
