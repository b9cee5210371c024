"""Page-level selectors for the records of a list."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.suggest.kin import ancestors, likes_of, spread
from webcrawl.rules.suggest.matching import Nodes, by_id, select
from webcrawl.rules.suggest.narrowing import narrowed
from webcrawl.rules.suggest.page_paths import by_position, full_path, page_candidates
from webcrawl.rules.suggest.steps import Costs, cheapest, position_step, tag_of

_ANCHORED_COST = 10.0
_MATCH_WORTH = 40.0
"""What matching exactly the wanted records is worth, in the units of a selector's cost."""
_SAMPLE = 12
_NODE_BUDGET = 300_000
"""Trying a selector costs as much as it matches, so a huge list gets fewer tries."""


def record_selector(
    document: HtmlDocument, include: Sequence[LexborNode], exclude: Sequence[LexborNode] = ()
) -> str | None:
    """Matches all of `include` and their like, and none of `exclude`."""
    if not include or by_id(include).keys() & by_id(exclude).keys():
        return None
    likes: Nodes = {}
    for node in include:
        if node.mem_id not in likes:
            likes |= by_id([node, *likes_of(node)])
    for node in exclude:
        likes.pop(node.mem_id, None)
    return selector_for_all(document, list(likes.values()), include, exclude)


def selector_for_all(
    document: HtmlDocument,
    wanted: Sequence[LexborNode],
    include: Sequence[LexborNode] = (),
    exclude: Sequence[LexborNode] = (),
) -> str | None:
    """Comes as close to `wanted` as a sturdy selector can. `include` and `exclude` are binding."""
    search = _Search(document, wanted, include, exclude)
    sample = spread(wanted, _SAMPLE)
    for selector, cost in _shortlist(_shared_candidates(sample)):
        if search.can_improve(cost) and not (search.best and search.spent > _NODE_BUDGET):
            search.attempt(selector, cost)
    if search.can_improve(_ANCHORED_COST) and (anchored := _below_container(document, sample)):
        search.narrowings_left += 1
        search.attempt(anchored, _ANCHORED_COST)
    return search.best or _piecewise(document, wanted, include, exclude)


class _Search:
    def __init__(
        self,
        document: HtmlDocument,
        wanted: Sequence[LexborNode],
        include: Sequence[LexborNode],
        exclude: Sequence[LexborNode],
    ) -> None:
        self.document = document
        self.goal, self.needed, self.banned = by_id(wanted), by_id(include).keys(), by_id(exclude).keys()
        self.best: str | None = None
        self.worth = float("-inf")
        self.spent = 0
        self.narrowings_left = 4

    def can_improve(self, cost: float) -> bool:
        return self.worth < _MATCH_WORTH - cost

    def attempt(self, selector: str, cost: float) -> None:
        found = by_id(select(self.document, selector))
        self.spent += len(found)
        if not self.needed <= found.keys():
            return
        self._weigh(selector, cost, found)
        is_close = len(found) < 2 * len(self.goal) + 3 or not self.banned.isdisjoint(found)
        if self.narrowings_left and is_close and found.keys() - self.goal.keys():
            self.narrowings_left -= 1
            for option in narrowed(self.document, selector, cost, found, self.goal):
                self._weigh(*option)

    def _weigh(self, selector: str, cost: float, found: Nodes) -> None:
        hits = len(found.keys() & self.goal.keys())
        worth = _MATCH_WORTH * hits / (len(found) + len(self.goal) - hits) - cost
        if worth > self.worth and self.needed <= found.keys() and self.banned.isdisjoint(found):
            self.best, self.worth = selector, worth


def _below_container(document: HtmlDocument, sample: Sequence[LexborNode]) -> str | None:
    """For markup without names: the way down from the one element that holds all the records."""
    level, route = list(sample), ""
    for _ in range(8):
        route = f" > {tag_of(level[0])}{route}"
        level = [parent for node in level for parent in islice(ancestors(node), 1)]
        if not level:
            break
        if len(by_id(level)) == 1:
            start = by_position(document, level[0])
            return None if start.startswith("xpath:") else start + route
    return None


def _shortlist(costs: Costs) -> list[tuple[str, float]]:
    """The cheapest, and then the longest way round and the plain classes, which they may have crowded out."""
    ranked = cheapest(costs, len(costs))
    rest = [pair for pair in ranked[40:] if " " not in pair[0] or pair[0].count(">") > 2]
    return ranked[:40] + rest[:10]


def _shared_candidates(sample: Sequence[LexborNode]) -> Costs:
    each = [page_candidates(node) for node in sample]
    votes = Counter(selector for costs in each for selector in costs)
    merged = {selector: cost for costs in each for selector, cost in costs.items()}
    return {selector: cost + 10 * (1 - votes[selector] / len(each)) for selector, cost in merged.items()}


def _piecewise(
    document: HtmlDocument, wanted: Sequence[LexborNode], include: Sequence[LexborNode], exclude: Sequence[LexborNode]
) -> str | None:
    """For records that share nothing, or that differ from the excluded only in their place."""
    banned = by_id(exclude).keys()
    parts: list[str] = []
    covered: Nodes = {}
    for node in include or wanted[:1]:
        if node.mem_id in covered:
            continue
        own = [like for like in likes_of(node) if like.mem_id not in banned] or [node]
        loose = selector_for_all(document, own, [node]) if exclude or len(include) > 1 else None
        part = loose or full_path(node)
        for stray in by_id(select(document, part)).keys() & banned:
            part += f":not({_telling_apart(by_id(exclude)[stray], include)})"
        parts.append(part)
        covered |= by_id(select(document, part))
    union = ", ".join(parts)
    matches = by_id(select(document, union)).keys()
    return union if matches and by_id(include).keys() <= matches and banned.isdisjoint(matches) else None


def _telling_apart(stray: LexborNode, include: Sequence[LexborNode]) -> str:
    step = position_step(stray)
    if any(position_step(node) == step for node in include):
        return full_path(stray)
    return step.removeprefix(tag_of(stray)) if all(node.tag == stray.tag for node in include) else step
