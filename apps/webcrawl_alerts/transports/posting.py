"""Channels that are one web address."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from webcrawl.rules.values import dump_json
from webcrawl.web.query import BadInput
from webcrawl_alerts.transports.base import ANSWER_SECONDS
from webcrawl_deliveries.senders.base import SetupError
from webcrawl_deliveries.senders.http import Reply, exchange

_MAX_ANSWER_BYTES = 10_000
_PASSING = (408, 425, 429)


def web_address(url: str, example: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and len(url.split()) == 1:
            return url.partition("#")[0]
    raise BadInput("url", f"Paste the whole address. It looks like {example}")


def post(url: str, payload: Any, headers: Mapping[str, str] | None = None) -> Reply:
    """Raises unless the status is a success."""
    parts, body = urlsplit(url), dump_json(payload).encode()
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    reply = exchange(parts, "POST", path, body, headers or {}, limit=_MAX_ANSWER_BYTES, answer_seconds=ANSWER_SECONDS)
    if reply.is_ok:
        return reply
    said = "" if reply.body.lstrip().startswith(b"<") else reply.body.decode(errors="replace")
    error = reply.error("Redirects are not followed: enter the final address." if reply.status < 400 else said)
    raise error if reply.status >= 500 or reply.status in _PASSING else SetupError(str(error))
