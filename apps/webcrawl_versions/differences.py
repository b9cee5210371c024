"""How the records of two versions differ, on the same pages."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from webcrawl.rules.interface import Record
from webcrawl.rules.values import content_digest, is_blank

EXAMPLES = 3


@dataclass
class FieldChange:
    name: str
    kind: str
    """added, removed or changed."""
    differ: int = 0
    emptied: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Differences:
    changed: int
    unchanged: int
    gained: list[Record]
    lost: list[Record]
    rekeyed: int
    """Records that are the same row of the same page, under another key."""
    fields: list[FieldChange]


def differences(before: list[Record], after: list[Record], old_names: list[str], new_names: list[str]) -> Differences:
    is_same_rows = [one.position for one in before] == [one.position for one in after]
    pairs: list[tuple[Record, Record]] = []
    for mark in (lambda one: one.key or one.position.encode(), lambda one: content_digest(one.data), _position):
        before, after = _pair(before, after, mark, pairs, is_sure=is_same_rows)
    fields = {
        name: FieldChange(name, "added" if name not in old_names else "changed" if name in new_names else "removed")
        for name in new_names + old_names
    }
    changed = sum(_compare(old, new, fields) for old, new in pairs)
    rekeyed = sum(bool(old.key and new.key and old.key != new.key and not new.lost_fields) for old, new in pairs)
    shown = [one for one in fields.values() if one.differ or one.kind != "changed"]
    return Differences(changed, len(pairs) - changed, after, before, rekeyed, shown)


def _position(record: Record) -> str:
    return record.position


def _pair(
    before: list[Record],
    after: list[Record],
    mark: Callable[[Record], Hashable],
    pairs: list[tuple[Record, Record]],
    *,
    is_sure: bool,
) -> tuple[list[Record], list[Record]]:
    """Gives those that found no partner."""
    waiting: dict[Hashable, deque[Record]] = defaultdict(deque)
    for old in before:
        waiting[mark(old)].append(old)
    single = []
    for new in after:
        if (alike := waiting.get(mark(new))) and (is_sure or _is_same(alike[0], new)):
            pairs.append((alike.popleft(), new))
        else:
            single.append(new)
    return sorted((old for alike in waiting.values() for old in alike), key=_position), single


def _is_same(old: Record, new: Record) -> bool:
    """Where rows have come or gone, a place on the page proves nothing: most values must agree too."""
    if old.key and old.key == new.key:
        return True
    was, now = old.data or {}, new.data or {}
    shared = was.keys() & now.keys()
    return sum(was[name] == now[name] for name in shared) * 2 > len(shared)


def _compare(old: Record, new: Record, fields: dict[str, FieldChange]) -> bool:
    was, now, is_changed = old.data or {}, new.data or {}, False
    if content_digest(was) == content_digest(now):
        return False
    for name, change in fields.items():
        before, after = was.get(name), now.get(name)
        if name in old.lost_fields or name in new.lost_fields or content_digest(before) == content_digest(after):
            continue
        is_changed, change.differ = True, change.differ + 1
        change.emptied += is_blank(after) and not is_blank(before)
        if len(change.examples) < EXAMPLES:
            change.examples.append({"url": new.url, "before": before, "after": after})
    return is_changed
