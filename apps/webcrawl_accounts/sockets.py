"""Holds every websocket to the policy: when it opens, and for as long as it stays open."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error
from django.http import HttpRequest, parse_cookie

from webcrawl.web.rounds import Rounds
from webcrawl_accounts import policy
from webcrawl_accounts.models import User
from webcrawl_accounts.services import users_for_headers

RECHECK_SECONDS = 5.0
POLICY_VIOLATION = 1008
Message = dict[str, Any]


class _Caller(NamedTuple):
    path: str
    authorization: str
    cookie: str
    host: str
    origin: str | None


def _caller(scope: Message) -> _Caller:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    authorization, cookie, host = (headers.get(name, "") for name in ("authorization", "cookie", "host"))
    return _Caller(scope["path"], authorization, cookie, host, headers.get("origin"))


class _SteadySession(SessionStore):
    key_salt = SessionStore().key_salt  # Or it would be made from this class's name.

    def cycle_key(self) -> None:
        """Django asks for it after a change of the secret key, but a websocket cannot hand over the new cookie."""


def _session_user(caller: _Caller) -> User | None:
    # A browser sends its cookie with any site's websocket, so a session counts only from our own pages.
    schemes = ["https"] if settings.SESSION_COOKIE_SECURE else ["https", "http"]
    if caller.origin not in [None, *(f"{scheme}://{caller.host}" for scheme in schemes)]:
        return None
    request = HttpRequest()
    request.session = _SteadySession(parse_cookie(caller.cookie).get(settings.SESSION_COOKIE_NAME))
    return found if isinstance(found := get_user(request), User) else None


def _is_allowed(caller: _Caller, by_token: User | None) -> bool:
    try:
        return (user := by_token or _session_user(caller)) is not None and not policy.refusal(user, "GET", caller.path)
    except Error:  # Pages connect again by themselves.
        return False


def _are_allowed(callers: set[_Caller]) -> dict[_Caller, bool]:
    try:
        users = users_for_headers(caller.authorization for caller in callers)
    except Error:
        return dict.fromkeys(callers, False)
    return {caller: _is_allowed(caller, users.get(caller.authorization)) for caller in callers}


_checks = Rounds(_are_allowed)


async def _until_refused(caller: _Caller) -> None:
    while True:
        await asyncio.sleep(RECHECK_SECONDS - time.monotonic() % RECHECK_SECONDS)  # All sockets in the same round.
        if not await _checks.ask(caller):
            return


class GuardedSockets:
    def __init__(self, application: Callable[..., Any]) -> None:
        self.application = application

    async def __call__(self, scope: Message, receive: Any, send: Callable[[Message], Awaitable[None]]) -> None:
        closing = {"type": "websocket.close", "code": POLICY_VIOLATION}
        if not await _checks.ask(caller := _caller(scope)):
            await send(closing)
            return
        refused = asyncio.create_task(_until_refused(caller))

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
