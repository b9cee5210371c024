"""Selectors for a field, relative to its record."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.paths.css import SCOPE
from webcrawl.rules.suggest.kin import ancestors, classes_agree, previous_element, spread
from webcrawl.rules.suggest.record_paths import by_id, select, unique_selector
from webcrawl.rules.suggest.steps import POSITION_COST, Costs, cheapest, position_step, quote, steps_for, tag_of

_FILL_WORTH = 12.0
_LABEL_COST = 2.3


@dataclass(frozen=True)
class _Pick:
    """An element that was pointed at. It lies in `top`: the record, or a later sibling, as a dd follows its dt."""

    element: LexborNode
    record: LexborNode
    top: LexborNode


def field_selector(
    document: HtmlDocument,
    records: Sequence[LexborNode],
    include: Sequence[LexborNode],
    exclude: Sequence[LexborNode] = (),
    *,
    many: bool = False,
) -> str | None:
    """Its first match in each record is the included element; with `many`, its matches cover them."""
    known = by_id(records)
    picks = [pick for element in include if (pick := _locate(element, known))]
    if not picks or len(picks) < len(include):
        return None
    banned = [pick for element in exclude if (pick := _locate(element, known))]
    search = _Search(document, spread(records, 16), banned, many)
    return search.best(picks, picks) or search.union(picks)


def label_of(element: LexborNode) -> LexborNode | None:
    """The element just before this one, if it reads like its caption."""
    label = previous_element(element)
    if label is None or len(list(islice(label.traverse(), 6))) > 5:
        return None
    text = visible_text(label)
    if not 1 < len(text) <= 40 or sum(map(str.isdigit, text)) > 2:
        return None
    opens_pair = label.tag == element.tag == "td" and previous_element(label) is None and _is_last(element)
    is_caption = label.tag in ("th", "dt", "label") and element.tag != label.tag
    named = "label" in (label.attrs.get("class") or "")
    return label if is_caption or opens_pair or named or text[-1] in ":：" else None


def _is_last(element: LexborNode) -> bool:
    node = element.next
    while node is not None and not node.is_element_node:
        node = node.next
    return node is None


def _locate(element: LexborNode, records: dict[int, LexborNode]) -> _Pick | None:
    line = [element, *ancestors(element)]
    for node in line:
        if node.mem_id in records:
            return _Pick(element, node, node)
    for node in line:
        before: LexborNode | None = node
        for _ in range(3):
            before = previous_element(before) if before is not None else None
            if before is not None and before.mem_id in records:
                return _Pick(element, before, node)
    return None


class _Search:
    def __init__(self, document: HtmlDocument, sample: list[LexborNode], banned: list[_Pick], many: bool) -> None:
        self.document = document
        self.sample = sample
        self.banned = banned
        self.many = many

    def gives(self, selector: str, record: LexborNode) -> list[LexborNode]:
        matches = select(self.document, selector, record)
        return matches if self.many else matches[:1]

    def finds(self, selector: str, pick: _Pick) -> bool:
        return any(match.mem_id == pick.element.mem_id for match in self.gives(selector, pick.record))

    def allows(self, selector: str, picks: Sequence[_Pick]) -> bool:
        found = all(self.finds(selector, pick) for pick in picks)
        return found and not any(self.finds(selector, pick) for pick in self.banned)

    def best(self, picks: Sequence[_Pick], others: Sequence[_Pick]) -> str | None:
        """Finds `picks`, and hides none of `others` behind an earlier match."""
        costs = _candidates(picks[0], self.banned) | _candidates(picks[-1], self.banned)
        label = self._shared_label(picks[0])
        best, best_worth, tries = None, float("-inf"), 12
        ranked = cheapest(costs, 70) + [(_exact(picks[0]), 20.0)]
        for selector, cost in ranked:
            if best_worth >= _FILL_WORTH - cost or not tries:
                break
            if self.allows(selector, picks) and not any(self._hides(selector, other) for other in others):
                tries -= 1
                fill = sum(self._fit(selector, record, picks, label) for record in self.sample) / len(self.sample)
                if (worth := _FILL_WORTH * fill - cost) > best_worth:
                    best, best_worth = selector, worth
        if best is None and picks[0].record.mem_id == self.document.root.mem_id:
            last_resort = unique_selector(self.document, picks[0].element)
            return last_resort if self.allows(last_resort, picks) else None
        return best

    def union(self, picks: Sequence[_Pick]) -> str | None:
        parts: list[str] = []
        for pick in picks:
            if not any(self.finds(part, pick) for part in parts):
                if (part := self.best([pick], picks)) is None:
                    return None
                parts.append(part)
        return ", ".join(parts) if self.allows(", ".join(parts), picks) else None

    def _hides(self, selector: str, pick: _Pick) -> bool:
        if self.many or not (first := self.gives(selector, pick.record)) or self.finds(selector, pick):
            return False
        order = (node.mem_id for node in pick.record.traverse())
        return next((key for key in order if key in (first[0].mem_id, pick.element.mem_id)), 0) == first[0].mem_id

    def _shared_label(self, pick: _Pick) -> str | None:
        """A caption that other records have too. One that they lack is data, like a row's heading."""
        label = label_of(pick.element) if pick.element.mem_id != pick.top.mem_id else None
        if label is None or len(self.sample) < 2:
            return None
        text = visible_text(label)
        return text if sum(text in record.text() for record in self.sample) > 1 else None

    def _fit(self, selector: str, record: LexborNode, picks: Sequence[_Pick], label: str | None) -> float:
        """How far the selector finds the same thing in this record."""
        matches = self.gives(selector, record)[:20]
        if not matches:
            return 0.0
        if label and ((found := label_of(matches[0])) is None or visible_text(found) != label):
            return -1.0
        return sum(max(_likeness(match, pick.element) for pick in picks[:4]) for match in matches) / len(matches)


def _likeness(match: LexborNode, model: LexborNode) -> float:
    if match.tag != model.tag:
        return 0.6 if match.attrs.get("class") and classes_agree(match, model) else 0.0
    ours, theirs = match.parent, model.parent
    at_home = ours is not None and theirs is not None and ours.tag == theirs.tag and classes_agree(ours, theirs)
    if classes_agree(match, model):
        return 1.0 if at_home else 0.8 if match.attrs.get("class") else 0.3
    return 0.6 if at_home else 0.0


def _line(pick: _Pick) -> list[LexborNode]:
    """The element and its ancestors below the top."""
    line = []
    for node in (pick.element, *ancestors(pick.element)):
        if node.mem_id == pick.top.mem_id:
            break
        line.append(node)
    return line


def _lead(pick: _Pick) -> str:
    hops = []
    node: LexborNode | None = pick.top
    while node is not None and node.mem_id != pick.record.mem_id:
        hops.append(f" + {tag_of(node)}")
        node = previous_element(node)
    return SCOPE + "".join(reversed(hops))


def _exact(pick: _Pick) -> str:
    return " > ".join([_lead(pick), *map(position_step, reversed(_line(pick)))])


def _anchors(element: LexborNode, limit: int) -> Costs:
    costs = dict(cheapest(steps_for(element), limit))
    costs[position_step(element)] = POSITION_COST - (2 if element.tag in ("td", "th") else 0)
    if (label := label_of(element)) is not None:
        words = quote(visible_text(label).rstrip(":： "))
        costs[f"{tag_of(label)}:contains({words}) + {tag_of(element)}"] = _LABEL_COST
    return costs


def _candidates(pick: _Pick, banned: Sequence[_Pick]) -> Costs:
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
