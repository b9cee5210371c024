"""SQL on a record's JSON text, `data`. A condition lets through all that its filter passes, and little else.

Plain text tests come first wherever they can: parsing a record costs ten times as much.
"""

import math
import re
from typing import Any, NamedTuple

from django.db import connection

from webcrawl.rules.values import dump_json
from webcrawl_datasets.browsing.filters import Filter

SORTED_CHARACTERS = 200


class Sql(NamedTuple):
    text: str
    values: tuple[Any, ...] = ()


def sql(template: str, *parts: Any) -> Sql:
    """Each `{}` takes a piece of SQL, or else a value, which is bound."""
    pieces = [part if isinstance(part, Sql) else Sql("%s", (part,)) for part in parts]
    return Sql(template.format(*(one.text for one in pieces)), tuple(v for one in pieces for v in one.values))


def joined(word: str, parts: list[Sql]) -> Sql:
    return sql(word.join(["{}"] * len(parts)), *parts)


def on_postgres() -> bool:
    return connection.vendor == "postgresql"


def condition(filters: tuple[Filter, ...], fields: list[str]) -> Sql:
    return joined(" AND ", [sql("({})", _condition(one, fields)) for one in filters] or [Sql("true")])


def with_sorted_value(source: Sql, field: str) -> Sql:
    """FROM and WHERE for `sort_keys`. A plain subquery would be merged, and each record parsed at every mention."""
    if on_postgres():  # OFFSET would do here too, but it rules out a parallel sort.
        value, fence = sql("unnest(ARRAY[data::json -> {}::text])", field), Sql("")
    else:
        value, fence = _value(field), Sql("LIMIT -1 OFFSET 0")
    return sql("(SELECT {} AS sorted, position, one.id FROM {} {}) one WHERE true", value, source, fence)


def sort_keys(*, descending: bool) -> list[Sql]:
    """Never null, and all for one direction: numbers, then texts, with empty values last either way."""
    if on_postgres():
        value, numeric = Sql('((sorted #>> ARRAY[]::text[]) COLLATE "C")'), Sql("json_typeof(sorted) = 'number'")
        number = sql("{}::numeric", value)
    else:
        value, numeric, number = Sql("sorted"), Sql("typeof(sorted) IN ('integer', 'real')"), Sql("sorted")
    return [
        sql("CASE WHEN {} THEN 0 WHEN {} THEN {} ELSE 1 END", numeric, _is_empty(value), -1 if descending else 2),
        sql("CASE WHEN {} THEN {} ELSE 0 END", numeric, number),
        sql("CASE WHEN {} THEN '' ELSE lower(substr(coalesce({}, ''), 1, {})) END", numeric, value, SORTED_CHARACTERS),
    ]


def _condition(one: Filter, fields: list[str]) -> Sql:
    text = one.texts[0]
    if one.field is None:
        values = Sql("data")
        for name in [name for name in fields if text.lower() in name.lower() and name.isidentifier()][:20]:
            values = sql("replace({}, {}, '')", values, f'"{name}":')
        return _contains(values, text)
    if one.test == "contains":
        if on_postgres():
            inside = sql("(data::json -> {}::text)::text", one.field)
        else:  # SQLite respells numbers and booleans.
            is_safe = re.search(r"[^-+.\de]", text.lower()) and text.lower() not in "true false"
            inside = sql("json_quote({})", _value(one.field)) if is_safe else Sql("data")
        return sql("{} AND {}", _contains(Sql("data"), text), _contains(inside, text))
    if one.test == "empty":
        return _is_empty(_value(one.field)) if text == "true" else sql("coalesce({}, '') <> ''", _value(one.field))
    if one.test == "is":
        return _is_among(one.field, one)
    if one.test == "not":
        return Sql("true") if text[0] in "[{" else sql("coalesce({}, '') <> {}", _value(one.field), text)
    if one.numbers:
        return _number_within(one.field, one)
    return sql("{} BETWEEN {} AND {}", _value(one.field), *((text, ":") if one.test == "min" else ("0", f"{text}~")))


def _value(field: str) -> Sql:
    if on_postgres():
        return sql('((data::json ->> {}::text) COLLATE "C")', field)
    if field and _escaped(field) == field:
        return sql("json_extract(data, {})", f'$."{field}"')
    return sql("(SELECT value FROM json_each(data) entry WHERE entry.key = {})", field)  # No path can name it.


def _is_empty(value: Sql) -> Sql:
    return sql("coalesce({}, '') IN ('', '[]', {})", value, "{}")


def _escaped(text: str) -> str:
    return dump_json(text)[1:-1]


def _like(subject: Sql, text: str) -> Sql:
    """On SQLite it ignores the case of ASCII letters."""
    return sql("{} LIKE {} ESCAPE '!'", subject, "%" + re.sub(r"[%_!]", r"!\g<0>", text) + "%")


def _contains(subject: Sql, text: str) -> Sql:
    """Neither database can be relied on to know the case of letters outside ASCII."""
    text = _escaped(text)
    if all(letter.isascii() or letter.lower() == letter.upper() for letter in text):
        must_fold = on_postgres() and text.lower() != text.upper()
        return _like(sql('lower({} COLLATE "C")', subject) if must_fold else subject, text.lower())
    if on_postgres():
        return sql("{} ~ {}", subject, "".join(_cases(letter) or re.escape(letter) for letter in text))
    pattern = "".join(_cases(letter) or (f"[{letter}]" if letter in "*?[" else letter) for letter in text)
    return sql("{} GLOB {}", subject, f"*{pattern}*")


def _cases(letter: str) -> str:
    forms = {letter, letter.lower(), letter.upper(), letter.upper().lower(), *"ς" * (letter.upper() == "Σ")}
    return f"[{''.join(sorted(form for form in forms if len(form) == 1))}]" if len(forms) > 1 else ""


def _is_among(field: str, one: Filter) -> Sql:
    spellings = {*map(_escaped, one.texts), *(dump_json(number).removesuffix(".0") for number in one.numbers)}
    name, data, options = f"{dump_json(field)}:", Sql("data"), []
    for text in sorted(spellings):
        starts = [_like(data, name + start) for start in (text, f'"{text}"', "[", "{")]
        options.append(sql("({} AND ({}))", _like(data, text), joined(" OR ", starts)))
    return joined(" OR ", options)


def _number_within(field: str, one: Filter) -> Sql:
    """A little wide, since SQLite reads long numbers inexactly."""
    bound = float(max(-1e300, min(1e300, one.numbers[0])))
    slack = abs(bound) * 1e-12
    low, high = (bound - slack, math.inf) if one.test == "min" else (-math.inf, bound + slack)
    if not on_postgres():
        return sql("{} BETWEEN {} AND {}", _value(field), low, high)
    within = sql(">= {}::numeric", low) if one.test == "min" else sql("<= {}::numeric", high)
    if not field.isidentifier():
        numeric = sql("json_typeof(data::json -> {}::text) = 'number'", field)
        return sql("CASE WHEN {} THEN {}::numeric {} ELSE false END", numeric, _value(field), within)
    # What follows the name's only mention is its value, which spares parsing the record.
    rest = sql("split_part(data, {}, 2)", f'"{field}":')
    return sql(
        "CASE WHEN split_part(data, {}, 3) <> '' THEN true WHEN ascii({}) BETWEEN 45 AND 57 "
        "THEN rtrim(split_part({}, ',', 1), {})::numeric {} ELSE false END",
        *(f'"{field}":', rest, rest, "]}", within),
    )
