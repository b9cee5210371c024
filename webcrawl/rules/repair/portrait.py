"""What the old pages show about a field: its values, their shape, its names, its label and its place."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from webcrawl.rules.repair.likeness import (
    Keys,
    fold,
    holds,
    longest_segment,
    name_words,
    pattern_of,
    plain_words,
    without_site_name,
)
from webcrawl.rules.repair.parts import Part, names_of
from webcrawl.rules.repair.reading import Reader, Sighting
from webcrawl.rules.repair.sources import ROLES, Role
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.suggest.kin import ancestors

_CONFIRMED, _UNTESTED, _CONTRADICTED = 2.5, 1.5, 0.3
"""The weight of a source's word, by what it said on the old pages."""


def _usual(sets: Iterable[frozenset[str]], share: float = 0.6) -> frozenset[str]:
    each = list(sets)
    return frozenset(word for word, count in Counter(w for s in each for w in s).items() if count >= share * len(each))


def outer_names(part: Part, spot: Spot) -> frozenset[str]:
    """The names of the few elements around a part, within its record."""
    names: frozenset[str] = frozenset()
    if part.element is not None and spot.element is not None and part.element.mem_id != spot.element.mem_id:
        for above in islice(ancestors(part.element), 3):
            if above.mem_id == spot.element.mem_id or above.tag == "body":
                break
            names |= names_of(above)
    return names


def caption(part: Part) -> frozenset[str]:
    """The words that go with an amount: "in stock" may stand behind the number, or in a heading before it."""
    return plain_words(part.text) if part.sort == "amount" and " " in part.text else frozenset()


class Portrait:
    def __init__(self, name: str, reader: Reader, before: Sequence[Spot]) -> None:
        self.reader = reader
        self.seen = {spot: sighting for spot in before if (sighting := reader.read(spot))}
        self.fill = len(self.seen) / max(1, len(before))
        parts = [sighting.part for sighting in self.seen.values()]
        self.known = {key for sighting in self.seen.values() for key in sighting.keys}
        self.variety = len({sighting.keys for sighting in self.seen.values()})
        self.sorts = {sort for sort, n in Counter(part.sort for part in parts).items() if n >= 0.15 * len(parts)}
        self.patterns = {pattern_of(part.text, part.sort) for part in parts}
        self.lengths = sorted(len(part.text) for part in parts)
        self.fixed_words = _usual((plain_words(p.text) for p in parts), 0.9) if self.variety > 2 else frozenset()
        self.labels = [words for words in (_usual(p.label for p in parts), _usual(map(caption, parts))) if words]
        self.tags = {part.element.tag for part in parts if part.element is not None}
        self.suffixes = {part.suffix for part in parts}
        own = _usual(part.names for part in parts) or _usual(outer_names(s.part, at) for at, s in self.seen.items())
        written = name_words(" ".join(reader.paths))
        self.surroundings = written | _usual(s.part.names | outer_names(s.part, at) for at, s in self.seen.items())
        self.said = self._what_sources_said()
        self.role = self._role(own | name_words(reader.paths[0].rpartition(" ")[2]), name_words(name))
        self.names = (own & written or own) | name_words(name) | (self.role.words if self.role else frozenset())
        self._votes: dict[Spot, list[tuple[str, float, Keys]]] = {}

    def _readings(self, source: Part, spot: Spot) -> Keys:
        converted = self.reader.convert(source, spot) if len(source.text) < 1000 else None
        keys = converted.keys if converted else ()
        if source.sort != "text":
            return keys
        return (*keys, source.folded, fold(without_site_name(source.text)), fold(longest_segment(source.text)))

    def _what_sources_said(self) -> dict[str, tuple[Part, bool]]:
        """For each source's path, whether it mostly stated the field's value."""
        votes, examples = Counter[str](), dict[str, Part]()
        for spot, sighting in islice(self.seen.items(), 4):
            agreeing = {s.path: s for s in _statements(spot) if self._states(s, spot, sighting)}
            examples |= {source.path: source for source in _statements(spot)} | agreeing
            votes.update({path: 1 if path in agreeing else -1 for path in {s.path for s in _statements(spot)}})
        return {path: (source, votes[path] > 0) for path, source in examples.items()}

    def _states(self, source: Part, spot: Spot, sighting: Sighting) -> bool:
        readings = self._readings(source, spot)
        if source.sort == sighting.part.sort == "date":
            return any(reading[:10] == sighting.keys[0][:10] for reading in readings)
        if not set(readings).isdisjoint(sighting.keys):
            return True
        is_wordy = source.sort == "text" and any(role.is_stated_by(source) for role in ROLES[:2])
        ours = sighting.keys[0]
        is_most = len(ours) > 0.6 * len(source.folded)
        return is_wordy and (holds(ours, source.folded) or (is_most and holds(source.folded, ours)))

    def _role(self, written: frozenset[str], called: frozenset[str]) -> Role | None:
        def support(role: Role) -> float:
            stated = sum(agrees and role.is_stated_by(source) for source, agrees in self.said.values())
            return 2 * min(stated, 2) + 1.5 * bool(role.words & written) + bool(role.words & called)

        best = max(ROLES, key=support)
        return best if support(best) else None

    def votes(self, spot: Spot) -> list[tuple[str, float, Keys]]:
        """What the field should be on a new page: each source's path, its weight and the ways to read it."""
        if spot not in self._votes:
            self._votes[spot] = [
                (source.path, weight, self._readings(source, spot))
                for source in _statements(spot)
                if (weight := self._weight(source))
            ]
        return self._votes[spot]

    def _weight(self, source: Part) -> float:
        has_role = self.role is not None and self.role.is_stated_by(source)
        if source.key == "h1" and any(source.folded in spot.texts for spot in self.seen):
            return 0.0  # The site's name, or else the same page again, on which the value speaks for itself.
        if source.path not in self.said:
            is_refuted = any(self.role and self.role.is_stated_by(one) for one, _ in self.said.values()) and not any(
                agrees for _, agrees in self.said.values()
            )
            return (_CONTRADICTED if is_refuted and source.key in ("h1", "title") else _UNTESTED) * has_role
        if not self.said[source.path][1]:
            return _CONTRADICTED * has_role
        # A publisher's name may have been the author's too, by chance.
        is_by_chance = self.role is not None and _is_about_the_site(source.key)
        return _CONFIRMED if has_role else 0.0 if is_by_chance else _UNTESTED


def _is_about_the_site(key: str) -> bool:
    return any(word in key.lower() for word in ("site", "publisher", "application", "copyright", "ispartof"))


def _statements(spot: Spot) -> list[Part]:
    heading = [Part(spot.heading.raw, path="h1", key="h1")] if spot.sources and spot.heading else []
    return spot.sources + heading
