"""Lines up the parts of several records, and picks the part that is their title."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from webcrawl.rules.documents.html import visible_text
from webcrawl.rules.suggest.naming import HEADINGS
from webcrawl.rules.suggest.outline import Box
from webcrawl.rules.suggest.value_types import is_date, is_price

_MAX_PARTS = 250
_INLINE = frozenset({"b", "strong", "em", "i", "u", "mark", "font", "span", "sup", "sub", "small", "code", "img"})
_TITLE_NAME = re.compile(r"title|name|headline|subject|heading|\btit\b|titel|titre|titulo", re.IGNORECASE)
_OTHER_NAME = re.compile(r"author|user|categor|brand|tag|comment|more|desc|summary|excerpt|date|price|meta|last", re.I)


@dataclass
class Slot:
    """The same part in each record that has it."""

    parts: dict[Box, Box] = field(default_factory=dict)
    """By record."""
    repeats: int = 0
    """How many further parts like it those records have."""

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
                    slots.setdefault((key, turn), Slot()).parts[record] = part
                if turn and part.text >= 0.4 * slots[key, 0].parts[record].text:
                    slots[key, 0].repeats += 1
    return list(slots.values())


def _route(part: Box, record: Box, routes: dict[Box, str]) -> str:
    """From the nearest class on, so that a wrapper which only some records have does not split a slot."""
    parent = part.parent or record
    if part.tag in ("td", "th") and parent is record:
        return f"td{parent.children.index(part)}"
    if part.tag in HEADINGS:
        return part.tag
    if part.classes and part.tag != "a":
        return part.label
    above = routes.get(parent, "")
    return above if part.tag in ("b", "strong", "font") and part.links else f"{above}>{part.label}"


def link_of(part: Box, record: Box, boxes: Sequence[Box]) -> Box | None:
    """The link that a part is, lies in, or mostly consists of."""
    for box in islice(part.lineage(), 8):
        if box.href:
            return box
        if box is record:
            break
    inner = (box for box in boxes[part.start : min(part.end, part.start + 20)] if box.href)
    return next((box for box in inner if box.text * 2 > part.text), None)


def is_phrase(part: Box) -> bool:
    """One run of text, and not a wrapper of several."""
    while not part.own_text:
        filled = [child for child in part.children if child.text]
        if len(filled) != 1:
            return all(child.tag in _INLINE and not child.classes for child in filled)
        part = filled[0]
    return all(child.tag in _INLINE or child.tag == "a" or not child.text for child in part.children)


def choose_title(slots: Sequence[Slot], sample: Sequence[Box], boxes: Sequence[Box]) -> Slot | None:
    links = {record: Counter(box.href for box in extent(record, boxes) if box.href) for record in sample}
    filled = [slot for slot in slots if len(slot.parts) * 2 >= len(sample) and 2 <= slot.length <= 400]
    ranked = [(_title_worth(slot, links, boxes) * len(slot.parts), -n, slot) for n, slot in enumerate(filled[:80])]
    worth, _, best = max(ranked, default=(0, 0, None))
    return best if worth else None


def _title_worth(slot: Slot, links: dict[Box, Counter[str]], boxes: Sequence[Box]) -> float:
    count = len(slot.parts)
    worth = sum(_part_worth(part, record, links[record], boxes) for record, part in slot.parts.items()) / count
    if not worth:
        return 0.0
    wordless = sum(is_price(t) or is_date(t) or not any(map(str.isalpha, t)) for t in slot.texts) / count
    length = min(1.0, (slot.length / 25) ** 0.6) * min(1.0, 120 / slot.length)
    return float(worth * length * slot.variety**1.5 * (1.02 - wordless))


def _part_worth(part: Box, record: Box, links: Counter[str], boxes: Sequence[Box]) -> float:
    if not part.text or (part.headings and part.tag not in HEADINGS):
        return 0.0
    near = [box for box in islice(part.lineage(), 3) if box is part or record.start < box.start]
    snug = [box for box in near if box.text <= 2 * part.text + 10]
    worth = 1.0
    if link := link_of(part, record, boxes):
        # A card links to its own page more than once: by its picture, its title and a button.
        worth += 1.2 + 0.5 * (links[link.href] > 1) + 0.15 * (link is part)
    if heading := next((box for box in near if box.tag in HEADINGS), None):
        worth += 1.6 - int(heading.tag[1]) * 0.1
    names = " ".join(name for box in snug if box is not record for name in box.classes)
    worth += 0.9 * bool(_TITLE_NAME.search(names) or part.node.attrs.get("itemprop") in ("name", "headline"))
    worth *= 0.7 if _OTHER_NAME.search(names) else 1
    worth *= 1 - 0.25 * min(1, (part.start - record.start) / (record.end - record.start))
    return worth if is_phrase(part) or part.tag in HEADINGS else worth * 0.4
