"""Judges how much a run of elements looks like the list that a page is there to show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from webcrawl.rules.suggest.kin import spread
from webcrawl.rules.suggest.outline import Box
from webcrawl.rules.suggest.slots import Slot, choose_title, extent, find_slots, link_of
from webcrawl.rules.suggest.value_types import is_date, is_price, mostly

SAMPLE = 12
_PROSE_LENGTH = 80
_COMMENT = re.compile("comment|review", re.IGNORECASE)


@dataclass
class Candidate:
    records: list[Box]
    sample: list[Box]
    slots: list[Slot]
    title: Slot
    worth: float = 0.0


def promise(records: Sequence[Box]) -> float:
    """A cheap estimate, which decides the groups that get a closer look."""
    sample = spread(records, SAMPLE)
    each = sum(min(box.text, 300) ** 0.7 * box.weight * (1 if box.links else 0.3) for box in sample) / len(sample)
    return float(each * _size(len(records)))


def _size(count: int) -> float:
    return float(min(count, 30) ** 0.7 * (count / 30) ** (0.15 if count > 30 else 0) * {2: 0.5, 3: 0.8}.get(count, 1))


def examine(records: list[Box], boxes: Sequence[Box], chosen: Box | None = None) -> Candidate | None:
    """`chosen` is an element that the user named as one record's title."""
    sample = spread(records, SAMPLE)
    if chosen is not None and not any(chosen in extent(record, boxes) for record in sample):
        sample += [record for record in records if record.holds(chosen)]
    slots = find_slots(sample, boxes)
    title = choose_title(slots, sample, boxes) if chosen is None else _slot_of(chosen, slots, sample, boxes)
    if title is None:
        return None
    candidate = Candidate(records, sample, slots, title)
    candidate.worth = _size(len(records)) * _substance(candidate, boxes) * _plausibility(candidate, boxes)
    return candidate


def _slot_of(chosen: Box, slots: list[Slot], sample: list[Box], boxes: Sequence[Box]) -> Slot | None:
    """Of the element and its wrappers with the same text, the one that most records have."""
    same = {box for box in chosen.lineage() if box.text == chosen.text}
    holders = [slot for slot in slots if not same.isdisjoint(slot.parts.values())]
    return choose_title(holders, sample, boxes) or max(holders, key=lambda slot: len(slot.parts), default=None)


def _substance(candidate: Candidate, boxes: Sequence[Box]) -> float:
    """How much one record says. A menu's entry has a word or two, and nothing else."""
    sample, title = candidate.sample, candidate.title
    lengths = sorted(sum(part.own_text for part in extent(record, boxes)) for record in sample)
    common = [slot for slot in candidate.slots if len(slot.parts) * 2 > len(sample)]
    values = [slot for slot in common if slot.first.own_text and slot is not title][:20]
    extras = 0.2 * min(4, sum(slot.variety > 0.3 for slot in values))
    extras += 0.4 * any(slot.first.tag == "img" for slot in common)
    extras += 0.5 * any(mostly(is_price, slot.texts) or mostly(is_date, slot.texts) for slot in values)
    extras += 0.3 * bool(title.first.headings or (title.first.parent or title.first).headings)
    return float(min(lengths[len(lengths) // 2], 500) ** 0.45 * min(title.length, 40) ** 0.4 * (1 + extras))


def _plausibility(candidate: Candidate, boxes: Sequence[Box]) -> float:
    sample, title = candidate.sample, candidate.title
    count = len(title.parts)
    links = {link.href for record, part in title.parts.items() if (link := link_of(part, record, boxes))}
    linked = len({href for href in links if href[0] != "#"}) / count
    if not links and all(record.links for record in title.parts):
        linked = 0.4
    place = sum(record.weight for record in sample) / len(sample)
    # A record with several titles is a container of records.
    single = 1 / (1 + title.repeats / count)
    several_headings = sum(record.headings > 4 for record in sample) / len(sample)
    # Paragraphs repeat too, but they are prose.
    prose = 0.3 if sample[0].tag == "p" and linked < 0.8 else 1.0
    regular = (count / len(sample)) ** 1.5 * title.variety * single * (1 - 0.5 * several_headings)
    return float(place * regular * prose * (0.3 + 0.7 * linked))


class Prose:
    """The page's running text. Where much of it lies outside a list, that list is not what the page is for."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        lengths = (box.own_text if box.own_text >= _PROSE_LENGTH and box.weight > 0.6 else 0 for box in boxes)
        self.before = [0, *accumulate(lengths)]
        self.boxes = boxes

    def confidence(self, candidate: Candidate) -> float:
        records = candidate.records
        inside = sum(self.before[extent_end(box, self.boxes)] - self.before[box.start] for box in records)
        ahead = self.before[records[0].start]
        # Shops put a long text for search engines under their lists, so what follows counts for less.
        outside = ahead + 0.25 * (self.before[-1] - inside - ahead)
        doubt = 60 + outside / 4
        if _COMMENT.search(" ".join(records[0].classes)) and ahead:
            doubt *= 3
        return candidate.worth / (candidate.worth + doubt)


def extent_end(record: Box, boxes: Sequence[Box]) -> int:
    return extent(record, boxes)[-1].end if record.tag == "dt" else record.end
