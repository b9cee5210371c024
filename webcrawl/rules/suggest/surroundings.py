"""What the rest of a page says about a list: a pager or the main heading beside it, or an article above it."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from webcrawl.rules.suggest.outline import Box
from webcrawl.rules.suggest.ranking import Candidate
from webcrawl.rules.suggest.slots import extent

_PROSE_LENGTH = 80
_NEARBY = 120
"""In characters of text between two elements."""
_PAGER = re.compile(r"pagina|pager|paging|page-?nav|page-?numbers|older|load-?more", re.IGNORECASE)
_COMMENT = re.compile("comment|review", re.IGNORECASE)


class Surroundings:
    def __init__(self, boxes: Sequence[Box]) -> None:
        self.boxes = boxes
        self.text_before = [0, *accumulate(box.own_text for box in boxes)]
        self.prose_before = [0, *accumulate(map(_prose, boxes))]
        self.pagers = [box.start for box in boxes if box.links and _is_pager(box)]
        self.headings = [box.start for box in boxes if box.tag == "h1" and box.text and box.weight > 0.3]

    def support(self, candidate: Candidate) -> float:
        """A factor for the candidate's worth."""
        start, end = candidate.records[0].start, self._end(candidate.records[-1])
        paged = 1.7 if self._follows(self.pagers, end) else 1.3 if self._precedes(self.pagers, start) else 1.0
        return paged * (1.2 if self._precedes(self.headings, start) else 1.0)

    def confidence(self, candidate: Candidate) -> float:
        """Where much running text lies outside a list, that list is not what the page is for."""
        records, before = candidate.records, self.prose_before
        inside = 0 if candidate.is_prose else sum(before[self._end(box)] - before[box.start] for box in records)
        ahead = before[records[0].start]
        # Shops put a long text for search engines under their lists, so what follows counts for less.
        doubt = 80 + (ahead + 0.25 * (before[-1] - inside - ahead)) / 3
        if ahead and _COMMENT.search(" ".join(records[0].classes)):
            doubt *= 4
        if self._is_about_one_thing() and not self._follows(self.pagers, self._end(records[-1])):
            doubt += candidate.worth * (1.0 if ahead or len(records) < 9 else 0.3)
        return candidate.worth / (candidate.worth + doubt)

    def _is_about_one_thing(self) -> bool:
        root = self.boxes[0].node
        kind = root.css_first('meta[property="og:type"]')
        is_product = kind is not None and kind.attrs.sget("content").lower() in (
            "product",
            "og:product",
            "product.item",
        )
        return is_product or len(root.css('[itemtype$="/Product"]:has(h1)')) == 1

    def _end(self, record: Box) -> int:
        return max(record.end, extent(record, self.boxes)[-1].end) if record.tag == "dt" else record.end

    def _follows(self, marks: list[int], end: int) -> bool:
        at = bisect_left(marks, end)
        return at < len(marks) and self.text_before[marks[at]] - self.text_before[end] <= _NEARBY

    def _precedes(self, marks: list[int], start: int) -> bool:
        at = bisect_left(marks, start)
        return at > 0 and self.text_before[start] - self.text_before[marks[at - 1]] <= 2 * _NEARBY


def _prose(box: Box) -> int:
    return box.own_text if box.own_text >= _PROSE_LENGTH and box.weight > 0.6 else 0


def _is_pager(box: Box) -> bool:
    if box.classes and box.text < 200 and _PAGER.search(" ".join(box.classes)):
        return True
    if not 3 <= len(box.children) <= 20 or box.links < 2 or box.text > 100 or box.tag == "tr":
        return False
    return sum(child.text <= 3 and child.node.text().strip().isdecimal() for child in box.children) >= 3
