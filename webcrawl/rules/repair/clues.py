"""The signs that something on a new page is, or is not, the field that the old pages had."""

from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from itertools import islice

from webcrawl.rules.documents.html import own_text
from webcrawl.rules.repair.likeness import agreement, holds, name_words, pattern_of, plain_words
from webcrawl.rules.repair.parts import Part
from webcrawl.rules.repair.portrait import Portrait, caption, outer_names
from webcrawl.rules.repair.reading import Sighting
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.suggest.kin import ancestors, overlap


class Clue(Enum):
    SAME = "It reads the same value as before"
    STATED = "The page's structured data or main heading states this value"
    LABEL = "It has the same label"
    NAME = "The page names it like the old field"
    SHAPE = "Its value has the same shape"
    ALONE = "Nothing else there has that shape"
    TAG = "It is the same kind of element"
    PLACE = "It stands in the same place"
    UNFIT = "it reads another sort of value"
    OTHER = "it reads something else that the old pages also had"
    ASIDE = "it reads something that is marked as another thing"
    LOOSE = "it reads more than the value"
    CHANGED = "its values are not the old ones"


Clues = dict[Clue, float]
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_NUMERIC = frozenset({"price", "number", "amount"})
_BYLINE = frozenset({"by", "von", "por", "par", "di", "door", "av", "af", "autor", "author", "written", "text"})
_ASIDES = frozenset({
    "old", "was", "wa", "original", "regular", "compare", "strike", "rrp", "msrp", "shipping", "delivery", "save",
    "saving", "discount", "related", "recommended", "comment", "sidebar", "breadcrumb", "previou", "newsletter",
    "caption", "credit", "bio", "del", "nav", "aside", "updated", "modified", "count",
})  # fmt: skip


class Judge:
    def __init__(self, portrait: Portrait, twins: int) -> None:
        self.old = portrait
        self.twins = twins

    def clues(self, sighting: Sighting, spot: Spot, *, is_one_of_many: bool = False) -> Clues:
        part = sighting.part
        found = dict([*self._values(sighting, spot, is_one_of_many), *self._shape(part, spot)])
        if Clue.SAME in found or found.get(Clue.STATED, 0) > 2:
            if found.pop(Clue.UNFIT, None) and part.element is not None:
                found[Clue.LOOSE] = -2
            found.pop(Clue.OTHER, None)
        if _is_wrapper(part) and not any(_is_wrapper(was.part) for was in islice(self.old.seen.values(), 3)):
            found[Clue.LOOSE] = -2.5
        if Clue.UNFIT not in found:
            found |= dict([*self._names(part, spot), *self._place(part, spot)])
        return found

    def _values(self, sighting: Sighting, spot: Spot, is_one_of_many: bool) -> Iterator[tuple[Clue, float]]:
        old, keys, part = self.old, sighting.keys, sighting.part
        was = old.reader.read(spot.twin) if spot.twin else None
        same = agreement(keys, was.keys) if was else 0.0
        if was and is_one_of_many:
            same = float(any(keys[0] == key or holds(key, keys[0]) or f" {keys[0]} " in f" {key} " for key in was.keys))
        if same > 0.45:
            yield Clue.SAME, same * (7 if len(keys[0]) > 3 or self.twins > 2 else 2.5)
        elif spot.twin:
            is_near = was and (holds(keys[0], was.keys[0]) or holds(was.keys[0], keys[0]))
            if part.folded in spot.twin.texts and len(part.folded) > 2 and not is_near:
                yield Clue.OTHER, -5
            elif was is None or part.sort == "text":
                yield Clue.CHANGED, -2
        elif spot.page and keys[0] in old.known and len(keys[0]) > 3:
            yield Clue.SAME, 2
        elif part.element is not None and part.folded in self._other_texts and keys[0] not in old.known:
            yield Clue.OTHER, -4 if spot.page or (old.role and old.role.name == "title") else -1
        weights = {path: weight for path, weight, readings in old.votes(spot) if not set(keys).isdisjoint(readings)}
        if weights:
            first, *rest = sorted(weights.values(), reverse=True)
            yield Clue.STATED, 1.4 * first + sum(weight / (at + 1.3) for at, weight in enumerate(rest[:4]))

    @cached_property
    def _other_texts(self) -> frozenset[str]:
        return frozenset(part.folded for spot in self.old.seen for part in spot.shown if part.sort == "text")

    def _shape(self, part: Part, spot: Spot) -> Iterator[tuple[Clue, float]]:
        old, sort, size = self.old, part.sort, len(part.text)
        if sort not in old.sorts:
            is_akin = (sort in _NUMERIC and old.sorts & _NUMERIC) or {sort, *old.sorts} <= {"text", "amount"}
            if not is_akin:
                yield Clue.UNFIT, -6
        elif sort == "text":
            if size > 8 * old.lengths[-1] + 60 or size * 12 < old.lengths[0]:
                yield Clue.UNFIT, -6
            elif old.lengths[0] / 2.5 <= size <= old.lengths[-1] * 2.5:
                yield Clue.SHAPE, 1
        else:
            is_alike = pattern_of(part.text, sort) in old.patterns and old.fixed_words <= plain_words(part.text)
            yield Clue.SHAPE, (1.5 if sort == "number" else 2.5) if is_alike else 1.5 if sort == "date" else 0.5
            if spot.sorts[sort] == 1 and all(one.sorts[sort] <= 1 for one in islice(old.seen, 3)):
                yield Clue.ALONE, 1.5

    def _names(self, part: Part, spot: Spot) -> Iterator[tuple[Clue, float]]:
        old, outer, labels = self.old, outer_names(part, spot), [part.label, caption(part)]
        is_author = old.role is not None and old.role.name == "author"
        if any(overlap(ours, theirs) > 0.6 for ours in old.labels for theirs in labels):
            yield Clue.LABEL, 1.5 if part.element is None and spot.layout else 3.5
        elif part.element is not None and part.label and (part.label <= (_BYLINE if is_author else old.names)):
            yield Clue.LABEL, 2
        link = part.element.attrs.sget("href") if is_author and part.element is not None else ""
        if old.names & (part.names | name_words(link)) and not (
            part.path and spot.layout and not _votes(old, part, spot)
        ):
            yield Clue.NAME, 2.5
        elif old.names & outer:
            yield Clue.NAME, 1.5
        marks = part.names | outer | part.label | caption(part) | _marking_tags(part)
        if (marks & _ASIDES) - self._own_marks:
            yield Clue.ASIDE, -4

    @cached_property
    def _own_marks(self) -> frozenset[str]:
        tags = (_marking_tags(sighting.part) for sighting in self.old.seen.values())
        return self.old.surroundings.union(self.old.names, *self.old.labels, *tags)

    def _place(self, part: Part, spot: Spot) -> Iterator[tuple[Clue, float]]:
        if part.element is None or spot.layout is None:
            return
        old, tag = self.old, part.element.tag
        if part.suffix not in old.suffixes and part.sort != "link":
            yield Clue.TAG, -1
        elif _heading_level(part) and self._levels:
            yield Clue.TAG, 2 if _heading_level(part) in self._levels else 1.5 if spot.page else 0.5
        elif tag in old.tags:
            yield Clue.TAG, 1.5 if tag in ("time", "img") else 0.5
        if points := max((_nearness(part, spot, was.part, at) for at, was in islice(old.seen.items(), 4)), default=0):
            yield Clue.PLACE, points

    @cached_property
    def _levels(self) -> set[str]:
        return {level for sighting in self.old.seen.values() if (level := _heading_level(sighting.part))}


