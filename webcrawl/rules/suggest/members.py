"""Settles which elements are a list's records, once its title is known."""

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.suggest.kin import overlap
from webcrawl.rules.suggest.matching import select
from webcrawl.rules.suggest.outline import Box
from webcrawl.rules.suggest.ranking import Candidate

_MAX_CHECKED = 500


def members(document: HtmlDocument, candidate: Candidate, title: str) -> list[Box]:
    """Without header rows and ads that only look like records, and with odd siblings that have a title."""
    records = candidate.records
    if len(records) > _MAX_CHECKED:
        return records
    model = next(reversed(candidate.title.parts))
    known = set(records)
    siblings = (box for parent in {record.parent for record in records} if parent for box in parent.children)
    odd = [box for box in siblings if box not in known and box.text and _may_belong(box, model, title)]
    usual = len(select(document, title, model.node))
    titled = [box for box in records if select(document, title, box.node)]
    titled += [box for box in odd[:_MAX_CHECKED] if 0 < len(select(document, title, box.node)) <= usual]
    return sorted(titled, key=lambda box: box.start) if len(titled) > 1 else records


def _may_belong(box: Box, model: Box, title: str) -> bool:
    if box.tag != model.tag or bool(box.links) != bool(model.links):
        return False
    shared = overlap(box.shape, model.shape)
    if box.classes[:1] == model.classes[:1] != ():
        return shared >= 0.1
    # A title that is just "the first link" would be found in a pager too.
    return shared >= 0.3 and any(mark in title for mark in ".[")


def continues(few: Candidate, many: Candidate) -> bool:
    """Whether `few` are featured or pinned records of the same kind, set apart above `many`."""
    one, other = few.records[0], many.records[0]
    if len(few.records) * 2 > len(many.records) or one.start > other.start or one.label != other.label:
        return False
    return few.title.route == many.title.route and overlap(one.shape, other.shape) >= (0.3 if one.classes else 0.6)
