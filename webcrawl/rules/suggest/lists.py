"""Proposes a page's lists, the main one first, each with its fields."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.suggest.columns import propose_fields
from webcrawl.rules.suggest.examples import find_example
from webcrawl.rules.suggest.groups import find_groups
from webcrawl.rules.suggest.matching import select
from webcrawl.rules.suggest.members import continues, members
from webcrawl.rules.suggest.outline import Box, outline
from webcrawl.rules.suggest.ranking import Candidate, examine, promise
from webcrawl.rules.suggest.record_paths import selector_for_all
from webcrawl.rules.suggest.surroundings import Surroundings

_CLOSER_LOOKS = 40


@dataclass(frozen=True)
class ListGuess:
    selector: str
    fields: dict[str, str]
    count: int
    score: float
    """From 0 to 1: how likely this is the list that the page is there to show."""


def find_lists(document: HtmlDocument, *, example: str | None = None, limit: int = 5) -> list[ListGuess]:
    """Best first. With `example`, one record's title, the list that holds it is first."""
    boxes = outline(document.root)
    groups = sorted(find_groups(boxes[0]), key=promise, reverse=True)
    around = Surroundings(boxes)
    ranked = _ranked((examine(group, boxes) for group in groups[:_CLOSER_LOOKS]), around)
    named = _named(document, example, groups, ranked, around) if example else None
    guesses: list[ListGuess] = []
    taken: list[Candidate] = []
    for candidate in [named, *ranked] if named else ranked:
        if len(guesses) >= limit:
            break
        if any(_overlaps(candidate, other) for other in taken):
            continue
        score = around.confidence(candidate)
        if candidate is named:
            score = max(score, 0.9)
        elif taken:  # Only one list can be the main one.
            score = min(score * min(1.0, candidate.worth / (taken[0].worth or 1)) ** 0.5, guesses[-1].score)
        guess = _describe(document, candidate, boxes, score)
        if guess and all(guess.selector != other.selector for other in guesses):
            guesses.append(guess)
            taken.append(candidate)
    return guesses


def _ranked(candidates: Iterable[Candidate | None], around: Surroundings) -> list[Candidate]:
    weighed = [replace(each, worth=each.worth * around.support(each)) for each in candidates if each]
    return sorted(weighed, key=lambda candidate: candidate.worth, reverse=True)


def _named(
    document: HtmlDocument, example: str, groups: list[list[Box]], ranked: list[Candidate], around: Surroundings
) -> Candidate | None:
    """The best list in which the example is a title."""
    boxes = around.boxes
    keys = {node.mem_id for node in find_example(document, example)[:6]}
    options: list[Candidate | None] = []
    for chosen in (box for box in boxes if box.node.mem_id in keys):
        line = set(chosen.lineage())
        holding = [group for group in groups if not line.isdisjoint(group)][:12]
        own = [candidate for group in holding if (candidate := examine(group, boxes, chosen))]
        options += own
        if ranked and line.isdisjoint(ranked[0].records):
            joined = (few.records + ranked[0].records for few in own if continues(few, ranked[0]))
            options += (examine(sorted(set(group), key=lambda box: box.start), boxes, chosen) for group in joined)
    return next(iter(_ranked(options, around)), None)


def _overlaps(one: Candidate, other: Candidate) -> bool:
    """Whether it is the same list again: a part of it, its records' wrappers, or something inside each record."""
    return _lies_in(one, other) or _lies_in(other, one)


def _lies_in(inner: Candidate, outer: Candidate) -> bool:
    records, titles = set(outer.records), inner.title.parts.values()
    return sum(not records.isdisjoint(title.lineage()) for title in titles) * 2 > len(titles)


def _describe(document: HtmlDocument, candidate: Candidate, boxes: Sequence[Box], score: float) -> ListGuess | None:
    fields = propose_fields(document, candidate, boxes)
    if not fields:
        return None
    selector = selector_for_all(document, [box.node for box in members(document, candidate, fields["title"])])
    if selector is None:
        return None
    return ListGuess(selector, fields, len(select(document, selector)), round(score, 3))
