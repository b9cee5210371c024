"""The records that a view's figures are made from: all of a small view, and some from all over a large one."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from webcrawl_datasets.browsing import finding
from webcrawl_datasets.browsing.selection import Selection
from webcrawl_datasets.browsing.tables import Table

EXACT = 20_000
SAMPLE = 5000
HUGE = 120_000
"""From here, a pass over the table is worth avoiding."""
ENOUGH = 1000
"""Matches in a sample. They put the count within 3%, two times in three."""
ROWS_PER_GUESS = 10
"""How many rows a pass covers in the time that it takes to look one id up."""

Records = list[dict[str, Any]]


class Sample(NamedTuple):
    chunks: Iterable[Records]
    weight: float
    """How many records of the view each stands for."""


def sample(table: Table, selection: Selection) -> Sample:
    if table.size >= HUGE and (drawn := _guessed_ids(table)):
        ids = drawn if table.scope == table.whole else table.ids_among(drawn, table.scope)
        if found := _estimate(table, selection, ids, weight=table.size / len(drawn)):
            return found
    every = finding.candidates(table, Selection(selection.filters), in_order=False)
    if len(every) > EXACT and (
        found := _estimate(table, selection, _spread(every, SAMPLE), weight=len(every) / SAMPLE)
    ):
        return found
    return Sample(_passing(table, selection, every), 1)


def _estimate(table: Table, selection: Selection, ids: list[int], *, weight: float) -> Sample | None:
    """None if too few of them pass. Even among the candidates that happens, since SQL tests some filters loosely."""
    chunks = list(_passing(table, selection, ids))
    passed = sum(map(len, chunks))
    return Sample(chunks, weight) if passed >= ENOUGH and passed * weight > EXACT else None


def _guessed_ids(table: Table) -> list[int]:
    """Tries ids from all over the table's range, and keeps its own. Empty where that is slow, or would be unfair."""
    span = table.id_span()
    guesses = math.ceil(SAMPLE * len(span) / table.size)
    if len(span) < table.size or guesses * ROWS_PER_GUESS > table.size:
        return []
    own = table.ids_among(_spread(span, guesses), table.whole)
    # Too few hits mean that a part of the table lies outside the range. Luck alone stays within three deviations.
    luck = 3 * math.sqrt(SAMPLE * (1 - table.size / len(span))) + 1
    return own if len(own) >= SAMPLE - luck else []


def _spread(ids: Sequence[int], count: int) -> list[int]:
    """One by chance from each stretch: a fixed stride would fall in step with a site's pages."""
    chance, edges = random.Random(0), [n * len(ids) // count for n in range(count + 1)]
    return [ids[start + int(chance.random() * (end - start))] for start, end in pairwise(edges)]


def _passing(table: Table, selection: Selection, ids: Sequence[int]) -> Iterator[Records]:
    for at in range(0, len(ids), finding.CHUNK):
        records = table.data_of(ids[at : at + finding.CHUNK])
        yield list(filter(selection.passes, records)) if selection.filters else records
