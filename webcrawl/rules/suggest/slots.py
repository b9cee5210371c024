"""Lines up the parts of several records."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from webcrawl.rules.documents.html import visible_text
from webcrawl.rules.suggest.naming import HEADINGS
from webcrawl.rules.suggest.outline import Box

_MAX_PARTS = 250
_FORMER = re.compile(r"(?:old|was|compare)[-_]?price|price[-_]*(?:old|was|compare)", re.IGNORECASE)
_INLINE = frozenset({"b", "strong", "em", "i", "u", "mark", "font", "span", "sup", "sub", "small", "code", "img"})


@dataclass
class Slot:
    """The same part in each record that has it."""

    parts: dict[Box, Box] = field(default_factory=dict)
    """By record."""
    route: str = ""
    """Slots with one route are the first, second and further parts of one kind."""

    @property
    def first(self) -> Box:
        return next(iter(self.parts.values()))

    @cached_property
    def texts(self) -> list[str]:
        return [visible_text(part.node) for part in self.parts.values()]

    @property
    def variety(self) -> float:
        return len(set(self.texts)) / len(self.texts)

    @property
    def length(self) -> float:
        return sum(part.text for part in self.parts.values()) / len(self.parts)


def extent(record: Box, boxes: Sequence[Box]) -> Sequence[Box]:
    """A record's elements. A dt's include the dd after it."""
    end = record.end
    if record.tag == "dt" and end < len(boxes) and boxes[end].tag == "dd" and boxes[end].parent is record.parent:
        end = boxes[end].end
    return boxes[record.start : min(end, record.start + _MAX_PARTS)]


def find_slots(sample: Sequence[Box], boxes: Sequence[Box]) -> list[Slot]:
    slots: dict[tuple[str, int], Slot] = {}
    for record in sample:
        seen: dict[str, int] = {}
        routes = {record: ""}
        for part in extent(record, boxes):
            if part is not record:
                routes[part] = _route(part, record, routes)
            if part.text or part.href or part.tag in ("img", "time"):
                key = routes[part]
                turn = seen[key] = seen.get(key, -1) + 1
                if turn < 6:
                    slots.setdefault((key, turn), Slot(route=key)).parts[record] = part
    return list(slots.values())


def _route(part: Box, record: Box, routes: dict[Box, str]) -> str:
    """From the nearest class on, so that a wrapper which only some records have does not split a slot."""
    parent = part.parent or record
    if part.tag in ("td", "th") and parent is record:
        return f"td{parent.children.index(part)}"
    if part.tag in HEADINGS:
        return part.tag
    if part.classes and (part.tag != "a" or "title" in part.classes[0].lower()):
        return f"{'old' if is_struck(part) else ''}.{part.classes[0]}"
    above = routes.get(parent, "")
    return above if part.tag in ("b", "strong", "font") and part.links else f"{above}>{part.label}"


def is_struck(part: Box) -> bool:
    """Whether it is a former price, which often has the same class as the current one."""
    return any(box.tag in ("del", "s", "strike") or _FORMER.search(box.label) for box in islice(part.lineage(), 2))


def link_of(part: Box, record: Box, boxes: Sequence[Box]) -> Box | None:
    """The link that a part is, lies in, or mostly consists of."""
    for box in islice(part.lineage(), 8):
        if box.href:
            return box
        if box is record:
            break
    inner = (box for box in boxes[part.start : min(part.end, part.start + 20)] if box.href)
    return next(
        (box for box in inner if box.text * 2 > part.text or (box.text and part.links == 1 and part.text < 40)), None
    )


def is_phrase(part: Box) -> bool:
    """One run of text, and not a wrapper of several."""
    while not part.own_text:
        filled = [child for child in part.children if child.text]
        if len(filled) != 1:
            return all(child.tag in _INLINE and not child.classes for child in filled)
        part = filled[0]
    return all(child.tag in _INLINE or child.tag == "a" or not child.text for child in part.children)
