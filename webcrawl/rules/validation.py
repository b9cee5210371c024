"""Checks data against the schema, and words what pydantic finds for the person who wrote the rules."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from webcrawl.rules import schema
from webcrawl.rules.errors import Location, Problem, RulesError, excerpt, suggest_name

_WANTED = {
    "string_type": "text",
    "dict_type": "a set of `name: value` lines",
    "model_type": "a set of `name: value` lines",
    "list_type": "a list",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


def validate(data: Any) -> schema.Rules:
    if not isinstance(data, dict):
        raise RulesError([Problem("Rules need at least a `source` with a `url`, and an `extract` with `fields`.")])
    try:
        return schema.Rules.model_validate(data)
    except ValidationError as error:
        details = error.errors()
    misspelt = {(d["loc"][:-1], _hint(d["loc"])) for d in details if d["type"] == "extra_forbidden"}
    raise RulesError([
        Problem(_describe(detail), detail["loc"])
        for detail in details
        if not detail["loc"] or (detail["loc"][:-1], f"Did you mean {detail['loc'][-1]!r}?") not in misspelt
    ])  # fmt: skip


def notices(rules: schema.Rules) -> Iterator[Problem]:
    """Settings that are accepted and have no effect."""
    extracts, names = [rules.extract], ["*", *(one.field for one in rules.transform if one.field)]
    for extract in extracts:
        if not extract.fields:  # The page, or the code, names them.
            return
        names += [*extract.fields, *(follow.into for follow in extract.follow if follow.into)]
        extracts += [follow.extract for follow in extract.follow]
    for name in rules.checks.fill.keys() - names:
        yield Problem(f"No field is named {name!r}. {suggest_name(name, names[1:])}", ("checks", "fill", name))


def _describe(detail: ErrorDetails) -> str:
    kind, location, given = detail["type"], detail["loc"], detail["input"]
    if kind == "extra_forbidden":
        return f"Unknown key {location[-1]!r}. {_hint(location)}"
    if kind == "missing":
        return f"The key {location[-1]!r} is missing. Add it."
    if kind == "literal_error":
        choices = re.findall(r"'(\w+)'", detail["ctx"]["expected"])
        return f"{excerpt(given)} is not a choice here. {suggest_name(given, choices)}"
    if kind == "model_type" and location[-2:-1] == ("fields",):
        return 'A field is a path in quotes, such as "h2::text". For several paths, write {path: [first, second]}.'
    if kind in _WANTED:
        found = "it is empty" if given is None else f"it is {excerpt(given)}"
        return f"This must be {_WANTED[kind]}, but {found}."
    return detail["msg"].removeprefix("Value error, ").replace("Input should", "This must").rstrip(".") + "." * (
        not detail["msg"].endswith("?")
    )


def _hint(location: Location) -> str:
    """The nearest valid key, or the section in which this key belongs."""
    section: type[schema.Section] = schema.Rules
    for part in location[:-1]:
        if isinstance(part, str) and (inner := _section_in(_keys(section).get(part))):
            section = inner
    name = location[-1]
    hint = suggest_name(name, _keys(section))
    homes: dict[str, type[schema.Section]] = {
        "source": schema.Source,
        "extract": schema.Extract,
        "runtime": schema.Runtime,
    }
    if section is schema.Source:
        homes["source.queue"] = schema.Queue
    for title, other in homes.items():
        if name in _keys(other) and section in (schema.Rules, schema.Source, schema.Extract):
            return f"It belongs under `{title}`."
    return hint


def _keys(section: type[schema.Section]) -> dict[str, Any]:
    section.model_rebuild()
    return {info.alias or name: info.annotation for name, info in section.model_fields.items()}


def _section_in(annotation: Any) -> type[schema.Section] | None:
    if isinstance(annotation, type) and issubclass(annotation, schema.Section):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