def _is_wrapper(part: Part) -> bool:
    """`float` finds the right number in a whole card too, until a card has another number first."""
    if part.element is None or part.suffix:
        return False
    texts = sum(bool(own_text(node)) for node in islice(part.element.traverse(), 20) if node.is_element_node)
    return texts > 1 and not own_text(part.element)


def _votes(old: Portrait, part: Part, spot: Spot) -> bool:
    return any(path == part.path for path, _, _ in old.votes(spot))


def _marking_tags(part: Part) -> frozenset[str]:
    line = [] if part.element is None else [part.element, *islice(ancestors(part.element), 6)]
    return frozenset("del" if node.tag in ("s", "strike") else node.tag or "" for node in line)


def _heading_level(part: Part) -> str | None:
    line = [] if part.element is None else [part.element, *islice(ancestors(part.element), 2)]
    return next((node.tag for node in line if node.tag in _HEADINGS), None)


def _nearness(part: Part, spot: Spot, old_part: Part, old_spot: Spot) -> float:
    new, old = spot.layout, old_spot.layout
    if not (new and old and part.element is not None and old_part.element is not None):
        return 0
    here, there = new.places.get(part.element.mem_id), old.places.get(old_part.element.mem_id)
    if here is None or there is None:
        return 0
    if _is_main_text(old_part, old_spot) and _is_main_text(part, spot):
        return 4
    # Where a text came or went, another may have moved into the field's place.
    if new.text_count == old.text_count and (here.route == there.route or here.rank == there.rank):
        return 1.0 * (here.route == there.route) + 1.5 * (here.rank == there.rank)
    if spot.heading and old_spot.heading and spot.heading.element is not None and old_spot.heading.element is not None:
        now = here.rank - new.places[spot.heading.element.mem_id].rank
        then = there.rank - old.places[old_spot.heading.element.mem_id].rank
        return 0 if abs(then) > 15 else -1 if abs(now) > 30 else max(0, 1 - abs(now - then) / 20)
    return 0


def _is_main_text(part: Part, spot: Spot) -> bool:
    main = spot.layout and spot.layout.main_text
    if not main or part.element is None or len(part.text) < 60:
        return False
    nearby = [main, *islice(ancestors(main), 3), *(child for child in main.iter() if child.tag == "p")]
    return any(node.mem_id == part.element.mem_id for node in nearby)
