"""`source.links`: which of a page's links a walk takes."""

import re
from collections.abc import Iterator, Set

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.errors import NOT_A_PAGE, PageError
from webcrawl.rules.interface import Request, Result
from webcrawl.rules.memos import Rows
from webcrawl.rules.patterns import Pattern
from webcrawl.rules.problems import Problems
from webcrawl.rules.schema import Links
from webcrawl.rules.trail import Trail
from webcrawl.rules.traps import Traps, reason_for, without_session
from webcrawl.rules.urls import host_of, request_url

_FILE = re.compile(
    r"[^?]*//[^?]*/[^?]*\.(?:7z|apk|avi|avif|bmp|bz2|css|deb|dmg|docx?|epub|exe|flac|gif|gz|ico|iso|jar|jpe?g|mkv|mov"
    r"|mp[34]|msi|od[pst]|ogg|pdf|png|pptx?|rar|rpm|svg|tar|tgz|tiff?|ttf|wav|webm|webp|whl|woff2?|xlsx?|xz|zip)(?:\?|$)",
    re.IGNORECASE,
)
_PAGE_TYPE = re.compile("^$|html|xml|json", re.IGNORECASE)
LEFT_THE_SITE = "Redirected to another site"
MAX_LINKS = 200_000
_REMEMBERED = 20_000


def links_in(document: Document) -> list[str] | None:
    if not isinstance(document, HtmlDocument):
        return None
    anchors = document.root.css("a[href], area[href]")
    return list(dict.fromkeys([anchor.attrs.sget("href").partition("#")[0] for anchor in anchors]))


class Walk:
    def __init__(self, rules: Links, problems: Problems, *, signs_in: bool = False) -> None:
        self.depth = rules.depth
        self.traps = Traps() if rules.stop_at_traps else None
        self.keeps_sessions = signs_in or not rules.stop_at_traps
        self.allow: list[Pattern] = []
        self.deny: list[Pattern] = []
        for name, texts, patterns in (("allow", rules.allow, self.allow), ("deny", rules.deny, self.deny)):
            for index, text in enumerate(texts):
                with problems.at("source", "links", name, index):
                    patterns.append(Pattern(text))
        self._verdicts: dict[str, str] = {}

    def requests(self, trail: Trail, links: list[str], document: Document, start_hosts: Set[str]) -> list[Request]:
        """Raises PageError if the link to this page should not have been taken after all."""
        host = host_of(document.response.url)
        home = trail.get("home", "") if "depth" in trail else host
        hosts = start_hosts if not home or home in start_hosts else start_hosts | {home}
        if "depth" in trail and not _PAGE_TYPE.search(media_type := document.response.content_type):
            raise PageError(NOT_A_PAGE, f"This is a file ({media_type}), which a walk leaves out.")
        if host not in hosts:
            raise PageError(LEFT_THE_SITE, f"The link redirects to {host}, and a walk stays on the start hosts.")
        onward: Trail = {"step": 0, "row": trail["row"], "depth": trail.get("depth", 0) + 1}
        if hosts is not start_hosts:
            onward["home"] = home
        if self.depth is not None and onward["depth"] > self.depth:
            return []
        # Under a depth limit each level waits for the one before, so a page is always met at its least depth.
        taken = self._taken(links, document, hosts)
        return [Request(url, meta=onward, deferred=self.depth is not None) for url in taken]

    def mind_traps(self, document: Document, found: Rows, result: Result) -> bool:
        """Takes back the requests that lead into one. False if a remembered page does not tell enough."""
        if not self.traps or found.links is None:
            return True
        if trap := self.traps.ahead(document, found, [request.url for request in result.requests]):
            result.requests, result.note, result.lost_records = [], reason_for(trap), True
        return trap is not None

    def _taken(self, written: list[str], document: Document, hosts: Set[str]) -> Iterator[str]:
        if len(written) > MAX_LINKS:
            raise PageError("Too many links", f"The page has more than the limit of {MAX_LINKS:,} links.")
        base, encoding = document.base, document.link_encoding
        for url in dict.fromkeys(request_url(base, link, encoding) for link in written):
            if url and host_of(url) in hosts and (taken := self._taken_as(url)):
                yield taken

    def _taken_as(self, url: str) -> str:
        """Empty if it is not taken. Remembered, since every page repeats the site's menus."""
        if (verdict := self._verdicts.get(url)) is None:
            if len(self._verdicts) >= _REMEMBERED:
                self._verdicts.clear()
            plain = url if self.keeps_sessions else without_session(url)
            verdict = self._verdicts[url] = plain if not _FILE.match(plain) and self.allows(url) else ""
        return verdict

    def allows(self, url: str) -> bool:
        wanted = any(pattern.matches(url) for pattern in self.allow) or not self.allow
        return wanted and not any(pattern.matches(url) for pattern in self.deny)
