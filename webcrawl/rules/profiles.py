"""What a field's values are like in some of a run's records, in a few figures that a later run can be held against."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypedDict

from webcrawl.rules.schema import Extract, Rules
from webcrawl.rules.values import digest, is_blank

_MOST_FIELDS = 200
_MOST_ENTRIES = 20
_MOSTLY = 0.9
_FIGURE = re.compile(r"\D{0,4}\d[\d\s.,'’]*\D{0,4}")
_WORDS = re.compile(r"[^\d/._]+")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
DATES = "dates"


class Profile(TypedDict):
    rules: str
    """Changes when the field is edited."""
    within: str
    """For a field of a nested list, the list's name."""
    of: int
    filled: int
    distinct: int
    commonest: int
    """How often the commonest value occurs."""
    sort: str
    """What nearly all values are, in the plural, or empty."""


def profiles_of(records: Iterable[Mapping[str, Any]], rules: Rules, plan: int, reading: str) -> dict[str, Profile]:
    """`reading` stands for the rules of the columns that are not declared, such as a table's."""
    declared = dict(_declared(rules.plan(plan).extract))
    columns: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for data in records:
        for name, value in data.items():
            columns["", name].append(value)
            if isinstance(value, list) and name in declared and declared[name][1]:
                for entry in value[:_MOST_ENTRIES]:
                    for inner, part in entry.items() if isinstance(entry, dict) else ():
                        columns[name, f"{name}.{inner}"].append(part)
    transforms = [one.model_dump_json() for one in rules.transform]
    return {
        name: _profile(values, within, digest(declared.get(within or name, reading), transforms, plan).hex()[:12])
        for (within, name), values in list(columns.items())[:_MOST_FIELDS]
    }


def _declared(extract: Extract) -> Iterator[tuple[str, tuple[str, bool]]]:
    """Each field's rules, and whether it is a nested list."""
    yield from ((name, (field.model_dump_json(), bool(field.selector))) for name, field in extract.fields.items())
    for follow in extract.follow:
        yield from [(follow.into, (follow.model_dump_json(), True))] if follow.into else _declared(follow.extract)


def _profile(values: list[Any], within: str, rules: str) -> Profile:
    filled = [value for value in values if not is_blank(value)]
    counts = Counter(value if isinstance(value, str | int | float) else digest(value) for value in filled)
    sorts = Counter(map(_sort_of, filled[:: len(filled) // 50 + 1]))
    return Profile(
        rules=rules,
        within=within,
        of=len(values),
        filled=len(filled),
        distinct=len(counts),
        commonest=max(counts.values(), default=0),
        sort=next((sort for sort, count in sorts.items() if count >= _MOSTLY * sorts.total()), ""),
    )


def _sort_of(value: Any) -> str:
    """Empty for what lies between the sorts, so that "5 min" may become "5 minutes"."""
    if isinstance(value, str):
        if value.startswith(("http://", "https://", "/")):
            return "links"
        start = value[:200]
        patterns = ((DATES, _DAY.match), ("numbers", _FIGURE.fullmatch), ("words", _WORDS.fullmatch))
        return next((sort for sort, matches in patterns if matches(start)), "")
    return {int: "numbers", float: "numbers", dict: "objects", list: "lists"}.get(type(value), "")
