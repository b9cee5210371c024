"""Django writes a request's whole body to disk before it asks who sent it. This stops one that no view would take."""

from collections.abc import Awaitable, Callable
from typing import Any

from webcrawl.rules.values import dump_json
from webcrawl.web.api import error_body
from webcrawl.web.inputs import MAX_BODY_BYTES

CUT_OFF_BYTES = 4 * MAX_BODY_BYTES
"""Above the views' own limits, whose messages say more."""

Application = Callable[..., Awaitable[None]]


def with_bounded_bodies(inner: Application) -> Application:
    async def application(scope: Any, receive: Callable[[], Awaitable[Any]], send: Application) -> None:
        size = 0

        async def counting() -> Any:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) <= CUT_OFF_BYTES:
                return message
            refusal = error_body(f"The request is larger than the limit of {MAX_BODY_BYTES / 1e6:g} MB.")
            headers = [(b"content-type", b"application/json"), (b"connection", b"close")]
            await send({"type": "http.response.start", "status": 413, "headers": headers})
            await send({"type": "http.response.body", "body": dump_json(refusal).encode()})
            return {"type": "http.disconnect"}

        await inner(scope, counting, send)

    return application
