"""What the old pages show about a field: its values, their shape, its names, its label and its place."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from webcrawl.rules.repair.bylines import BYLINE, is_a_name, is_about_the_site, names_the_site
from webcrawl.rules.repair.likeness import (
    Keys,
    fold,
    holds,
    name_words,
    pattern_of,
    plain_words,
    segments,
    without_site_name,
)
from webcrawl.rules.repair.parts import Part, names_of
from webcrawl.rules.repair.reading import Reader, Sighting
from webcrawl.rules.repair.sources import AUTHOR, ROLES, TITLE, Role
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


def opening(part: Part) -> frozenset[str]:
    """The first word of a short text, which may be its label."""
    return frozenset(part.folded.split()[:1]) if part.sort == "text" and len(part.text) < 80 else frozenset()


def _as_shown(part: Part, spot: Spot) -> Part:
    """For a value from structured data, the element that shows it to readers, if there is one."""
    if part.element is not None or spot.layout is None:
        return part
    copies = [one for one in spot.shown if one.folded == part.folded and one.element is not None]
    return min(copies, key=lambda one: one is not spot.heading, default=part)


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
        self.is_data = all(part.element is None for part in parts)
        self.models = {spot: _as_shown(sighting.part, spot) for spot, sighting in self.seen.items()}
        parts = list(self.models.values())
        self.labels = [words for words in (_usual(p.label for p in parts), _usual(map(caption, parts))) if words]
        self.tags = {part.element.tag for part in parts if part.element is not None}
        self.suffixes = {part.suffix for part in parts}
        own = _usual(part.names for part in parts) or _usual(outer_names(part, at) for at, part in self.models.items())
        written = name_words(" ".join(reader.paths))
        self.surroundings = written | _usual(part.names | outer_names(part, at) for at, part in self.models.items())
        self._site_names: set[str] | None = None
        self.said = self._what_sources_said()
        self.role = self._role(_usual(part.names for part in parts) | written, name_words(name))
        self.is_of_names = (self.role is AUTHOR and self.lengths[-1] < 60) or (
            self.role is None and all(not at.page and is_a_name(was.part.text) for at, was in self.seen.items())
        )
        self.names = (
            ((own & written or own) | (written if self.is_data else frozenset())) - {"name", "content"}
            | name_words(name)
            | (self.role.words if self.role else frozenset())
        )
        self._site_names = self._old_site_names()
        self._votes: dict[Spot, list[tuple[str, float, Keys]]] = {}

    def _old_site_names(self) -> set[str] | None:
        """None unless the field is a title that did without them."""
        if self.role is not TITLE:
            return None
        if any(not at.site_names.isdisjoint(map(fold, segments(was.part.text))) for at, was in self.seen.items()):
            return None
        titles = (source for source, _ in self.said.values() if source.key in ("title", "og:title", "og:site_name"))
        pieces = {fold(piece) for title in titles for piece in segments(title.text)}
        return {one for one in pieces if len(one) < 40 and not any(one in key or key in one for key in self.known)}

    def site_names(self, spot: Spot) -> frozenset[str]:
        return frozenset() if self._site_names is None else spot.site_names | self._site_names

    def _readings(self, source: Part, spot: Spot) -> Keys:
        converted = self.reader.convert(source, spot) if len(source.text) < 1000 else None
        keys = converted.keys if converted else ()
        if source.sort != "text":
            return keys
        pieces = [fold(piece) for piece in segments(source.text)]
        if not (site_names := self.site_names(spot)).isdisjoint(pieces):
            return (" ".join(piece for piece in pieces if piece not in site_names), max(pieces, key=len))[: len(pieces)]
        return (*keys, source.folded, fold(without_site_name(source.text)), max(pieces, key=len))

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
        is_wordy = source.sort == "text" and any(role.is_stated_by(source) for role in (TITLE, AUTHOR))
        ours = sighting.keys[0]
        is_most = len(ours) > 0.6 * len(source.folded)
        return is_wordy and (holds(ours, source.folded) or (is_most and holds(source.folded, ours)))

    def _role(self, written: frozenset[str], called: frozenset[str]) -> Role | None:
        parts = [sighting.part for sighting in self.seen.values()]
        labels = _usual(part.label | opening(part) for part in parts)

        def support(role: Role) -> float:
            if self.sorts.isdisjoint(role.sorts):
                return 0
            stated = sum(agrees and role.is_stated_by(source) for source, agrees in self.said.values())
            named = 1.5 * bool(role.words & written) + 0.5 * bool(role.words & self.surroundings)
            labelled = bool(labels & (role.words | (BYLINE if role is AUTHOR else set())))
            is_name = role is AUTHOR and all(is_a_name(part.text) for part in parts)
            return 2 * min(stated, 2) + named + 1.2 * bool(role.words & called) + 1.5 * labelled + 0.6 * is_name

        best = max(ROLES, key=support)
        return best if support(best) >= 1 else None

    def votes(self, spot: Spot) -> list[tuple[str, float, Keys]]:
        """What the field should be on a new page: each source's path, its weight and the ways to read it."""
        if spot not in self._votes:
            votes, paths = self._votes.setdefault(spot, []), set()
            for source in _statements(spot):
                if weight := self._weight(source):
                    is_later = source.path in paths and not self.reader.takes_all  # Of two authors, the first.
                    weight *= self._trust(source, spot) * (0.3 if is_later else 1)
                    votes.append((source.path, weight, self._readings(source, spot)))
                    paths.add(source.path)
        return self._votes[spot]

    def _trust(self, source: Part, spot: Spot) -> float:
        """Where a page names several authors, the one in the usual place is meant, and not the site itself."""
        if self.role is not AUTHOR:
            return 1
        rank = 1.5 if source.path.startswith("jsonld:") else 1 if "author" in source.key.lower() else 0.5
        is_confirmed = self.said.get(source.path, (source, False))[1]
        return (1 if is_confirmed else rank) * (0.5 if names_the_site(source.folded, spot) else 1)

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
        is_by_chance = self.role is not None and is_about_the_site(source.key)
        return _CONFIRMED if has_role else 0.0 if is_by_chance else _UNTESTED


def _statements(spot: Spot) -> list[Part]:
    heading = [Part(spot.heading.raw, path="h1", key="h1")] if spot.sources and spot.heading else []
    return spot.sources + heading
