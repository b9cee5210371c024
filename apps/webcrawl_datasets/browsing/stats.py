"""What each field holds: how often it is filled, its commonest values, and how its numbers or dates are spread."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from webcrawl.rules.processors.downloads import is_file
from webcrawl.rules.values import dump_json
from webcrawl_datasets.browsing.filters import DATE, spelled
from webcrawl_datasets.browsing.sampling import sample
from webcrawl_datasets.browsing.selection import Selection
from webcrawl_datasets.browsing.tables import Table

TOP_VALUES = 10
TELLING = 10
"""A value that a sample holds fewer times may be there by luck, and would look far more common than it is."""
BINS = 20
_COUNTED_CHARACTERS = 300
_PLAIN = (str, int, float)


def _day(text: str) -> int | None:
    try:
        return date.fromisoformat(text[:10]).toordinal()
    except ValueError:
        return None


@dataclass
class _Tally:
    types: Counter[str] = field(default_factory=Counter)
    values: Counter[str] = field(default_factory=Counter)
    numbers: list[Any] = field(default_factory=list)
    days: list[Any] = field(default_factory=list)

    def add(self, values: list[Any]) -> None:
        """Type by type, which is several times faster than value by value."""
        typed = defaultdict(list)
        for value in values:
            if value or value == 0:
                typed[type(value)].append(value)
        texts, numbers = typed[str], typed[int] + typed[float]
        days = [day for text in filter(DATE.match, texts) if (day := _day(text))]
        files = sum(map(is_file, typed[dict]))
        self.types += Counter(
            text=len(texts) - len(days),
            date=len(days),
            number=len(numbers),
            boolean=len(typed[bool]),
            list=len(typed[list]),
            file=files,
            object=len(typed[dict]) - files,
        )
        self.days += days
        self.numbers += [number for number in numbers if -1e300 < number < 1e300]
        for inner in typed[list]:
            texts += dict.fromkeys([spelled(one) for one in inner if isinstance(one, _PLAIN)])
        if plain := numbers + typed[bool]:
            texts += dump_json(plain)[1:-1].split(",")
        self.values.update([text for text in texts if 0 < len(text) <= _COUNTED_CHARACTERS])

    def summary(self, records: int, weight: float) -> dict[str, Any]:
        kind = self.types.most_common(1)[0][0] if self.types else None
        points = self.days if kind == "date" else self.numbers if kind == "number" else []

        def shown(point: Any) -> Any:
            return date.fromordinal(point).isoformat() if kind == "date" else point

        least = 1 if weight == 1 else TELLING
        top = [(text, count) for text, count in self.values.most_common(TOP_VALUES) if count >= least]
        return {
            "type": kind,
            "fill": self.types.total() / records if records else None,
            "top": [{"value": text, "count": round(count * weight)} for text, count in top],
            "min": shown(min(points)) if points else None,
            "max": shown(max(points)) if points else None,
            "histogram": [
                {"min": shown(low), "max": shown(high), "count": round(count * weight)}
                for low, high, count in _histogram(points)
            ],
        }


def _histogram(points: list[Any]) -> list[tuple[Any, Any, int]]:
    """A bar that holds values gives the least and greatest of them, so that these select just that bar."""
    if not points:
        return []
    low, high, are_whole = min(points), max(points), all(type(point) is int for point in points)
    width = -((low - high - 1) // BINS) if are_whole else (high - low) / BINS or 1
    bins: dict[int, list[Any]] = {}
    for point in points:
        bins.setdefault(min(BINS - 1, math.floor((point - low) // width)), []).append(point)
    return [
        (min(inside), max(inside), len(inside)) if (inside := bins.get(n)) else (low + n * width, low + n * width, 0)
        for n in range(max(bins) + 1)
    ]


def field_stats(table: Table, selection: Selection, names: list[str]) -> dict[str, Any]:
    if not names and not selection.filters and table.scope == table.whole:
        return {"count": table.size, "sampled": None, "fields": {}}
    chunks, weight = sample(table, selection)
    tallies, records = {name: _Tally() for name in names}, 0
    for chunk in chunks:
        records += len(chunk)
        for name, tally in tallies.items():
            tally.add([data.get(name) for data in chunk])
    return {
        "count": round(records * weight),
        "sampled": records if weight > 1 else None,
        "fields": {name: tally.summary(records, weight) for name, tally in tallies.items()},
    }
