"""An element in its record, and the paths that lead from the record to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import visible_text
from webcrawl.rules.paths.css import SCOPE
from webcrawl.rules.suggest.kin import ancestors, label_of, previous_element
from webcrawl.rules.suggest.steps import POSITION_COST, Costs, cheapest, position_step, quote, steps_for, tag_of

_LABEL_COST = 2.3


@dataclass(frozen=True)
class Pick:
    """An element that was pointed at. It lies in `top`: the record, or a later sibling, as a dd follows its dt."""

    element: LexborNode
    record: LexborNode
    top: LexborNode


def locate(element: LexborNode, records: dict[int, LexborNode]) -> Pick | None:
    line = [element, *ancestors(element)]
    for node in line:
        if node.mem_id in records:
            return Pick(element, node, node)
    for node in line:
        before: LexborNode | None = node
        for _ in range(3):
            before = previous_element(before) if before is not None else None
            if before is not None and before.mem_id in records:
                return Pick(element, before, node)
    return None


def _line(pick: Pick) -> list[LexborNode]:
    """The element and its ancestors below the top."""
    line = []
    for node in (pick.element, *ancestors(pick.element)):
        if node.mem_id == pick.top.mem_id:
            break
        line.append(node)
    return line


def _lead(pick: Pick) -> str:
    hops = []
    node: LexborNode | None = pick.top
    while node is not None and node.mem_id != pick.record.mem_id:
        hops.append(f" + {tag_of(node)}")
        node = previous_element(node)
    return SCOPE + "".join(reversed(hops))


def exact_path(pick: Pick) -> str:
    return " > ".join([_lead(pick), *map(position_step, reversed(_line(pick)))])


def _anchors(element: LexborNode, limit: int) -> Costs:
    costs = dict(cheapest(steps_for(element), limit))
    costs[position_step(element)] = POSITION_COST - (2 if element.tag in ("td", "th") else 0)
    if (label := label_of(element)) is not None:
        words = quote(visible_text(label).rstrip(":： "))
        costs[f"{tag_of(label)}:contains({words}) + {tag_of(element)}"] = _LABEL_COST
    return costs


def relative_candidates(pick: Pick, banned: Sequence[Pick]) -> Costs:
    line, lead = _line(pick), _lead(pick)
    if not line:
        return {lead: 0.0}
    tag, own = tag_of(pick.element), _anchors(pick.element, 8)
    for other in banned[:3]:
        marks = {step: cost for step, cost in steps_for(other.element).items() if step[0] in ".[" and step not in own}
        own |= {f"{base}:not({mark})": cost + 1 for base, cost in cheapest(own, 2) for mark, _ in cheapest(marks, 2)}
    ends = {end: cost for end, cost in cheapest(own, 4) if " + " not in end} | {tag: min(own.get(tag, 2.0), 1.5)}
    ends[position_step(pick.element)] = POSITION_COST
    costs = dict(own)
    if tag == "a" and tag in costs:
        costs[tag] += 0.8  # `h2 a` stays right when a picture gains a link.
    for distance, ancestor in enumerate(line[1:6]):
        for start, start_cost in _anchors(ancestor, 3).items():
            for end, end_cost in ends.items():
                costs.setdefault(f"{start} {end}", start_cost + end_cost + distance * 0.2)
                if not distance:
                    costs.setdefault(f"{start} > {end}", start_cost + end_cost + 0.3)
    if len(line) <= 4:
        start = cheapest(steps_for(pick.top), 1)[0][0] if lead == SCOPE else "*"
        route = "".join(f"{tag_of(node)} > " for node in reversed(line[1:]))
        for end, cost in ends.items():
            costs.setdefault(f"{start} > {route}{end}", cost + 2.5 + len(line) * 0.5)
    return costs if lead == SCOPE else {f"{lead} {selector}": cost for selector, cost in costs.items()}
