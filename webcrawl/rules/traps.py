"""Link spaces without an end: calendars, session ids, folders inside themselves, filters that combine.

Addresses alone cannot tell them from a large site, so a walk looks at what the pages hold. Those that hold nothing
new share an allowance of links, which grows with every page that does.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.memos import Rows
from webcrawl.rules.values import digest

SPARE_LINKS = 1000
LINKS_PER_NEW_PAGE = 5
MAX_SAME_FOLDERS = 4
_FILTERS = 3
_REMEMBERED = 70_000

CALENDAR = "a calendar that goes on without entries"
FILTERS = "filters that combine into ever more addresses"
COPIES = "the same pages under ever new addresses, as with a session id"
FOLDERS = "addresses that repeat their own folders"

_SESSION = "jsessionid|phpsessid|aspsessionid[a-z]*|oscsid|zenid|cfid|cftoken"
_SESSION_ID = re.compile(rf";jsessionid=[^/?;]*|/\(S\(\w+\)\)(?=/)|(?<=[?&])(?:{_SESSION})=[^&]*(?:&|$)", re.I)
_DATED = re.compile(r"(?<!\d)\d{4}[-/](?:0?[1-9]|1[0-2])(?![\da-f])|(?:year|month|date|week)=\d|calend[ae]r", re.I)
_NUMBER = re.compile(r"\d\d?:\d\d(?::\d\d)?|\d+(?:[.,]\d+)*")


def without_session(url: str) -> str:
    """Only names that can mean nothing else: `sid` may be a story's id."""
    return shorter.rstrip("?&") if (shorter := _SESSION_ID.sub("", url)) != url else url


def reason_for(trap: str) -> str:
    return (
        f"The walk took no more links there, since it met {trap}. So the run is not complete. "
        "Leave those pages out with source.links.deny, or set source.links.stop_at_traps to false."
    )


class Traps:
    """What one shift has seen. The next starts afresh, which only gives a trap one more allowance."""

    def __init__(self) -> None:
        self.allowance = SPARE_LINKS
        self.links: set[int] = set()
        self.contents: set[int] = set()

    def ahead(self, document: Document, found: Rows, links: list[str]) -> str | None:
        """The trap that this page's links lead into. Empty if they are to be taken; None if only its tree tells."""
        if len(self.links) + len(self.contents) > _REMEMBERED:
            self.links, self.contents = set(), set()
        new = [link for link in links if hash(link) not in self.links]
        if not new:
            self.allowance += LINKS_PER_NEW_PAGE * self._has_new(found.rows, str)
            return ""
        if (trap := self._trap(document, found, new)) is None:
            return None
        if not trap:
            self.allowance += LINKS_PER_NEW_PAGE
        elif self.allowance < len(new):
            return trap
        else:
            self.allowance -= len(new)
        self.links.update(map(hash, new))
        return ""

    def _trap(self, document: Document, found: Rows, new: list[str]) -> str | None:
        url = document.response.url.partition("//")[2].partition("/")[2]
        if url.count("/") >= MAX_SAME_FOLDERS and _repeats_folders(url):
            return FOLDERS
        is_dated = bool(_DATED.search(url))
        if self._has_new(found.rows, partial(_without_counters, url, is_dated) if is_dated else str):
            return ""
        if url.count("=") + url.count(",") >= _FILTERS and all(_refines(document.response.url, link) for link in new):
            return FILTERS
        for number in (0, 1):  # The tags first, which are far cheaper than the text.
            if number == len(found.looks):
                if not isinstance(document, HtmlDocument):
                    return None
                found.looks.append(_content(url, is_dated, document) if number else _tags(document))
            if self._is_new(found.looks[number]):
                return ""
        return CALENDAR if is_dated else COPIES

    def _has_new(self, rows: list[dict[str, Any]], plain: Callable[[str], str]) -> bool:
        """Addresses are left out: in a trap they are always new."""
        texts = (str([value for value in row.values() if not _is_address(value)]) for row in rows)
        return sum(self._is_new(plain(text)) for text in texts) > 0

    def _is_new(self, content: object) -> bool:
        count = len(self.contents)
        self.contents.add(hash(content))
        return len(self.contents) > count


def _tags(document: HtmlDocument) -> str:
    return f"{document.response.body.count(b'<')} tags"


def _content(url: str, is_dated: bool, document: HtmlDocument) -> str:
    pictures = [image.attrs.sget("src").rpartition("/")[2] for image in document.root.css("img")]
    return digest(_without_counters(url, is_dated, visible_text(document.root)), *pictures).hex()


def _is_address(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(("http://", "https://", "/"))


def _repeats_folders(url: str) -> bool:
    """Short names and numbers repeat by chance, as in /0/0/0/0."""
    folders = Counter(name for name in url.partition("?")[0].split("/") if len(name) > 2 and not name.isdecimal())
    return max(folders.values(), default=0) >= MAX_SAME_FOLDERS


def _refines(url: str, link: str) -> bool:
    """Whether the link keeps the page's path and all but one of its parameters."""
    (path, _, query), (its_path, _, its_query) = url.partition("?"), link.partition("?")
    return path == its_path and len(set(re.split("[&,]", query)) - set(re.split("[&,]", its_query))) <= 1


def _without_counters(url: str, is_dated: bool, text: str) -> str:
    """Without clocks, numbers close to those in the address, and on a calendar the days."""
    own = [int(number[:18]) for number in re.findall(r"\d+", url)[-3:]]

    def kept(match: re.Match[str]) -> str:
        if not match[0].isdecimal() or len(match[0]) > 18:
            return "" if ":" in match[0] else match[0]
        number = int(match[0])
        return "" if (is_dated and number <= 53) or any(abs(number - one) <= 10 for one in own) else match[0]

    return " ".join(_NUMBER.sub(kept, text).split())
