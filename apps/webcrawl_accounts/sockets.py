"""Holds every websocket to the policy: when it opens, and for as long as it stays open."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error
from django.http import HttpRequest, parse_cookie

from webcrawl_accounts import policy
from webcrawl_accounts.models import User
from webcrawl_accounts.services import user_for_header

RECHECK_SECONDS = 5.0
POLICY_VIOLATION = 1008
Message = dict[str, Any]


class _SteadySession(SessionStore):
    key_salt = SessionStore().key_salt  # Or it would be made from this class's name.

    def cycle_key(self) -> None:
        """Django asks for it after a change of the secret key, but a websocket cannot hand over the new cookie."""


def _user(headers: dict[str, str]) -> User | None:
    if user := user_for_header(headers.get("authorization", "")):
        return user
    # A browser sends its cookie with any site's websocket, so a session counts only from our own pages.
    schemes = ["https"] if settings.SESSION_COOKIE_SECURE else ["https", "http"]
    if "origin" in headers and headers["origin"] not in [f"{scheme}://{headers.get('host')}" for scheme in schemes]:
        return None
    request = HttpRequest()
    request.session = _SteadySession(parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME))
    return found if isinstance(found := get_user(request), User) else None


def _is_allowed(scope: Message) -> bool:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    try:
        return (user := _user(headers)) is not None and not policy.refusal(user, "GET", scope["path"])
    except Error:  # Pages connect again by themselves.
        return False


async def _until_refused(scope: Message) -> None:
    while True:
        await asyncio.sleep(RECHECK_SECONDS)
        if not await database_sync_to_async(_is_allowed)(scope):
            return


class GuardedSockets:
    def __init__(self, application: Callable[..., Any]) -> None:
        self.application = application

    async def __call__(self, scope: Message, receive: Any, send: Callable[[Message], Awaitable[None]]) -> None:
        closing = {"type": "websocket.close", "code": POLICY_VIOLATION}
        if not await database_sync_to_async(_is_allowed)(scope):
            await send(closing)
            return
        refused = asyncio.create_task(_until_refused(scope))

        async def receive_until_refused() -> Message:
            """The consumer is told that the client left, so that it tidies up as usual."""
            message = asyncio.ensure_future(receive())
            try:
                await asyncio.wait([message, refused], return_when=asyncio.FIRST_COMPLETED)
                return message.result() if message.done() else closing | {"type": "websocket.disconnect"}
            finally:
                message.cancel()

        try:
            await self.application(scope, receive_until_refused, send)
            if refused.done():
                await send(closing)
        finally:
            refused.cancel()
