"""Judges how much a run of elements looks like the list that a page is there to show."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from webcrawl.rules.suggest.kin import spread
from webcrawl.rules.suggest.outline import Box
from webcrawl.rules.suggest.slots import Slot, extent, find_slots, link_of
from webcrawl.rules.suggest.steps import UTILITY_COST, class_cost
from webcrawl.rules.suggest.titles import choose_title, rivals
from webcrawl.rules.suggest.value_types import is_date, is_price, mostly

SAMPLE = 12


@dataclass
class Candidate:
    records: list[Box]
    sample: list[Box]
    slots: list[Slot]
    title: Slot
    worth: float = 0.0

    @property
    def is_prose(self) -> bool:
        """Whether its records are nothing but long, unlinked texts, as an article's blocks are."""
        plain = sum(part.text == box.text > 2 * box.link_text for box, part in self.title.parts.items())
        return self.title.length > 80 and plain * 2 > len(self.title.parts)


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
        sample = sorted([*sample, *(box for box in records if box.holds(chosen))], key=lambda box: box.start)
    slots = find_slots(sample, boxes)
    title = choose_title(slots, sample, boxes) if chosen is None else _slot_of(chosen, slots, sample, boxes)
    if title is None:
        return None
    candidate = Candidate(records, sample, slots, title)
    candidate.worth = _size(len(records)) * _substance(candidate, boxes) * _plausibility(candidate, boxes)
    # Of a card and its layout wrapper, the card gives the sturdier selector.
    candidate.worth *= 1.02 if any((class_cost(name) or 9) < UTILITY_COST for name in records[0].classes) else 1
    return candidate


def _slot_of(chosen: Box, slots: list[Slot], sample: list[Box], boxes: Sequence[Box]) -> Slot | None:
    """Of the element and its wrappers with the same text, the one that most records have."""
    same = {box for box in chosen.lineage() if box.text == chosen.text}
    usual = choose_title(slots, sample, boxes)
    if usual and not same.isdisjoint(usual.parts.values()):
        return usual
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


def _is_mere_cell(record: Box, title: Box) -> bool:
    """A cell with nothing but a title is a column of its row."""
    return any(box.tag == "td" and box.text == title.text and not box.images for box in islice(record.lineage(), 3))


def _plausibility(candidate: Candidate, boxes: Sequence[Box]) -> float:
    sample, title = candidate.sample, candidate.title
    count = len(title.parts)
    links = {link.href for record, part in title.parts.items() if (link := link_of(part, record, boxes))}
    linked = len({href for href in links if href[0] != "#"}) / count
    if not links and all(record.links for record in title.parts):
        linked = 0.6  # The picture or a button is the link.
    place = sum(record.weight for record in sample) / len(sample)
    # A record with several titles is a container of records.
    single = (1 + rivals(title, candidate.slots)) ** -1.5
    several_headings = sum(record.headings > 4 for record in sample) / len(sample)
    # Paragraphs repeat too, but they are prose.
    prose = 0.3 if linked < 0.8 and (sample[0].tag == "p" or candidate.is_prose) else 1.0
    cells = 0.3 if all(_is_mere_cell(record, part) for record, part in title.parts.items()) else 1.0
    regular = (count / len(sample)) ** 1.5 * max(title.variety, 0.9 * linked) * single * (1 - 0.5 * several_headings)
    return float(place * regular * prose * cells * (0.3 + 0.7 * linked))
