"""One request and its answer. Redirects, cookies, robots.txt and pacing are the visitor's."""

from dataclasses import dataclass
from typing import Protocol

from multidict import CIMultiDictProxy


@dataclass(slots=True)
class Answer:
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes


class Fetcher(Protocol):
    async def fetch(self, method: str, url: str, headers: dict[str, str], body: str | None, limit: int) -> Answer:
        """Raises PageError. `limit` is the most bytes that the body may unpack to."""

    async def close(self) -> None: ...
