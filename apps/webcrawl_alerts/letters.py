"""What one attempt sends: all that waits for a channel, as one plain text that fits it."""

import re
from dataclasses import dataclass

from webcrawl.rules.phrases import shorten

MAX_TITLE = 150
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MIN_TEXT_BYTES = 200


@dataclass(frozen=True)
class Notice:
    event: str
    """opened, recovered, changes or test."""
    severity: str
    title: str
    text: str = ""
    remedy: str = ""
    url: str = ""
    kind: str = ""
    spider: str | None = None
    incident: int | None = None

    @property
    def heading(self) -> str:
        label = {"opened": f"{self.severity.capitalize()}: ", "recovered": "Resolved: "}.get(self.event, "")
        return label + one_line(self.title, MAX_TITLE)

    def section(self, text_bytes: int) -> str:
        link = f"{self.remedy}: {self.url}" if self.url else ""
        return "\n".join(filter(None, [self.heading, cut(self.text, text_bytes), link]))


@dataclass(frozen=True)
class Letter:
    id: str
    """The same when the same notices are sent again."""
    notices: list[Notice]
    """The most urgent first."""
    overview_url: str = ""

    @property
    def title(self) -> str:
        others = len(self.notices) - 1
        return self.notices[0].heading + (f" (and {others} more)" if others else "")

    def text(self, max_bytes: int) -> str:
        """Details give way first, then whole notices. A link is never cut."""
        sections = [one.section(max_bytes) for one in self.notices]
        if _size(whole := "\n\n".join(sections)) <= max_bytes:
            return whole
        frames = sum(_size(one.section(0)) + 3 for one in self.notices)
        if (share := (max_bytes - frames) // len(sections)) >= _MIN_TEXT_BYTES:
            return "\n\n".join(one.section(share) for one in self.notices)
        first, last = f"{len(sections)} alerts", f"See all: {self.overview_url}" if self.overview_url else ""
        listed = cut("\n".join(one.heading for one in self.notices), max_bytes - _size(first + last) - 2)
        return "\n".join(filter(None, [first, listed, last]))


def one_line(text: str, most: int) -> str:
    """So that a crawled value cannot pose as a line of ours, or as a header."""
    return shorten(" ".join(_UNPRINTABLE.sub(" ", text[: most * 10]).split()), most)


def cut(text: str, max_bytes: int) -> str:
    """At the end of a line if there is one, and never inside a character."""
    if _size(text) <= max_bytes:
        return text
    if max_bytes < _size("\n…"):
        return ""
    kept = text.encode()[: max_bytes - _size("\n…")].decode(errors="ignore")
    return kept[: kept.rfind("\n") + 1 or None] + "…"


def _size(text: str) -> int:
    return len(text.encode())
