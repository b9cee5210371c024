"""Decides whether a record selector is broken, and which selector, if any, is surely its new one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from webcrawl.rules.errors import ConversionError, SettingError
from webcrawl.rules.paths.base import Scope
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.paths.table import TablePath
from webcrawl.rules.repair import record_paths
from webcrawl.rules.repair.field_paths import frailty
from webcrawl.rules.repair.outcome import Example
from webcrawl.rules.repair.spots import Spot, pair_records
from webcrawl.rules.repair.verdicts import Broken, Found, Verdict

_MAX_RECORDS = 400
"""Judged on each side. All are counted."""


@dataclass(eq=False)
class Matches:
    path: str
    is_table: bool
    spots: list[Spot]
    counts: dict[Spot, int]

    @classmethod
    def of(cls, path: str, parents: list[Spot], *, is_table: bool = False) -> "Matches":
        found = cls(path, is_table, [], dict.fromkeys(parents, 0))
        for parent in parents:
            try:
                selector = compile_path(path, parent.scope)
                selector = TablePath(selector) if is_table else selector
                nodes = selector.nodes(parent.document, parent.node)
            except (ConversionError, SettingError):
                continue
            scope = Scope(parent.scope.page, selector.gives, in_record=True)
            kept = nodes[: _MAX_RECORDS // len(parents)]
            found.spots += (Spot(parent.document, node, scope, parent.page or parent) for node in kept)
            found.counts[parent] = len(nodes)
        return found

    @property
    def mean(self) -> float:
        return sum(self.counts.values()) / len(self.counts)

    @cached_property
    def twins(self) -> int:
        return len({spot.twin for spot in self.spots if spot.twin})


class RecordSearch:
    def __init__(
        self,
        was: Matches,
        parents: list[Spot],
        readable: Callable[[list[Spot]], float],
        hollow: Callable[[list[Spot]], list[Spot]],
    ) -> None:
        """Of some records, `readable` gives the share of fields that work or can be mended, and `hollow` those
        in which the fields would find nothing."""
        self.was, self.parents, self.readable, self.hollow = was, parents, readable, hollow
        self.old = self.chosen = self._match(was.path, was.is_table)

    def _match(self, path: str, is_table: bool) -> Matches:
        found = Matches.of(path, self.parents, is_table=is_table)
        pair_records(self.was.spots, found.spots)
        return found

    def verdict(self) -> Verdict:
        old, was = self.old, self.was
        is_as_many = 0.9 * was.mean <= old.mean <= 1.2 * was.mean
        if is_as_many and old.twins >= 0.5 * len(old.spots):
            return None
        candidates = [one for one in self._distinct(self._by_values()) if not self._is_sidebar(one)]
        best = max(candidates, key=self._worth, default=None)
        if best and best.twins >= min(3, len(was.spots)) and best.twins >= 0.15 * len(best.spots):
            if not self._outdoes_old(best):
                return None
            if self.readable(best.spots) >= 0.5 and self._is_main(best):
                return self._found(best, f"It finds {best.twins} of the old records again, by their values.")
        if old.mean >= 0.5 * was.mean and not self._is_furniture(old) and self.readable(old.spots) >= 0.5:
            return None
        return self._by_likeness([*candidates, *(one for one in self._by_repetition if not self._is_sidebar(one))])

    def _by_values(self) -> Iterable[Matches]:
        first = max(self.parents, key=lambda parent: self.was.counts.get(parent.twin or parent, 0))
        if self.was.spots[0].scope.node == "json":
            return [self._match(path, False) for path in record_paths.in_json(first)]
        as_tables = [self._match(path, True) for path in record_paths.tables(first)] if self.was.is_table else []
        return as_tables + [self._match(p, False) for p in record_paths.by_values(first, self.parents, self.was.spots)]

    @cached_property
    def _by_repetition(self) -> list[Matches]:
        if self.was.spots[0].scope.node == "json":
            return []
        return [
            self._match(path, False)
            for path in record_paths.by_repetition(self.parents[0], self.parents, self.was.spots)
        ]

    def _is_sidebar(self, one: Matches) -> bool:
        """A box of "latest posts" shows the old records too, among others that it showed before as well."""
        others = [spot for spot in one.spots if spot.twin is None]
        return len(others) > max(2, len(one.spots) / 4) and self._is_furniture(replace(one, spots=others))

    def _is_main(self, few: Matches) -> bool:
        """A few of the old records may stand in a box of bestsellers, beside a list of new ones."""
        if few.twins >= 0.7 * len(self.was.spots):
            return True
        larger = (one for one in self._by_repetition if one.mean > 1.5 * few.mean and not _overlap(few, one))
        return not any(not self._is_furniture(one) and self.readable(one.spots) > 0.6 for one in larger)

    def _distinct(self, candidates: Iterable[Matches]) -> list[Matches]:
        return list({(one.path, one.is_table): one for one in candidates if one.spots}.values())

    def _worth(self, one: Matches) -> float:
        repeats = sum(spot.twin is not None for spot in one.spots) - one.twins
        held = sum(len(s.texts & s.twin.texts) / len(s.twin.texts) for s in one.spots if s.twin) / max(
            1, one.twins + repeats
        )
        closeness = min(one.mean, self.was.mean) / max(one.mean, self.was.mean)
        return (one.twins - repeats / 2) * (1 + held + closeness + one.is_table / 2) - frailty(one.path) / 20

    def _outdoes_old(self, best: Matches) -> bool:
        old = self.old
        misses_many = old.twins < 0.8 * best.twins and best.twins - old.twins > 1
        has_strays = old.mean > 1.2 * max(best.mean, self.was.mean) and best.twins >= old.twins
        if has_strays and best.twins >= 0.5 * len(best.spots):
            strays = [spot for spot in old.spots if spot.twin is None]
            return not strays or len(old.spots) - len(strays) > 1.2 * old.twins or self.readable(strays) < 1
        return misses_many or not old.spots

    def _is_furniture(self, one: Matches) -> bool:
        """Whether the old pages showed these things too, outside their records: a menu, or a sidebar."""
        texts = {text for parent in self.was.counts for text in (parent.page or parent).texts}
        texts -= {text for spot in self.was.spots for text in spot.texts}
        longest = [max(spot.shown, key=lambda part: len(part.text)).folded for spot in one.spots if spot.shown]
        return sum(text in texts for text in longest) > 0.6 * len(longest)

    def _by_likeness(self, candidates: list[Matches]) -> Verdict:
        was, old = self.was, self.old
        sized = [
            one
            for one in self._distinct(candidates)
            if was.mean / 3 <= one.mean <= was.mean * 4 and not self._is_furniture(one)
        ]
        fitting = sorted((one for one in sized[:8] if self.readable(one.spots) > 0.6), key=self._distance)
        is_shorter = bool(old.spots) and not self._is_furniture(old) and self.readable(old.spots) >= 0.5
        if is_shorter and not (fitting and fitting[0].mean > 1.5 * old.mean and _overlap(old, fitting[0])):
            return None
        if not fitting:
            return Broken(f"{self._fault()} No list on the new pages holds the old records, or records like them.")
        best = fitting[0]
        rival = next((one for one in fitting if not _overlap(one, best)), None)
        if rival and self._distance(rival) < 1.5 * self._distance(best):
            return Broken(
                f"{self._fault()} {best.path!r} and {rival.path!r} fit equally well, so choose one in the editor."
            )
        return self._found(best, "Its records are new ones, with the same fields as the old.")

    def _distance(self, one: Matches) -> float:
        return max(one.mean, self.was.mean) / min(one.mean, self.was.mean) / self.readable(one.spots) ** 2

    def _fault(self) -> str:
        return f"The old path matches {round(self.old.mean, 1):g} where it matched {round(self.was.mean, 1):g}."

    def _without_hollow(self, best: Matches) -> Matches:
        """A heading row or an advertisement may look just like the records around it."""
        strays = self.hollow(best.spots) if best.spots[0].scope.node == "html" and not self.parents[0].page else []
        path = strays and record_paths.without(strays, best.spots)
        narrower = self._match(path, False) if path else best
        return narrower if len(narrower.spots) == len(best.spots) - len(strays) else best

    def _found(self, best: Matches, why: str) -> Found:
        best = self.chosen = self._without_hollow(best)
        earlier = {page.url: count for page, count in self.was.counts.items()}
        examples = [
            Example(one.url, self.was.counts.get(one.twin or one, earlier.get(one.url)), self.old.counts[one], count)
            for one, count in list(best.counts.items())[:5]
        ]
        return Found(best.path, [self._fault(), why], examples)


def _overlap(one: Matches, other: Matches) -> bool:
    """Whether they are one list, taken at two depths."""
    texts = {text for spot in other.spots for text in spot.texts}
    return sum(max(spot.texts, key=len, default="") in texts for spot in one.spots) > 0.5 * len(one.spots)
