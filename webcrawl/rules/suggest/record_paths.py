"""Page-level selectors: for the records of a list, and for one element."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.errors import SettingError
from webcrawl.rules.paths.base import Path, Scope
from webcrawl.rules.paths.compiler import MAX_LENGTH, compile_path
from webcrawl.rules.suggest.kin import ancestors, likes_of, spread
from webcrawl.rules.suggest.steps import POSITION_COST, Costs, cheapest, position_step, quote, steps_for, tag_of

Nodes = dict[int, LexborNode]
_NUMBERED = re.compile(r"[-_]\d")
_SAMPLE = 12
_NODE_BUDGET = 300_000
"""Trying a selector costs as much as it matches, so a huge list gets fewer tries."""


def by_id(nodes: Sequence[LexborNode]) -> Nodes:
    return {node.mem_id: node for node in nodes}


def compiled(document: HtmlDocument, selector: str) -> Path | None:
    def make() -> Path | None:
        try:
            return compile_path(selector, Scope("html", "html", in_record=True))
        except SettingError:
            return None

    return document.remember(("suggested path", selector), make)


def select(document: HtmlDocument, selector: str, node: LexborNode | None = None) -> list[LexborNode]:
    """What the engine would match."""
    path = compiled(document, selector)
    return path.nodes(document, document.root if node is None else node) if path else []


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
    goal, needed, banned = by_id(wanted), by_id(include).keys(), by_id(exclude).keys()
    best, best_worth, spent = None, float("-inf"), 0
    refinable = 4
    for selector, cost in cheapest(_shared_candidates(spread(wanted, _SAMPLE)), 40):
        if best_worth >= 40 - cost or (best and spent > _NODE_BUDGET):
            break
        found = by_id(select(document, selector))
        spent += len(found)
        if not needed <= found.keys():
            continue
        options = [(selector, cost, found)]
        if refinable and found.keys() - goal.keys() and (banned & found.keys() or len(found) < 2 * len(goal) + 3):
            refinable -= 1
            options += _narrowed(document, selector, cost, found, goal)
        for text, price, matches in options:
            hits = len(matches.keys() & goal.keys())
            worth = 40 * hits / (len(matches) + len(goal) - hits) - price
            if worth > best_worth and needed <= matches.keys() and banned.isdisjoint(matches):
                best, best_worth = text, worth
    return best or _piecewise(document, wanted, include, exclude)


def _candidates(element: LexborNode) -> Costs:
    own = steps_for(element)
    tag = tag_of(element)
    # A bare tag that happens to match only the list today would match a menu tomorrow.
    costs = {step: cost + (2 if step == tag and cost > 2 else 0) for step, cost in own.items()}
    ends = dict(cheapest(own, 4)) | {tag: min(own[tag], 2.0)}
    between = ""
    for distance, ancestor in enumerate(islice(ancestors(element), 8)):
        for start, start_cost in cheapest(steps_for(ancestor), 3):
            for end, end_cost in ends.items():
                cost = start_cost + end_cost + distance * 0.15
                costs.setdefault(f"{start} {end}", cost + (0.3 if end == tag else 0))
                if distance < 4:
                    costs.setdefault(f"{start} > {between}{end}", cost + 0.1 + distance * 0.3)
        between = f"{tag_of(ancestor)} > {between}"
    return costs


def _shared_candidates(sample: Sequence[LexborNode]) -> Costs:
    each = [_candidates(node) for node in sample]
    votes = Counter(selector for costs in each for selector in costs)
    merged = {selector: cost for costs in each for selector, cost in costs.items()}
    return {selector: cost + 10 * (1 - votes[selector] / len(each)) for selector, cost in merged.items()}


def _narrowed(
    document: HtmlDocument, selector: str, cost: float, found: Nodes, goal: Nodes
) -> Iterator[tuple[str, float, Nodes]]:
    """The selector with up to three conditions that tell records from ads, headers and separators."""
    good = [_traits(node) for node in spread([node for key, node in found.items() if key in goal], 20)]
    bad = [_traits(node) for node in spread([node for key, node in found.items() if key not in goal], _SAMPLE)]
    if not good:
        return
    conditions = {trait: price for trait, price in good[0].items() if all(trait in traits for traits in good)}
    strays = {trait: price for traits in bad for trait, price in traits.items()}
    absent = {trait: price for trait, price in strays.items() if not any(trait in traits for traits in good)}
    for _ in range(3):
        options = [(sum(t not in traits for traits in bad), -price, t, t) for t, price in conditions.items()]
        options += [(sum(t in traits for traits in bad), -price - 0.3, f":not({t})", t) for t, price in absent.items()]
        removed, saving, condition, trait = max(options, default=(0, 0.0, "", ""))
        if not removed:
            return
        bad = [traits for traits in bad if (trait in traits) == (condition == trait)]
        selector, cost = selector + condition, cost - saving / 2
        yield selector, cost, by_id(select(document, selector))


def _traits(element: LexborNode) -> Costs:
    traits = {f":has({step})": cost + 0.5 for step, cost in _inner_steps(element)}
    traits |= {f"[{name}]": 2.5 for name in element.attributes if name.replace("-", "").isalpha() and name.isascii()}
    traits |= {step: cost for step, cost in steps_for(element).items() if step[0] in ".[#"}
    # A numbered class, like row-1, tells one record from another and not records from the rest.
    return {trait: cost for trait, cost in traits.items() if not _NUMBERED.search(trait)}


def _inner_steps(element: LexborNode) -> Iterator[tuple[str, float]]:
    for node in islice(element.traverse(), 1, 60):
        if node.is_element_node:
            yield from steps_for(node).items()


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
        part = loose or _place(node)
        for stray in by_id(select(document, part)).keys() & banned:
            part += f":not({_telling_apart(by_id(exclude)[stray], include)})"
        parts.append(part)
        covered |= by_id(select(document, part))
    union = ", ".join(parts)
    matches = by_id(select(document, union)).keys()
    return union if matches and by_id(include).keys() <= matches and banned.isdisjoint(matches) else None


def _telling_apart(stray: LexborNode, include: Sequence[LexborNode]) -> str:
    step = position_step(stray)
    return step if all(position_step(node) != step for node in include) else _place(stray)


def _place(element: LexborNode) -> str:
    line = [element, *ancestors(element)]
    return " > ".join(tag_of(n) if n.tag in ("html", "body", "head") else position_step(n) for n in reversed(line))


def unique_selector(document: HtmlDocument, element: LexborNode) -> str:
    """The element is its first match, and if possible its only one."""
    best, best_cost = None, float("inf")
    for selector, cost in cheapest(_candidates(element) | _by_words(element), 60):
        if cost >= best_cost:
            break
        matches = select(document, selector)
        if matches and matches[0].mem_id == element.mem_id:
            # A pager is often there twice, but being first among others is luck.
            twins = all(match.html == element.html for match in matches[1:4])
            if (cost := cost + (0 if twins else POSITION_COST)) < best_cost:
                best, best_cost = selector, cost
    return best or _by_position(document, element)


def _by_words(element: LexborNode) -> Costs:
    if element.tag not in ("a", "button"):
        return {}
    costs = {}
    if (text := visible_text(element)) and len(text) <= 30 and not any(map(str.isdigit, text)):
        costs[f"{element.tag}:contains({quote(text)})"] = 3.9
    if (title := element.attrs.get("title")) and len(title) <= 30 and not any(map(str.isdigit, title)):
        costs[f"{element.tag}[title={quote(title)}]"] = 2.6
    return costs


def _by_position(document: HtmlDocument, element: LexborNode) -> str:
    tail = position_step(element)
    for ancestor in islice(ancestors(element), 30):
        for start, _ in cheapest(steps_for(ancestor), 2):
            matches = select(document, f"{start} > {tail}")
            if len(matches) == 1 and matches[0].mem_id == element.mem_id:
                return f"{start} > {tail}"
        tail = f"{position_step(ancestor)} > {tail}"
    if len(place := _place(element)) <= MAX_LENGTH:
        return place
    # Nested too deep for any CSS that the rules accept.
    order = [node.mem_id for node in document.root.css("*")]
    return f"xpath:(descendant-or-self::*)[{order.index(element.mem_id) + 1}]"
