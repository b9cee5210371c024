"""`source.links`: which of a page's links a walk takes."""

import re
from collections.abc import Iterator, Set

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.patterns import Pattern
from webcrawl.rules.problems import Problems
from webcrawl.rules.schema import Links
from webcrawl.rules.urls import host_of, request_url

_FILE = re.compile(
    r"[^?]*//[^?]*/[^?]*\.(?:7z|apk|avi|avif|bmp|bz2|css|deb|dmg|docx?|epub|exe|flac|gif|gz|ico|iso|jar|jpe?g|mkv|mov"
    r"|mp[34]|msi|od[pst]|ogg|pdf|png|pptx?|rar|rpm|svg|tar|tgz|tiff?|ttf|wav|webm|webp|whl|woff2?|xlsx?|xz|zip)(?:\?|$)",
    re.IGNORECASE,
)
_REMEMBERED = 50_000


class Walk:
    def __init__(self, rules: Links, problems: Problems) -> None:
        self.depth = rules.depth
        self.allow: list[Pattern] = []
        self.deny: list[Pattern] = []
        for name, texts, patterns in (("allow", rules.allow, self.allow), ("deny", rules.deny, self.deny)):
            for index, text in enumerate(texts):
                with problems.at("source", "links", name, index):
                    patterns.append(Pattern(text))
        self._verdicts: dict[str, bool] = {}

    def links(self, document: Document, hosts: Set[str]) -> Iterator[str]:
        if not isinstance(document, HtmlDocument):
            return
        anchors = document.root.css("a[href], area[href]")
        base, encoding = document.base, document.link_encoding
        written = dict.fromkeys(anchor.attrs.sget("href").partition("#")[0] for anchor in anchors)
        for url in dict.fromkeys(request_url(base, link, encoding) for link in written):
            if url and host_of(url) in hosts and self._takes(url):
                yield url

    def _takes(self, url: str) -> bool:
        """Remembered, since every page repeats the site's menus."""
        if (verdict := self._verdicts.get(url)) is None:
            if len(self._verdicts) >= _REMEMBERED:
                self._verdicts.clear()
            wanted = any(pattern.matches(url) for pattern in self.allow) or not self.allow
            denied = _FILE.match(url) or any(pattern.matches(url) for pattern in self.deny)
            verdict = self._verdicts[url] = wanted and not denied
        return verdict
