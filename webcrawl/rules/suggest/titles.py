"""Picks the part of a list's records that is their title."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from webcrawl.rules.suggest.naming import HEADINGS
from webcrawl.rules.suggest.outline import Box
from webcrawl.rules.suggest.slots import Slot, extent, is_phrase, link_of
from webcrawl.rules.suggest.value_types import is_date, is_price

_CELL = re.compile(r"^td\d+(?=>)")
_TITLE_NAME = re.compile(r"title|name|headline|subject|heading|\btit\b|titel|titre|titulo", re.IGNORECASE)
_OTHER_NAME = re.compile(r"author|user|categor|brand|tag|comment|more|desc|summary|excerpt|date|price|meta|last", re.I)


def choose_title(slots: Sequence[Slot], sample: Sequence[Box], boxes: Sequence[Box]) -> Slot | None:
    links = {record: Counter(box.href for box in extent(record, boxes) if box.href) for record in sample}
    filled = [slot for slot in slots if len(slot.parts) * 2 >= len(sample) and 2 <= slot.length <= 400]
    ranked = [(_title_worth(slot, links, boxes) * len(slot.parts), -n, slot) for n, slot in enumerate(filled[:80])]
    worth, _, best = max(ranked, default=(0, 0, None))
    return _with_variants(_link_within(best, boxes), slots, links, boxes) if best and worth else None


def _link_within(title: Slot, boxes: Sequence[Box]) -> Slot:
    """What stands beside a title's link is a badge, a date or a count."""
    links = {record: link for record, part in title.parts.items() if (link := link_of(part, record, boxes))}
    inner = {record: link for record, link in links.items() if title.parts[record].holds(link)}
    return Slot(inner, title.route) if len(inner) >= 0.9 * len(title.parts) else title


def _with_variants(title: Slot, slots: Sequence[Slot], links: dict[Box, Counter[str]], boxes: Sequence[Box]) -> Slot:
    """Pinned, unread and featured records dress their titles differently."""
    usual = min(_part_worth(part, record, links[record], boxes) for record, part in title.parts.items())
    parts = {}
    for record in links:
        if record in title.parts:
            parts[record] = title.parts[record]
            continue
        alike = [part for slot in slots if (part := slot.parts.get(record)) and part.tag == title.first.tag]
        worths = {
            part: _part_worth(part, record, links[record], boxes) for part in alike if part.text > title.length / 4
        }
        if worths and worths[best := max(worths, key=worths.__getitem__)] >= max(2.0, 0.8 * usual):
            parts[record] = best
    return Slot(parts, title.route)


def rivals(title: Slot, slots: Sequence[Slot]) -> float:
    """How many further titles a record holds. A grid's row or a menu's section has some; a true record has none."""
    route = _CELL.sub("td", title.route)
    found = 0
    for slot in slots:
        if _CELL.sub("td", slot.route) == route:
            share = 0.4 if slot.route == title.route else 0.7
            pairs = ((part, title.parts[record]) for record, part in slot.parts.items() if record in title.parts)
            found += sum(_competes(part, own, share) for part, own in pairs)
    return found / len(title.parts)


def _competes(part: Box, title: Box, share: float) -> bool:
    same_link = bool(part.href) and part.href == title.href
    return part.text >= share * title.text and not same_link and not part.holds(title) and part.links >= title.links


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
