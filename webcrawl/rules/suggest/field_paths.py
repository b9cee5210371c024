"""Selectors for a field, relative to its record."""

from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.suggest.kin import classes_agree, label_of, spread
from webcrawl.rules.suggest.matching import by_id, select
from webcrawl.rules.suggest.page_paths import unique_selector
from webcrawl.rules.suggest.picks import Pick, exact_path, locate, relative_candidates
from webcrawl.rules.suggest.steps import Costs, cheapest

_FILL_WORTH = 12.0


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
    picks = [pick for element in include if (pick := locate(element, known))]
    if not picks or len(picks) < len(include):
        return None
    banned = [pick for element in exclude if (pick := locate(element, known))]
    search = _Search(document, spread(records, 16), banned, many)
    return search.best(picks, picks) or search.union(picks)


class _Search:
    def __init__(self, document: HtmlDocument, sample: list[LexborNode], banned: list[Pick], many: bool) -> None:
        self.document = document
        self.sample = sample
        self.banned = banned
        self.many = many

    def gives(self, selector: str, record: LexborNode) -> list[LexborNode]:
        matches = select(self.document, selector, record)
        return matches if self.many else matches[:1]

    def finds(self, selector: str, pick: Pick) -> bool:
        return any(match.mem_id == pick.element.mem_id for match in self.gives(selector, pick.record))

    def allows(self, selector: str, picks: Sequence[Pick]) -> bool:
        found = all(self.finds(selector, pick) for pick in picks)
        return found and not any(self.finds(selector, pick) for pick in self.banned)

    def best(self, picks: Sequence[Pick], others: Sequence[Pick]) -> str | None:
        """Finds `picks`, and hides none of `others` behind an earlier match."""
        costs = relative_candidates(picks[0], self.banned) | relative_candidates(picks[-1], self.banned)
        label = self._shared_label(picks[0])
        best, best_worth, tries = None, float("-inf"), 12
        ranked = [*cheapest(costs, 70), *_plain(costs), (exact_path(picks[0]), 20.0)]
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

    def union(self, picks: Sequence[Pick]) -> str | None:
        parts: list[str] = []
        for pick in picks:
            if not any(self.finds(part, pick) for part in parts):
                if (part := self.best([pick], picks)) is None:
                    return None
                parts.append(part)
        return ", ".join(parts) if self.allows(", ".join(parts), picks) else None

    def _hides(self, selector: str, pick: Pick) -> bool:
        if self.many or not (first := self.gives(selector, pick.record)) or self.finds(selector, pick):
            return False
        order = (node.mem_id for node in pick.record.traverse())
        return next((key for key in order if key in (first[0].mem_id, pick.element.mem_id)), 0) == first[0].mem_id

    def _shared_label(self, pick: Pick) -> str | None:
        """A caption that other records have too. One that they lack is data, like a row's heading."""
        label = label_of(pick.element) if pick.element.mem_id != pick.top.mem_id else None
        if label is None or len(self.sample) < 2:
            return None
        text = visible_text(label)
        return text if sum(text in record.text() for record in self.sample) > 1 else None

    def _fit(self, selector: str, record: LexborNode, picks: Sequence[Pick], label: str | None) -> float:
        """How far the selector finds the same thing in this record."""
        matches = self.gives(selector, record)[:20]
        if not matches:
            return 0.0
        if label and ((found := label_of(matches[0])) is None or visible_text(found) != label):
            return -1.0
        return sum(max(_likeness(match, pick.element) for pick in picks[:4]) for match in matches) / len(matches)


def _plain(costs: Costs) -> list[tuple[str, float]]:
    """Single steps that cheaper combinations crowded out."""
    return [pair for pair in cheapest(costs, len(costs))[70:] if " " not in pair[0]]


def _likeness(match: LexborNode, model: LexborNode) -> float:
    if match.tag != model.tag:
        return 0.6 if match.attrs.get("class") and classes_agree(match, model) else 0.0
    ours, theirs = match.parent, model.parent
    at_home = ours is not None and theirs is not None and ours.tag == theirs.tag and classes_agree(ours, theirs)
    if classes_agree(match, model):
        return 1.0 if at_home else 0.8 if match.attrs.get("class") else 0.3
    return 0.6 if at_home else 0.0
