"""One request and its answer. Redirects, cookies, robots.txt and pacing are the visitor's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from multidict import CIMultiDict, CIMultiDictProxy

from webcrawl.engine.proxies import Proxy


@dataclass(slots=True)
class Outgoing:
    method: str
    url: str
    headers: dict[str, str]
    body: str | None
    limit: int
    """The most bytes that the answer's body may unpack to."""
    proxy: Proxy | None = None
    packs: bool = False
    """A large body may be handed over gzipped."""


@dataclass(slots=True)
class Answer:
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes
    challenge: str = ""
    """What the visitor found it to be, if it is a block page."""

    @classmethod
    def of(cls, status: int, headers: Mapping[str, str], body: bytes) -> "Answer":
        return cls(status, CIMultiDictProxy(CIMultiDict(headers)), body)

    @property
    def location(self) -> str:
        return header_text(self.headers.get("Location", ""))


def header_text(header: str) -> str:
    """Bytes that are not UTF-8 reach us as lone surrogates, which nothing can store."""
    if header.isascii():
        return header
    return "".join(f"%{ord(c) - 0xDC00:02X}" if "\udc80" <= c <= "\udcff" else c for c in header)


class Fetcher(Protocol):
    async def fetch(self, request: Outgoing) -> Answer:
        """Raises PageError, or ProxyFault for a request with a proxy."""

    async def close(self) -> None: ...
