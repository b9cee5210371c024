"""Decides whether a field is broken, and which path, if any, is surely its new one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from webcrawl.rules.repair.bylines import is_a_name, names_the_site, typed_byline
from webcrawl.rules.repair.clues import Clue, Judge
from webcrawl.rules.repair.field_paths import frailty, paths_to
from webcrawl.rules.repair.likeness import holds, nearly_equal
from webcrawl.rules.repair.outcome import Example
from webcrawl.rules.repair.parts import Part
from webcrawl.rules.repair.portrait import Portrait
from webcrawl.rules.repair.reading import Reader, Sighting
from webcrawl.rules.repair.sales import past_former_prices, striking_tag
from webcrawl.rules.repair.sources import AUTHOR, TITLE
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.repair.verdicts import Broken, Found, Verdict
from webcrawl.rules.schema import FieldRules
from webcrawl.rules.suggest.kin import spread

_MAX_ALIKE = 150
_ENOUGH = 3.5
_CLEAR_LEAD = 1.0
_OVERRULING_LEAD = 3.0
"""Over a path that still reads something plausible."""


@dataclass(eq=False)
class Trial:
    path: str
    seen: dict[Spot, Sighting]
    score: float
    clues: Counter[Clue]

    @property
    def is_data(self) -> bool:
        return all(one.part.element is None for one in self.seen.values())

    def share(self, *clues: Clue) -> float:
        return max(self.clues[clue] for clue in clues) / max(1, len(self.seen))

    def reads_like(self, other: "Trial", *, loosely: bool = False) -> bool:
        pairs = [(one.keys, other.seen[spot].keys) for spot, one in self.seen.items() if spot in other.seen]
        if loosely:
            return sum(nearly_equal(ours, theirs) for ours, theirs in pairs) >= 0.9 * len(pairs)
        return all(ours == theirs for ours, theirs in pairs)


def _are_objects(seen: dict[Spot, Sighting]) -> bool:
    return sum(isinstance(one.value, dict) for one in seen.values()) > len(seen) / 2


def _is_the_site(seen: dict[Spot, Sighting]) -> bool:
    return bool(seen) and all(names_the_site(one.keys[0], spot) for spot, one in seen.items())


def _is_a_byline(trial: Trial) -> bool:
    is_marked = trial.score >= _ENOUGH + 2 * _CLEAR_LEAD and trial.share(Clue.LABEL, Clue.NAME) > 0.5
    return is_marked and all(is_a_name(one.part.text) for one in trial.seen.values())


class FieldSearch:
    def __init__(self, name: str, rules: FieldRules, before: list[Spot], after: list[Spot]) -> None:
        self.rules, self.after = rules, after
        self.reader = Reader(rules, before[0].scope)
        self.portrait = Portrait(name, self.reader, before)
        self.twins = [spot for spot in after if spot.twin and self.reader.read(spot.twin)]
        self.judge = Judge(self.portrait, len(self.twins))
        self.expected = len(self.twins) + self.portrait.fill * sum(spot.twin is None for spot in after)
        self.unit = "records" if after[0].page else "pages"

    def verdict(self) -> Verdict:
        if not self.portrait.seen:
            return None
        old = self._try(None)
        fault = self._fault(old)
        if not fault and len(old.seen) >= 0.9 * self.expected and old.share(Clue.SAME) > 0.8:
            return None
        trials = sorted(filter(self._is_possible, map(self._try, self._candidates())), key=lambda one: -one.score)
        if trials and self._was_of_people and (fault or _is_the_site(old.seen)):
            others = [one for one in trials if not _is_the_site(one.seen)]
            if others and _is_a_byline(others[0]):
                trials, fault = others, fault or "It now reads the site's name"
            elif _is_the_site(trials[0].seen) and (typed := typed_byline(self.after[0])):
                return Broken(f"The page now gives the site as its author, but its text begins with {typed!r}.")
        if not fault and not (trials and (fault := self._outdone(old, trials[0]))):
            return None
        if not trials or trials[0].score < _ENOUGH:
            return Broken(f"{fault}, and nothing on the new pages is surely the same field.")
        best = trials[0]
        if self.portrait.role is TITLE:
            best, trials = self._among_titles(trials)
        rival = next((one for one in trials if not one.reads_like(best, loosely=True)), None)
        if rival and best.score - rival.score < _CLEAR_LEAD:
            return Broken(f"{fault}. {best.path!r} and {rival.path!r} fit equally well, so choose one in the editor.")
        equals = [one for one in trials if len(one.seen) >= len(best.seen) and one.reads_like(best)]
        equals = [one for one in equals if one.share(Clue.LOOSE) <= best.share(Clue.LOOSE)]
        return self._found(min(equals, key=self._cost), best, old, fault)

    @property
    def _was_of_people(self) -> bool:
        """Of an author field on a page that is another one than before."""
        return self.portrait.role is AUTHOR and not self.twins and not _is_the_site(self.portrait.seen)

    def _among_titles(self, trials: list[Trial]) -> tuple[Trial, list[Trial]]:
        """A page may word its title twice, for readers and for search engines. Neither is a rival of the other."""
        lead = 2.0 if self.portrait.is_data else _CLEAR_LEAD  # Data has no tag or place to earn points with.
        close = [one for one in trials if trials[0].score - one.score < lead and one.share(Clue.STATED) > 0.5]
        best = next((one for one in close if one.is_data == self.portrait.is_data), trials[0])
        return best, [one for one in trials if one not in close or one.reads_like(best)]

    def _cost(self, trial: Trial) -> float:
        is_attribute = "::attr" in trial.path and not trial.is_data
        return (
            frailty(trial.path, in_record=self.unit == "records")
            + 2 * (is_attribute and "" in self.portrait.suffixes)
            - trial.score / 10
            - 2 * (trial.is_data and self.portrait.is_data)
        )

    def _fault(self, old: Trial) -> str:
        filled, count = len(old.seen), len(self.after)
        is_telling = self.portrait.fill >= 0.8 or self.expected - filled >= 3 or (self.twins and not filled)
        if filled <= self.expected / 2 and self.expected and is_telling:
            return f"It now has a value in {filled} of {count} {self.unit}" if filled else "It now finds nothing"
        if _are_objects(old.seen) and not _are_objects(self.portrait.seen):
            return "It now reads a whole object"
        is_title = self.portrait.role is TITLE
        for clue in (Clue.UNFIT, Clue.OTHER) if self.twins or is_title else (Clue.UNFIT,):
            if old.share(clue) > 0.7:
                return f"Now {clue.value}"
        return "It now reads one value everywhere" if self._is_stuck(old) and not old.share(Clue.STATED) else ""

    def _is_stuck(self, trial: Trial) -> bool:
        values = {one.keys for one in trial.seen.values()}
        varied = self.portrait.variety > max(2, len(self.portrait.seen) / 2)
        return varied and len(trial.seen) > 3 and len(values) == 1 and trial.share(Clue.SAME) < 0.5

    def _outdone(self, old: Trial, best: Trial) -> str:
        """Why a path that looks well is broken all the same."""
        if best.share(Clue.SAME, Clue.STATED, Clue.MAIN) < 0.6 or best.score < _ENOUGH:
            return ""
        if best.reads_like(old, loosely=True):
            missed = [spot for spot in self.twins if spot in best.seen and spot not in old.seen]
            is_partial = len(missed) > max(1, len(self.twins) / 10) or (self.twins and not old.seen)
            return f"It now misses the value in {len(missed)} {self.unit}" if is_partial else ""
        founding = (Clue.SAME, Clue.STATED) if self.twins else (Clue.SAME, Clue.STATED, Clue.MAIN)
        is_unfounded = old.share(*founding) < 0.5 or (self.reader.takes_all and bool(self.twins))
        is_shown = bool(self.twins) or self.portrait.is_data or not old.share(Clue.NAME, Clue.LABEL)
        is_shown |= self.portrait.role is TITLE and self.unit == "pages"  # A teaser's title is named like the page's.
        is_beaten = is_unfounded and is_shown and best.score >= old.score + _OVERRULING_LEAD
        return "It now reads something else" if is_beaten else ""

    def _is_possible(self, trial: Trial) -> bool:
        return len(trial.seen) > 0.6 * self.expected and not self._is_stuck(trial)

    def _candidates(self) -> list[str]:
        seeds = spread(self.twins or self.after, 3)
        paths = (
            path
            for spot in seeds
            for part in self._likeliest(spot)
            for path in paths_to(part, spot, self.after, self.reader)
        )
        found = list(dict.fromkeys(paths))
        if any(striking_tag(one.part.element) for one in self.portrait.seen.values()) or not self._shows_a_sale():
            return found
        scope = self.after[0].scope
        return [past_former_prices(path, Reader(self.rules, scope, path), self.after) for path in found]

    def _shows_a_sale(self) -> bool:
        return any(spot.element is not None and spot.element.css_first("del, s, strike") for spot in self.after)

    def _likeliest(self, spot: Spot) -> Iterator[Part]:
        scored = []
        longest, needs_digit = 8 * self.portrait.lengths[-1] + 200, self.portrait.sorts.isdisjoint(("text", "link"))
        for part in self._worth_a_look(spot):
            if len(part.text) > longest or (needs_digit and not any(map(str.isdigit, part.text))):
                continue
            if sighting := self.reader.convert(part, spot):
                clues = self.judge.clues(sighting, spot, is_one_of_many=self.reader.takes_all)
                scored.append((sum(clues.values()), part))
        scored.sort(key=lambda pair: -pair[0])
        likely = [part for score, part in scored if score >= _ENOUGH - _CLEAR_LEAD]
        yield from [part for part in likely if part.element is None][:8]
        copies = Counter[str]()
        for part in (part for part in likely if part.element is not None):
            if copies[part.folded] < 2 and copies.total() < 5:
                copies[part.folded] += 1
                yield part

    def _worth_a_look(self, spot: Spot) -> Iterator[Part]:
        """Of a long table's cells, only the first few and those that hold a known value."""
        counts = Counter[int]()
        for part in spot.parts:
            if spot.layout and part.element is not None:
                counts[kin := spot.layout.places[part.element.mem_id].kin] += 1
                if counts[kin] > _MAX_ALIKE and part.folded not in self.portrait.known:
                    continue
            yield part

    def _try(self, path: str | None) -> Trial:
        reader = Reader(self.rules, self.after[0].scope, path)
        seen = {spot: sighting for spot in self.after if (sighting := reader.read(spot))}
        each = [self.judge.clues(sighting, spot) for spot, sighting in seen.items()]
        score = sum(sum(clues.values()) for clues in each) / max(1, len(each))
        score -= 4 * max(0.0, 1 - len(seen) / (self.expected or 1))
        trial = Trial(path or "", seen, score, Counter(clue for clues in each for clue in clues))
        if path and trial.share(Clue.SAME) < 0.5 and self._read_another_thing(path):
            trial.score -= 2 if trial.share(Clue.STATED) else 4
        if path and len(seen) == 1 and not trial.share(Clue.SAME, Clue.STATED):
            trial.score -= min(2.0, max(0.0, frailty(path) - 6) / 3)  # One page cannot show that a position holds.
        if reader.takes_all:
            trial.score -= self._surplus(trial)
        return trial

    def _read_another_thing(self, path: str) -> bool:
        """Whether the path already worked on the old pages, and gave something else."""
        if frailty(path) > 1.55:
            return False
        reader = Reader(self.rules, next(iter(self.portrait.seen)).scope, path)
        pairs = [(reader.read(spot), was.keys) for spot, was in list(self.portrait.seen.items())[:5]]
        return all(
            now and not any(a == b or holds(a, b) or holds(b, a) for a in now.keys[:5] for b in keys[:5])
            for now, keys in pairs
        )

    def _surplus(self, trial: Trial) -> float:
        """A list that takes in a page's other names, or repeats itself, is not the old one."""
        longest = max(len(one.keys) for one in self.portrait.seen.values())
        for spot, one in trial.seen.items():
            stated = {key for _, weight, keys in self.portrait.votes(spot) if weight > 1 for key in keys}
            strays = sum(not any(key == said or holds(said, key) for said in stated) for key in one.keys)
            if len(one.keys) > 4 * longest + 4 or (stated and 0 < strays < len(one.keys)):
                return 3
            if len(set(one.keys)) < len(one.keys) and not spot.twin:
                return 2
        return 0

    def _found(self, chosen: Trial, best: Trial, old: Trial, fault: str) -> Found:
        count = len(self.after)
        evidence = [f"{fault}."] + [
            clue.value + (f" in {best.clues[clue]} of {count} {self.unit}." if count > 1 else ".")
            for clue in Clue
            if clue.value[0].isupper() and best.share(clue) >= 0.5 and (clue in chosen.clues or clue is Clue.STATED)
        ]
        return Found(chosen.path, evidence, self._examples(chosen, old))

    def _examples(self, chosen: Trial, old: Trial) -> list[Example]:
        """Values that are not as they were come first, since those are the ones to check."""
        examples, fallback = [], next(iter(self.portrait.seen.values()))
        for spot in [spot for spot in self.twins if spot in chosen.seen] or list(chosen.seen):
            was = self.reader.read(spot.twin) if spot.twin else fallback
            broken = old.seen.get(spot)
            examples.append(Example(spot.url, was and was.value, broken and broken.value, chosen.seen[spot].value))
        same = [one for one in examples if one.before == one.mended]
        changed = spread([one for one in examples if one.before != one.mended], 5 - min(3, len(same)))
        return [*changed, *spread(same, 5 - len(changed))] if same else changed
