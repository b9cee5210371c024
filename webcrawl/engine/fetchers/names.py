"""Host names, looked up once a minute. libcurl is told the addresses, so that one resolver serves it and the guard."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable

_KNOWN_SECONDS, _UNKNOWN_SECONDS = 60, 1


class Names:
    def __init__(self, look_up: Callable[[str], Awaitable[list[str]]]) -> None:
        self.look_up = look_up
        self.found: dict[str, tuple[float, str]] = {}
        self.locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def addresses(self, name: str) -> str:
        """As libcurl takes them: with commas between, and IPv6 in brackets. Empty for a name that is not found."""
        if (found := self.found.get(name)) is None or found[0] < time.time():
            async with self.locks[name]:
                if self.found.get(name) is found:
                    listed = ",".join(map(bracketed, await self.look_up(name.strip("[]"))))
                    self.found[name] = time.time() + (_KNOWN_SECONDS if listed else _UNKNOWN_SECONDS), listed
        return self.found[name][1]


def bracketed(host: str) -> str:
    return f"[{host.partition('%')[0]}]" if ":" in host else host
