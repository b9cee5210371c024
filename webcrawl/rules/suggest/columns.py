"""Turns a list's slots into fields: its title and link, then whatever else tells its records apart."""

from collections import Counter
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.paths.readers import choose_reader
from webcrawl.rules.suggest.field_paths import field_selector
from webcrawl.rules.suggest.kin import spread
from webcrawl.rules.suggest.matching import select
from webcrawl.rules.suggest.naming import guess_field
from webcrawl.rules.suggest.outline import Box
from webcrawl.rules.suggest.ranking import Candidate
from webcrawl.rules.suggest.slots import Slot, extent, is_phrase, is_struck, link_of
from webcrawl.rules.suggest.value_types import is_date, is_price, mostly

_MAX_EXTRAS = 8
_read_image = choose_reader("", "html", "image")


def propose_fields(document: HtmlDocument, candidate: Candidate, boxes: Sequence[Box]) -> dict[str, str]:
    records = [record.node for record in candidate.sample]
    title = _selector(document, records, candidate.title, essential=True)
    if title is None:
        return {}
    fields = {"title": title}
    links = _link_slot(candidate, boxes)
    if links and (link := _selector(document, records, links, essential=True)):
        fields["url"] = f"{link}::attr(href) | abs_url"
    shown = [candidate.title]
    for slot in _extras(candidate):
        if len(shown) > _MAX_EXTRAS:
            break
        if any(_repeats(slot, other) for other in shown):
            continue
        series = _series(slot, candidate.slots)
        if found := _field(document, records, slot, series, {*fields, "url"}):
            fields[found[0]] = found[1]
            shown += series or [slot]
    return fields


def _series(slot: Slot, slots: Sequence[Slot]) -> list[Slot]:
    """The slots of a run of links whose length varies, like a post's tags."""
    run = [other for other in slots if other.route == slot.route]
    if slot.first.tag != "a" or len(run) < 2 or len(run[-1].parts) == len(run[0].parts):
        return []
    together = all(part.parent is run[0].parts[record].parent for record, part in run[1].parts.items())
    return run if together and slot is run[0] else []


def _field(
    document: HtmlDocument, records: list[LexborNode], slot: Slot, series: list[Slot], taken: set[str]
) -> tuple[str, str] | None:
    if series:
        selector = field_selector(document, records, [p.node for s in series for p in s.parts.values()], many=True)
    else:
        selector = _selector(document, records, slot, essential=mostly(is_price, slot.texts) and "price" not in taken)
    if selector is None or (series and ", " in selector):
        return None
    guess = guess_field(document, _first_matches(document, selector, records), taken)
    return guess.name, " | ".join(filter(None, (selector + guess.ending, guess.processors, "list" if series else "")))


def _first_matches(document: HtmlDocument, selector: str, records: list[LexborNode]) -> list[LexborNode]:
    return [match for record in records for match in select(document, selector, record)[:1]]


def _selector(document: HtmlDocument, records: list[LexborNode], slot: Slot, *, essential: bool = False) -> str | None:
    """Unions and chains of positions fit this page's accidents, so only an essential field may be one."""
    parts = [part.node for part in slot.parts.values()]
    selector = None
    for include in (parts, spread(parts, 3)[1:], parts[-1:]):
        selector = field_selector(document, records, include) or selector
        if selector and selector.count(", ") <= essential and selector.count(":nth") + selector.count(":first") < 3:
            return selector
    return selector if essential else None


def _link_slot(candidate: Candidate, boxes: Sequence[Box]) -> Slot | None:
    """The title's link, or else the address that records link to most."""
    own = {r: link for r, part in candidate.title.parts.items() if (link := link_of(part, r, boxes))}
    if len(own) * 2 > len(candidate.title.parts):
        return Slot(own)
    votes = Counter(part.href for record in candidate.sample for part in extent(record, boxes))
    varied = [
        slot
        for slot in candidate.slots
        if len({part.href for part in slot.parts.values() if part.href}) * 2 > len(candidate.sample)
    ]
    return max(varied, key=lambda slot: len(slot.parts) + min(votes[slot.first.href], 2), default=None)


def _extras(candidate: Candidate) -> Iterator[Slot]:
    """Prices, pictures and dates first; the rest in the page's order."""
    filled = [slot for slot in candidate.slots if len(slot.parts) >= max(2, 0.4 * len(candidate.sample))]
    pictures = [slot for slot in filled if slot.first.tag == "img" and _pictures_vary(slot)]
    values = [slot for slot in filled if _is_value(slot)][:30]
    prices = [slot for slot in values if mostly(is_price, slot.texts)]
    dates = [slot for slot in values if slot.first.tag == "time" or mostly(is_date, slot.texts)]
    for slots in (prices, pictures, dates):
        yield from sorted(slots, key=lambda slot: _rank(slot, len(candidate.sample)))[:1]
    yield from (slot for slot in values if len(set(slot.texts)) > 1 and _is_well_filled(slot, candidate))


def _rank(slot: Slot, records: int) -> tuple[bool, float, bool, bool, int]:
    """Current before former, full before sparse, and plain `price` before its wrapper or `monthly-price`."""
    part, label = slot.first, slot.first.label.lower()
    is_named = part.tag == "time" or "price" in label
    return is_struck(part), -min(len(slot.parts) / records, 0.8), not is_named, not part.own_text, len(label) * is_named


def _is_well_filled(slot: Slot, candidate: Candidate) -> bool:
    return len(slot.parts) >= 0.6 * len(candidate.sample) or mostly(is_price, slot.texts)


def _pictures_vary(slot: Slot) -> bool:
    return len({_read_image(part.node) for part in slot.parts.values()}) * 2 > len(slot.parts)


def _is_value(slot: Slot) -> bool:
    parts = slot.parts.values()
    if slot.first.tag == "time":
        return True
    if any(part is record for record, part in slot.parts.items()) or slot.length > 2000:
        return False
    # A line like "by <a>Ann</a> on <time>" gives way to its parts.
    whole = sum(part.own_text * 2 > part.text and is_phrase(part) for part in parts) * 2 > len(parts)
    whole = whole or (slot.first.tag in ("p", "dd") and slot.length > 80)
    split_price = slot.length < 20 and mostly(is_price, slot.texts)
    return (whole or split_price) and any(character.isalnum() for character in visible_text(slot.first.node))


def _repeats(slot: Slot, other: Slot) -> bool:
    """Whether it shows what a field already shows, or a piece of that."""
    theirs = dict(zip(other.parts, other.texts, strict=True))
    shared = [(record, text) for record, text in zip(slot.parts, slot.texts, strict=True) if record in theirs]
    same = sum(
        slot.parts[record] is other.parts[record]
        or (bool(text) and (text == theirs[record] or _nested(slot.parts[record], other.parts[record])))
        for record, text in shared
    )
    return same > 0.7 * len(shared) > 0


def _nested(one: Box, other: Box) -> bool:
    return other.holds(one) or (one.holds(other) and other.text * 2 > one.text)
