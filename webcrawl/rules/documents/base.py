"""What paths and processors may know about the page that a value came from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any, Literal, TypeVar

from w3lib.encoding import html_encoding, html_to_unicode

from webcrawl.rules.amounts import most_for
from webcrawl.rules.interface import Response

Kind = Literal["html", "xml", "json"]
T = TypeVar("T")


@dataclass(frozen=True)
class Reading:
    """A spider's settings for reading any page."""

    encoding: str | None = None
    locale: str | None = None
    zone: tzinfo = UTC


class Document:
    kind: Kind
    root: Any = None
    encoding = "utf-8"
    is_timely = False
    """Set by a processor whose result might be another if the same page were read later."""
    _copied = 0

    def __init__(self, response: Response, reading: Reading) -> None:
        self.response = response
        self.reading = reading
        self._memory: dict[Hashable, Any] = {}

    @property
    def base(self) -> str:
        return self.response.url

    @property
    def link_encoding(self) -> str:
        return "utf-8"

    @property
    def locale(self) -> str | None:
        return self.reading.locale

    @property
    def content_type(self) -> str:
        forced = self.reading.encoding
        return f"text/html; charset={forced}" if forced else self.response.content_type

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """For work on the whole page that each of its records would otherwise repeat."""
        if key not in self._memory:
            self._memory[key] = compute()
        value: T = self._memory[key]
        return value

    def may_copy(self, characters: int) -> bool:
        """Counts what the rules add to the page's own data."""
        self._copied += characters
        return self._copied <= most_for(self.response.body)

    def detect_encoding(self) -> str:
        return html_encoding(self.content_type, self.response.body, url=self.response.url)

    def decode(self) -> str:
        self.encoding, text = html_to_unicode(self.content_type, self.response.body, url=self.response.url)
        return text
