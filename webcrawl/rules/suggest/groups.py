"""Sorts a page's elements into runs of one kind: every candidate for a list."""

from collections.abc import Iterator
from itertools import groupby

from webcrawl.rules.suggest.kin import overlap
from webcrawl.rules.suggest.outline import Box

_NEVER_RECORDS = frozenset({"body", "thead", "tfoot", "th", "label", "button", "dd"})
_MAX_KINDS = 24
_MAX_CONTAINERS = 12


def find_groups(page: Box) -> Iterator[list[Box]]:
    """The children of all containers of one kind are sorted together, which joins a list that is split into rows."""
    pending = [[page]]
    while pending:
        containers = pending.pop()
        inside = [child for box in containers for child in box.children if child.text or child.images]
        for kind in _kinds(inside):
            pending.append(kind)
            if len(kind) < 2 or kind[0].tag in _NEVER_RECORDS:
                continue
            yield kind
            runs = [list(run) for _, run in groupby(kind, key=lambda box: box.parent)]
            if 1 < len(runs) <= _MAX_CONTAINERS:
                yield from (run for run in runs if len(run) > 2)


def _kinds(boxes: list[Box]) -> list[list[Box]]:
    twins: dict[object, list[Box]] = {}
    for box in boxes:
        twins.setdefault((box.tag, box.classes, box.shape, _home(box)), []).append(box)
    kinds: list[list[Box]] = []
    # The commonest form comes first, so that it, and not a pinned row, is what the others are compared with.
    for same in sorted(twins.values(), key=len, reverse=True):
        home = next((kind for kind in kinds[:_MAX_KINDS] if _alike(kind[0], same[0])), None)
        if home is None:
            kinds.append(same)
        else:
            home += same
    return [sorted(kind, key=lambda box: box.start) for kind in kinds]


def _home(box: Box) -> tuple[str, ...]:
    return box.parent.classes[:1] if box.parent else ()


def _alike(one: Box, other: Box) -> bool:
    if one.tag != other.tag:
        return False
    if one.tag == "tr" and abs(len(one.children) - len(other.children)) > 1:
        return False
    shared = overlap(one.shape, other.shape)
    if _home(one) != _home(other) and one.classes != other.classes and shared < 0.65:
        return False  # Teasers in a box of their own, unlike pinned rows, are built differently.
    if one.tag in ("tbody", "ul", "ol") and one.classes == other.classes:
        return shared >= 0.25
    if not set(one.classes).isdisjoint(other.classes):
        return shared >= (0.25 if one.classes == other.classes else 0.4)
    if not one.classes and not other.classes:
        return shared >= (0.3 if one.tag in ("li", "article") else 0.45)
    return shared >= 0.6 and len(one.shape) > (0 if one.tag in ("li", "tr") else 2)
