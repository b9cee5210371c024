"""The signs that something on a new page is, or is not, the field that the old pages had."""

from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from itertools import islice

from webcrawl.rules.repair import places
from webcrawl.rules.repair.bylines import BYLINE, is_a_name
from webcrawl.rules.repair.likeness import agreement, fold, holds, name_words, pattern_of, plain_words, segments
from webcrawl.rules.repair.parts import Part
from webcrawl.rules.repair.portrait import Portrait, caption, opening, outer_names
from webcrawl.rules.repair.reading import Sighting
from webcrawl.rules.repair.sources import AUTHOR, TITLE
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.suggest.kin import overlap


class Clue(Enum):
    SAME = "It reads the same value as before"
    STATED = "The page's structured data or main heading states this value"
    LABEL = "It has the same label"
    NAME = "The page names it like the old field"
    SHAPE = "Its value has the same shape"
    ALONE = "Nothing else there has that shape"
    TAG = "It is the same kind of element"
    MAIN = "It is the record's main link, as before"
    PLACE = "It stands in the same place"
    UNFIT = "it reads another sort of value"
    OTHER = "it reads something else that the old pages also had"
    ASIDE = "it reads something that is marked as another thing"
    LOOSE = "it reads more than the value"
    CHANGED = "its values are not the old ones"


Clues = dict[Clue, float]
_NUMERIC = frozenset({"price", "number", "amount"})
_ASIDES = frozenset({
    "old", "was", "wa", "original", "regular", "compare", "strike", "rrp", "msrp", "shipping", "delivery", "save",
    "saving", "discount", "related", "recommended", "comment", "sidebar", "breadcrumb", "previou", "newsletter",
    "teaser", "promo", "popular", "trending",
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
        if places.is_wrapper(part) and not any(
            places.is_wrapper(was.part) for was in islice(self.old.seen.values(), 3)
        ):
            found[Clue.LOOSE] = -2.5
        is_founded = Clue.SAME in found or Clue.STATED in found
        if not is_founded and places.is_in_a_teaser(part, spot) and not self._was_in_a_teaser:
            found[Clue.ASIDE] = -4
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
            yield Clue.SAME, 2.5
        elif part.element is not None and part.folded in self._other_texts and keys[0] not in old.known:
            yield Clue.OTHER, -4 if spot.page or old.role is TITLE else -1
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
            if size > 8 * old.lengths[-1] + 60 or size * 12 < old.lengths[0] or self._is_out_of_role(part, spot):
                yield Clue.UNFIT, -6
            elif old.role is AUTHOR and is_a_name(part.text):
                yield Clue.SHAPE, 1.8
            elif old.lengths[0] / 2.5 <= size <= old.lengths[-1] * 2.5:
                yield Clue.SHAPE, 1
        else:
            is_alike = pattern_of(part.text, sort) in old.patterns and old.fixed_words <= plain_words(part.text)
            yield Clue.SHAPE, (1.5 if sort == "number" else 2.5) if is_alike else 1.5 if sort == "date" else 0.5
            if spot.sorts[sort] == 1 and all(one.sorts[sort] <= 1 for one in islice(old.seen, 3)):
                yield Clue.ALONE, 1.5

    def _is_out_of_role(self, part: Part, spot: Spot) -> bool:
        old = self.old
        if old.role is AUTHOR and plain_words(part.text) <= BYLINE | AUTHOR.words:
            return True
        if not old.site_names(spot).isdisjoint(map(fold, segments(part.text))):
            return True
        return old.is_of_names and _is_prose(part.text)

    def _names(self, part: Part, spot: Spot) -> Iterator[tuple[Clue, float]]:
        old, outer, labels = self.old, outer_names(part, spot), [part.label, caption(part)]
        is_author = old.role is AUTHOR
        if any(overlap(ours, theirs) > 0.6 for ours in old.labels for theirs in labels):
            yield Clue.LABEL, 1.5 if part.element is None and spot.layout else 3.5
        elif part.element is not None and part.label and (part.label <= (old.names | (BYLINE if is_author else set()))):
            yield Clue.LABEL, 3.5 if part.label <= old.names else 2.5
        elif part.lead:
            yield Clue.LOOSE, -3
        elif is_author and part.element is not None and opening(part) & (BYLINE | old.names):
            yield Clue.LABEL, 2
        link = part.element.attrs.sget("href") if is_author and part.element is not None else ""
        link = link.rstrip("/").rpartition("/")[0]  # As in /author/ann-lee.
        if old.names & (part.names | name_words(link)) and not (
            part.path and spot.layout and not _votes(old, part, spot)
        ):
            yield Clue.NAME, 2.5
        elif old.names & outer:
            yield Clue.NAME, 1.5
        marks = part.names | outer | part.label | caption(part) | places.marking_tags(part)
        if (marks & _ASIDES) - self._own_marks:
            yield Clue.ASIDE, -4

    @cached_property
    def _own_marks(self) -> frozenset[str]:
        tags = map(places.marking_tags, self.old.models.values())
        return self.old.surroundings.union(self.old.names, *self.old.labels, *tags)

    def _place(self, part: Part, spot: Spot) -> Iterator[tuple[Clue, float]]:
        if part.element is None or spot.layout is None:
            return
        old, tag = self.old, part.element.tag
        if part.suffix not in old.suffixes | {"own-text"} and part.sort != "link":
            yield Clue.TAG, -2 if part.sort == "text" else -1
        elif places.heading_level(part) and self._levels:
            yield Clue.TAG, 2 if places.heading_level(part) in self._levels else 1.5 if spot.page else 0.5
        elif tag in old.tags:
            yield Clue.TAG, 1.5 if tag in ("time", "img") else 0.5
        if places.is_main_link(part, spot) and self._was_main_link:
            yield Clue.MAIN, 2
        if points := max(
            (places.nearness(part, spot, was, at) for at, was in islice(old.models.items(), 10)), default=0
        ):
            yield Clue.PLACE, points

    @cached_property
    def _was_in_a_teaser(self) -> bool:
        return any(places.is_in_a_teaser(part, spot) for spot, part in self.old.models.items())

    @cached_property
    def _was_main_link(self) -> bool:
        return sum(places.is_main_link(was.part, at) for at, was in self.old.seen.items()) > 0.7 * len(self.old.seen)

    @cached_property
    def _levels(self) -> set[str]:
        return {level for part in self.old.models.values() if (level := places.heading_level(part))}


def _is_prose(text: str) -> bool:
    words = text.split()
    return len(words) > 5 and sum(word[:1].islower() for word in words) > 0.7 * len(words)


def _votes(old: Portrait, part: Part, spot: Spot) -> bool:
    return any(path == part.path for path, _, _ in old.votes(spot))
