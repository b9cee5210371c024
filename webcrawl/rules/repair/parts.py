"""Everything that a field could read in one record: texts and attributes of elements, or the values in JSON."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import own_text, visible_text
from webcrawl.rules.repair.likeness import Sort, fold, name_words, plain_words, sort_of
from webcrawl.rules.suggest.examples import is_hidden
from webcrawl.rules.suggest.json_records import Steps, path_text, short, spellable_entries
from webcrawl.rules.suggest.kin import ancestors, children
from webcrawl.rules.suggest.labelled import INLINE_LABEL
from webcrawl.rules.values import as_text

_UNREAD = frozenset({"script", "style", "template", "noscript", "iframe", "svg", "head", "select"})
_LINKS = ("href", "src", "data-src")
_ATTRIBUTES = frozenset({*_LINKS, "content", "datetime", "title", "alt", "value", "aria-label"})
_NAMING = ("class", "id", "itemprop", "rel", "data-testid", "data-test", "data-qa", "data-component", "data-label")
_TERMS = re.compile(r"(?<!\S)(?:category|tag|has|status|format|type)-(?!title|name|link|list|label)\S+")
_SMALL = 60
"""Reading the text of every large element would take quadratic time."""
_MAX_LEAVES = 3000


@dataclass
class Part:
    raw: Any
    element: LexborNode | None = None
    suffix: str = ""
    path: str = ""
    """For what is not an element: JSON, and a page's structured data."""
    key: str = ""
    """What the data calls it."""
    lead: str = ""
    """The label that opens the element's text, such as "SKU:", and is cut off."""

    def behind_label(self) -> "Part | None":
        found = INLINE_LABEL.fullmatch(self.text)
        return found and Part(self.text[found.end(1) :].strip(), self.element, lead=found[1])

    @cached_property
    def text(self) -> str:
        return as_text(self.raw).strip()

    @cached_property
    def folded(self) -> str:
        return fold(self.raw)

    @cached_property
    def sort(self) -> Sort:
        return "link" if self.suffix[5:-1] in _LINKS else sort_of(self.text)

    @cached_property
    def names(self) -> frozenset[str]:
        if self.element is None:
            return name_words(self.key)
        return names_of(self.element) | name_words(self.suffix.partition("data-")[2])

    @cached_property
    def label(self) -> frozenset[str]:
        if self.element is None:
            return plain_words(self.key.rpartition(".")[2])
        if self.lead:
            return plain_words(self.lead)
        if self.suffix == "own-text" and (first := next(children(self.element), None)) is not None:
            return plain_words(visible_text(first)[:30])
        return plain_words(_text_before(self.element))


def names_of(element: LexborNode) -> frozenset[str]:
    attributes = element.attrs
    # A post's classes also list its categories and tags, which say nothing about the element.
    classes = _TERMS.sub("", attributes.sget("class"))
    return name_words(" ".join([classes, *(attributes.sget(name) for name in _NAMING[1:] if name in attributes)]))


def _text_before(element: LexborNode) -> str:
    if element.tag == "td" and (heading := _column_heading(element)) is not None:
        return visible_text(heading)
    for node in (element, *islice(ancestors(element), 2)):
        before = node.prev
        for _ in range(4):
            if before is None:
                break
            if before.is_element_node and len(list(islice(before.traverse(), 8))) == 8:
                return ""
            if text := (visible_text(before) if before.is_element_node else before.text_content or "").strip():
                return text if len(text) <= 30 and not any(map(str.isdigit, text)) else ""
            before = before.prev
    return ""


def _column_heading(cell: LexborNode) -> LexborNode | None:
    line = list(islice(ancestors(cell), 3))
    section = next((child for child in islice(children(line[-1]), 4) if child.tag in ("thead", "tbody")), None)
    headings = list(children(first)) if section and (first := next(children(section), None)) else []
    if len(headings) < 2 or any(heading.tag != "th" for heading in headings):
        return None
    return next((th for th, td in zip(headings, children(line[0]), strict=False) if td.mem_id == cell.mem_id), None)


@dataclass(frozen=True)
class Place:
    route: int
    """Equal for elements that are reached by the same tags at the same positions."""
    kin: int
    """Equal for those that are reached by the same tags, and have the same classes."""
    rank: int
    """How many texts come before it."""


class Layout:
    """The visible elements below one, in one pass."""

    def __init__(self, top: LexborNode) -> None:
        self.parts: list[Part] = []
        self.places: dict[int, Place] = {}
        self.text_count = 0
        self.prose: Counter[int] = Counter()
        """How much running text each element holds in its own paragraphs."""
        self.elements: dict[int, LexborNode] = {}
        pending = [(top, 0, 0, 0)]
        while pending:
            element, route, tags, parent = pending.pop()
            inside = self._take(element, route, tags, parent)
            counts = Counter[str | None]()
            below = []
            for child in inside:
                counts[tag := child.tag] += 1
                below.append((child, hash((route, tag, counts[tag])), hash((tags, tag)), element.mem_id))
            pending += reversed(below)
        self.kin_counts = Counter(place.kin for place in self.places.values())
        self.main_text = next((self.elements[key] for key, size in self.prose.most_common(1) if size > 300), None)
        if self.main_text is not None:
            self.parts.append(Part(visible_text(self.main_text), self.main_text))

    def _take(self, element: LexborNode, route: int, tags: int, parent: int) -> list[LexborNode]:
        attributes = element.attributes
        if element.tag in _UNREAD or (element.tag != "meta" and is_hidden(element.tag, attributes)):
            return []
        inside = list(children(element))
        self.elements[element.mem_id] = element
        self.places[element.mem_id] = Place(route, hash((tags, attributes.get("class"))), self.text_count)
        own = own_text(element)
        self.text_count += bool(own)
        if len(own) > 60:
            self.prose[parent if element.tag == "p" and parent else element.mem_id] += len(own)
        is_small = not inside or len(list(islice(element.traverse(), _SMALL))) < _SMALL
        if (
            is_small
            and element.tag not in ("html", "body")
            and (own or len(inside) > 1 or element.tag in ("h1", "h2", "h3"))
        ):
            if text := visible_text(element) if inside else own:
                self.parts.append(Part(text, element))
                if own and len(text) < 130 and (rest := self.parts[-1].behind_label()):
                    self.parts.append(rest)
            if own and own != text:
                self.parts.append(Part(own, element, "own-text"))
        for name, value in attributes.items():
            is_data = name.startswith("data-") and name not in _NAMING and name.replace("-", "").isalnum()
            if value and len(value) < 600 and (name in _ATTRIBUTES or is_data):
                self.parts.append(Part(value, element, f"attr({name})"))
        return inside


def json_parts(root: Any) -> list[Part]:
    parts = []
    for steps, value in islice(json_nodes(root), _MAX_LEAVES):
        if not isinstance(value, dict | list) and value not in (None, ""):
            key = ".".join(step for step in steps if isinstance(step, str))
            parts.append(Part(value, path=short(path_text(steps)), key=key))
    return parts


def json_nodes(root: Any, *, width: int = 10) -> Iterator[tuple[Steps, Any]]:
    """The shallow ones first, and of each array its first `width` elements."""
    queue: list[tuple[Steps, Any]] = [((), root)]
    for steps, value in queue:  # The queue grows as it is read.
        yield steps, value
        if isinstance(value, dict):
            queue += (((*steps, key), inner) for key, inner in spellable_entries(value, 200))
        elif isinstance(value, list):
            queue += (((*steps, at), inner) for at, inner in enumerate(value[:width]))
