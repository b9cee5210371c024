"""A record on a page, and which record on the old pages is the same thing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.paths.base import Scope
from webcrawl.rules.paths.table import Row
from webcrawl.rules.repair.likeness import fold, segments, without_site_name
from webcrawl.rules.repair.parts import Layout, Part, json_parts
from webcrawl.rules.repair.sources import sources_of

_IDENTITIES = ("canonical", "og:url", "og:title", "headline", "sku", "title")


@dataclass(eq=False)
class Spot:
    document: Document
    node: Any
    scope: Scope
    page: "Spot | None" = None
    """The whole page, unless this is it."""
    twin: "Spot | None" = None
    read: Sequence[Part] = ()
    """On an old page, what its fields read."""

    @classmethod
    def whole(cls, document: Document) -> "Spot":
        return cls(document, document.root, Scope.whole(document.kind))

    @property
    def url(self) -> str:
        return self.document.response.url

    @property
    def element(self) -> LexborNode | None:
        node = self.node.element if isinstance(self.node, Row) else self.node
        return node if isinstance(node, LexborNode) else None

    @cached_property
    def layout(self) -> Layout | None:
        return None if self.element is None else Layout(self.element)

    @cached_property
    def sources(self) -> list[Part]:
        return sources_of(self.document) if self.page is None and isinstance(self.document, HtmlDocument) else []

    @cached_property
    def parts(self) -> list[Part]:
        if self.layout:
            return self.layout.parts + self.sources
        return json_parts(self.node) if self.scope.node == "json" else []

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset(part.folded for part in self.parts)

    @cached_property
    def shown(self) -> list[Part]:
        """What a reader sees."""
        return [
            part
            for part in self.parts
            if not (part.suffix or part.lead) and (part.element is not None or not self.layout)
        ]

    @cached_property
    def sorts(self) -> Counter[str]:
        """How many different values of each sort it holds."""
        distinct = {(part.sort, part.folded) for part in self.parts if not part.suffix or part.sort == "link"}
        return Counter(sort for sort, _ in distinct)

    @cached_property
    def site_names(self) -> frozenset[str]:
        """What a page's titles add to its headline."""
        titles = [part for part in self.sources if part.key in ("title", "og:title", "headline")]
        bare = {part.folded for part in [*titles, *filter(None, [self.heading])]}
        ends = {
            fold(segments(one.text)[-1]) for one in titles if fold(without_site_name(one.text)) in bare - {one.folded}
        }
        shown = self.heading.folded if self.heading else ""
        for pieces in ([fold(piece) for piece in segments(one.text)] for one in titles):
            ends |= set(pieces[1:]) if pieces[0] == shown else set()
        stated = {part.folded for part in self.sources if part.key == "og:site_name"}
        return frozenset(stated | {end for end in ends if end not in shown})

    @cached_property
    def main_link(self) -> LexborNode | None:
        """The link with the most words, in a record."""
        links = self.element.css("a[href]")[:30] if self.page and self.element else []
        return max(links, key=lambda link: len(visible_text(link)), default=None)

    @cached_property
    def heading(self) -> Part | None:
        """The main heading of a whole page. A banner or a sign-in dialog may have an `h1` too."""
        headings = (part for part in self.shown if part.element is not None and part.element.tag == "h1")
        titles = {word for part in self.sources if part.key in _IDENTITIES for word in part.folded.split()}

        def worth(part: Part) -> tuple[int, int]:
            return sum(len(word) for word in set(part.folded.split()) & titles), len(part.text)

        return max(headings, key=worth, default=None) if self.page is None else None


def own_texts(spots: Sequence[Spot]) -> dict[str, Spot]:
    """The texts and links that only one of the records has."""
    counts = Counter(text for spot in spots for text in spot.texts)
    return {text: spot for spot in spots for text in spot.texts if counts[text] == 1}


def pair_records(before: Sequence[Spot], after: Sequence[Spot]) -> None:
    owners = own_texts(before)
    for spot in after:
        shared = Counter[Spot]()
        for text in spot.texts & owners.keys():
            shared[owners[text]] += min(len(text), 40)
        spot.twin = next((old for old, _ in shared.most_common(2) if _is_same_record(old, spot, owners)), None)


def _is_same_record(old: Spot, new: Spot, owners: dict[str, Spot]) -> bool:
    """Two products may share a price, and two articles an author, so what tells most must be shared."""
    own = [part for part in old.read if owners.get(part.folded) is old]
    if not any(part.sort in ("text", "link") for part in own):
        own = [part for part in old.parts if owners.get(part.folded) is old]
    sizes = {part.folded: min(len(part.folded), 40) for part in own}
    name = max((part.folded for part in own if part.sort == "text"), key=len, default="")
    shared = sum(size for text, size in sizes.items() if text in new.texts)
    return shared >= (0.2 if name in new.texts else 0.45) * sum(sizes.values())


def pair_pages(before: Sequence[Spot], after: Sequence[Spot]) -> None:
    for page in after:
        likeliest_first = sorted(before, key=lambda old: old.url != page.url)
        page.twin = next((old for old in likeliest_first if _sameness(old, page) > (old.url != page.url)), None)


def _sameness(old: Spot, new: Spot) -> float:
    """An address alone does not settle it: a front page shows another thing each day."""
    if old.element is None or new.element is None:
        shared = sum(map(len, old.texts & new.texts))
        return float(old.url == new.url and shared >= 0.4 * sum(map(len, old.texts)))
    ours, theirs = (
        {part.key: fold(without_site_name(part.text)) for part in spot.sources if part.key in _IDENTITIES}
        for spot in (old, new)
    )
    votes = [ours[key] == theirs[key] for key in ours.keys() & theirs.keys()]
    if (heading := old.element.css_first("h1")) and (text := fold(visible_text(heading))):
        votes.append(text in new.texts)
    return sum(1 if vote else -1 for vote in votes) + (0.5 if old.url == new.url else 0)
