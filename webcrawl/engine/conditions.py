"""Conditional requests: how to ask for a page only if it differs from the one that an earlier run kept."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from xxhash import xxh3_128_digest

body_digest = xxh3_128_digest


@dataclass(slots=True)
class Earlier:
    """The same page in an earlier run."""

    url: str
    """After redirects."""
    content_type: str
    link_header: str
    validator: str | None
    digest: bytes
    memo: str | None
    unpack: Callable[[], bytes] | None = None
    """Gives the body, if that has come along because there is no memo."""

    @property
    def condition(self) -> tuple[str, str, str] | None:
        """The address, and the header to send to it."""
        if not self.validator:
            return None
        return self.url, "If-Modified-Since" if self.validator.endswith(" GMT") else "If-None-Match", self.validator


def validator_in(headers: Mapping[str, str]) -> str | None:
    if "no-store" in headers.get("Cache-Control", ""):
        return None
    # A page that was made in the second in which it was sent may have changed again within it.
    found = headers.get("ETag") or (at if (at := headers.get("Last-Modified", "")) != headers.get("Date") else "")
    is_usable = found.isascii() and 0 < len(found) < 200 and ("ETag" in headers) != found.endswith(" GMT")
    return found if is_usable else None
