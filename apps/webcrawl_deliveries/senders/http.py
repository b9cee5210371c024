"""Requests to one address. No redirect is followed and no proxy is used, so credentials go nowhere else."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPSConnection
from string import punctuation
from urllib.parse import SplitResult, quote, unquote

from webcrawl import __version__
from webcrawl_deliveries.senders.base import ANSWER_SECONDS, CONNECT_SECONDS, DeliveryError, Target


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    retry_after: str

    @property
    def is_ok(self) -> bool:
        return 200 <= self.status < 300

    def error(self, advice: str = "") -> DeliveryError:
        wait = int(self.retry_after[:6]) if self.retry_after.isdecimal() else 0
        return DeliveryError(f"The server answered {self.status}. {advice}".strip(), wait_seconds=wait)


def ask(target: Target, method: str, path: str, body: bytes | None, headers: Mapping[str, str], limit: int) -> Reply:
    own = {name.lower(): value for name, value in target.output.headers.items() if name.lower() != "host"}
    return exchange(target.parts, method, path, body, {**own, **headers}, limit=limit, answer_seconds=ANSWER_SECONDS)


def exchange(
    server: SplitResult,
    method: str,
    path: str,
    body: bytes | None,
    headers: Mapping[str, str],
    *,
    limit: int,
    answer_seconds: float,
) -> Reply:
    """Reads up to `limit` bytes of the answer."""
    sent = {"user-agent": f"webcrawl/{__version__}", "content-type": "application/json"}
    if server.username or server.password:
        login = unquote(f"{server.username or ''}:{server.password or ''}")
        sent["authorization"] = "Basic " + b64encode(login.encode()).decode()
    kind = HTTPSConnection if server.scheme == "https" else HTTPConnection
    connection = kind(server.hostname or "", server.port or kind.default_port, timeout=CONNECT_SECONDS)
    try:
        connection.connect()
        connection.sock.settimeout(answer_seconds)
        connection.request(method, quote(path, safe=punctuation), body, {**sent, **headers})
        answer = connection.getresponse()
        return Reply(answer.status, answer.read(limit), answer.getheader("Retry-After", ""))
    finally:
        connection.close()
