"""Proposes a page's lists, the main one first, each with its fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.suggest.columns import propose_fields
from webcrawl.rules.suggest.examples import find_example
from webcrawl.rules.suggest.groups import find_groups
from webcrawl.rules.suggest.outline import Box, outline
from webcrawl.rules.suggest.ranking import Candidate, Prose, examine, promise
from webcrawl.rules.suggest.record_paths import select, selector_for_all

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
    prose = Prose(boxes)
    found = [candidate for group in groups[:_CLOSER_LOOKS] if (candidate := examine(group, boxes))]
    named = sorted(_holding(document, example, groups, boxes), key=_worth, reverse=True) if example else []
    guesses: list[ListGuess] = []
    taken: list[Candidate] = []
    for candidate in (*named[:1], *sorted(found, key=_worth, reverse=True)):
        if len(guesses) >= limit:
            break
        if any(_overlaps(candidate, other) for other in taken):
            continue
        score = prose.confidence(candidate)
        if named and candidate is named[0]:
            score = max(score, 0.9)
        elif taken:  # Only one list can be the main one.
            score = min(score * min(1.0, candidate.worth / (taken[0].worth or 1)) ** 0.5, guesses[-1].score)
        if (guess := _describe(document, candidate, boxes, score)) and all(
            guess.selector != g.selector for g in guesses
        ):
            guesses.append(guess)
            taken.append(candidate)
    return guesses


def _worth(candidate: Candidate) -> float:
    return candidate.worth


def _holding(document: HtmlDocument, example: str, groups: list[list[Box]], boxes: list[Box]) -> Iterator[Candidate]:
    keys = {node.mem_id for node in find_example(document, example)[:6]}
    for chosen in (box for box in boxes if box.node.mem_id in keys):
        line = set(chosen.lineage())
        around = [group for group in groups if not line.isdisjoint(group)]
        yield from (candidate for group in around[:12] if (candidate := examine(group, boxes, chosen)))


def _overlaps(one: Candidate, other: Candidate) -> bool:
    """Whether it is the same list again: a part of it, its records' wrappers, or something inside each record."""
    return _lies_in(one, other) or _lies_in(other, one)


def _lies_in(inner: Candidate, outer: Candidate) -> bool:
    records, titles = set(outer.records), inner.title.parts.values()
    return sum(not records.isdisjoint(title.lineage()) for title in titles) * 2 > len(titles)


def _describe(document: HtmlDocument, candidate: Candidate, boxes: Sequence[Box], score: float) -> ListGuess | None:
    selector = selector_for_all(document, [record.node for record in candidate.records])
    fields = propose_fields(document, candidate, boxes) if selector else {}
    if not selector or not fields:
        return None
    return ListGuess(selector, fields, len(select(document, selector)), round(score, 3))
