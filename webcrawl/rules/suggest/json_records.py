"""Finds the arrays of records in a JSON value, and flattens their fields."""

import math
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from webcrawl.rules.suggest.keyed_values import field_name, typed_fields
from webcrawl.rules.values import is_blank

MAX_FIELDS = 30
_SAMPLE = 50
_MAX_VISITS = 3000
_MAIN = re.compile(r"items|results?|data|records|rows|hits|edges|nodes|entries|list|products|posts|docs", re.I)
_SIDE = re.compile(
    r"facet|filter|menu|nav|crumb|links|errors|warnings|locales|languages|countries|currencies|routes|footer|header|"
    r"tags|categories|sort|columns|included|aggregations|images|scripts|styles|options|experiments",
    re.IGNORECASE,
)
# Keys that wrap a record and say nothing about the fields inside.
_WRAPPERS = frozenset({"node", "item", "attributes", "fields", "_source", "data", "properties", "offers"})
_NOISE = frozenset({"__typename", "@type", "@context", "_links", "_index", "_type", "_score", "cursor"})
Steps = tuple[str | int, ...]


@dataclass(frozen=True)
class Records:
    path: str
    fields: dict[str, str]
    count: int
    score: float
    is_aside: bool
    """Its key suggests a menu, a filter or the like."""


def path_text(steps: Steps) -> str:
    """With `$`, which `short` drops where the engine allows."""
    return "$" + "".join(map(_step_text, steps))


def short(path: str) -> str:
    return path[2:] if re.match(r"\$\.\w", path) else path


def _step_text(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if re.fullmatch(r"[\w@-]+", step) else f'["{step}"]' if "'" in step else f"['{step}']"


def spellable_entries(value: dict[str, Any], limit: int) -> Iterator[tuple[str, Any]]:
    """Those whose key a path can spell."""
    for key, inner in islice(value.items(), limit):
        if len(key) < 200 and key.isprintable() and "\\" not in key and not ("'" in key and '"' in key):
            yield key, inner


def find_records(root: Any, *, limit: int = 4) -> list[Records]:
    """Best first."""
    ranked = sorted(_arrays(root), key=lambda found: -found[0])[: limit * 2]
    found = []
    for score, path, rows in ranked:
        if fields := record_fields(rows[:_SAMPLE]):
            score *= 1 + ("title" in fields) / 2 + ("url" in fields) / 4
            count = sum(row is not None for row in rows)
            found.append(Records(path, fields, count, score, bool(_SIDE.search(path.rpartition(".")[2]))))
    return sorted(found, key=lambda records: -records.score)[:limit]


def _arrays(root: Any) -> Iterator[tuple[float, str, list[Any]]]:
    pending: deque[tuple[Steps, Any, float]] = deque([((), root, math.inf)])
    for _ in range(_MAX_VISITS):
        if not pending:
            return
        steps, value, ceiling = pending.popleft()
        is_map = isinstance(value, dict) and _is_keyed_by_id(value)
        children: Iterator[tuple[str | int, Any]]
        if is_map or isinstance(value, list):
            rows = list(value.values()) if is_map else value
            score = min(ceiling, _score(steps, rows))
            if score:
                yield score, path_text(steps) + ".*" * is_map, rows
            # One record's own list (its reviews, its sizes) is no rival to the list of records.
            if len(rows) > 1 and isinstance(rows[0], dict) and len(rows[0]) > 2 and rows[0].keys() & {"title", "name"}:
                ceiling = score / 2
            children = spellable_entries(value, 5) if is_map else enumerate(rows[:10])
        else:
            children = spellable_entries(value, 300) if isinstance(value, dict) else iter(())
        if len(steps) < 12:
            pending += [((*steps, key), inner, ceiling) for key, inner in children if isinstance(inner, dict | list)]


def _is_keyed_by_id(value: dict[str, Any]) -> bool:
    rows = list(islice(value.values(), 10))
    if len(rows) < 3 or not all(isinstance(row, dict) and row for row in rows):
        return False
    return all(len(row.keys() & rows[0].keys()) >= 0.7 * max(len(row), len(rows[0])) for row in rows)


def _score(steps: Steps, rows: list[Any]) -> float:
    sample = [row for row in rows[:3] if row is not None]
    if not sample:
        return 0
    width = max(len(list(islice(_leaves(row, ()), 12))) for row in sample)
    key = next((step for step in reversed(steps) if isinstance(step, str)), "items")
    weight = 0.3 if _SIDE.search(key) else 2 if _MAIN.search(key) else 1
    shape = 1 if isinstance(sample[0], dict) else 0.5 if isinstance(sample[0], list) else 0.2
    return math.log2(1 + len(rows)) * math.sqrt(width) * weight * shape


def record_fields(rows: list[Any]) -> dict[str, str]:
    values: dict[Steps, list[Any]] = {}
    filled = Counter[Steps]()
    for row in rows:
        for steps, value in islice(_leaves(row, ()), 200):
            values.setdefault(steps, []).append(value)
            filled[steps] += not is_blank(value)
    common = [steps for steps in values if filled[steps] >= max(1, len(rows) / 10)]
    kept = set(sorted(common, key=lambda steps: len(_meaningful(steps)))[:MAX_FIELDS])
    columns: dict[str, tuple[str, list[Any]]] = {}
    for steps in filter(kept.__contains__, common):
        path = short(path_text(steps)) if steps else ":scope"
        columns[field_name("_".join(_meaningful(steps)), columns)] = (path, values[steps])
    return typed_fields(columns, decimal_point=True)


def _meaningful(steps: Steps) -> list[str]:
    if len(steps) == 1 and isinstance(steps[0], int):
        return [f"column_{steps[0] + 1}"]
    keys = [step for step in steps if isinstance(step, str)]
    return [key for key in keys[:-1] if key not in _WRAPPERS] + keys[-1:]


def _leaves(value: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
    if isinstance(value, dict):
        for key, inner in spellable_entries(value, 100) if len(steps) < 4 else ():
            if key not in _NOISE:
                yield from _leaves(inner, (*steps, key))
    elif isinstance(value, list) and not steps:
        yield from (((index,), inner) for index, inner in enumerate(value[:MAX_FIELDS]))
    elif isinstance(value, list) and value and steps[-1] in ("offers", "image", "images"):
        yield from _leaves(value[0], (*steps, 0))
    elif value is not None:
        yield steps, value
