"""Conditions that keep a record selector off the ads, headers and separators that it also matches."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.suggest.kin import spread
from webcrawl.rules.suggest.matching import Nodes, by_id, select
from webcrawl.rules.suggest.steps import Costs, steps_for

_NUMBERED = re.compile(r"[-_]\d")


def narrowed(
    document: HtmlDocument, selector: str, cost: float, found: Nodes, goal: Nodes
) -> Iterator[tuple[str, float, Nodes]]:
    """The selector with up to three conditions that tell records from ads, headers and separators."""
    good = [_traits(node) for node in spread([node for key, node in found.items() if key in goal], 20)]
    bad = [_traits(node) for node in spread([node for key, node in found.items() if key not in goal], 12)]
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
