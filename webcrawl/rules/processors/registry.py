"""Each processor's name, and the function that makes its step from the arguments in the rules."""

from collections.abc import Callable
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import SettingError
from webcrawl.rules.paths.json import JsonPath
from webcrawl.rules.patterns import Pattern
from webcrawl.rules.processors import downloads, markup, text
from webcrawl.rules.processors.currencies import to_currency
from webcrawl.rules.processors.numbers import PLAIN, to_float, to_int
from webcrawl.rules.values import as_text

Convert = Callable[[Any, Document], Any]
"""Never gets null. Raises ConversionError."""


def _number(convert: Callable[[Any, Document, str | None], Any]) -> Callable[..., Convert]:
    def make(decimal_mark: str | None = None) -> Convert:
        if decimal_mark not in (None, ".", ",", PLAIN):
            raise SettingError(f"The decimal mark must be '.' or ',', not {decimal_mark!r}.")
        return lambda value, document: convert(value, document, decimal_mark)

    return make


def _strip(characters: str | None = None) -> Convert:
    return lambda value, _: value.strip(characters) if isinstance(value, str) else value


def _replace(old: str, new: str = "") -> Convert:
    return lambda value, document: text.replace(as_text(value), old, new, document)


def _prefix(start: str) -> Convert:
    return lambda value, document: text.prefix(as_text(value), start, document)


def _split(separator: str | None = None) -> Convert:
    return lambda value, _: text.split(value, separator or None)


def _join(separator: str = " ") -> Convert:
    return lambda value, document: text.join(value, separator, document)


def _re(pattern: str, group: str | None = None) -> Convert:
    compiled = Pattern(pattern)
    if group is not None and not (group.isdecimal() and len(group) < 10 and int(group) <= compiled.groups):
        raise SettingError(f"The pattern has no group {group}.")
    number = min(1, compiled.groups) if group is None else int(group)
    return lambda value, _: compiled.find(as_text(value), number)


def _json(path: str = "$") -> Convert:
    inner = JsonPath(path)
    return lambda value, document: inner.first(document, text.to_json(value))


def _date(*options: str) -> Convert:
    from webcrawl.rules.processors.dates import DateOptions, to_date

    chosen = DateOptions.from_arguments(options)
    return lambda value, document: to_date(value, document, chosen)


def _article(part: str | None = None) -> Convert:
    from webcrawl.rules.processors.articles import make_step

    return make_step(part)


def _markdown() -> Convert:
    from webcrawl.rules.processors.markdown import to_markdown

    return to_markdown


def _entities(kind: str | None = None) -> Convert:
    from webcrawl.rules.processors.entities import make_step

    return make_step(kind)


PROCESSORS: dict[str, Callable[..., Convert]] = {
    "strip": _strip,
    "int": _number(to_int),
    "float": _number(to_float),
    "abs_url": lambda: text.to_url,
    "image": lambda: text.to_url,
    "list": lambda: lambda value, _: value if isinstance(value, list) else [value],
    "join": _join,
    "re": _re,
    "replace": _replace,
    "prefix": _prefix,
    "split": _split,
    "lower": lambda: lambda value, _: as_text(value).lower(),
    "upper": lambda: lambda value, _: as_text(value).upper(),
    "str": lambda: lambda value, _: as_text(value),
    "bool": lambda: text.to_bool,
    "date": _date,
    "currency": lambda: to_currency,
    "json": _json,
    "article": _article,
    "markdown": _markdown,
    "entities": _entities,
    "plain_text": lambda: markup.to_plain_text,
    "download": downloads.make_step,
}
WHOLE_LIST = frozenset({"list", "join"})
"""These take a list as one value. All others apply to each element."""
ALIASES = {"string": "str", "text": "str", "number": "float", "integer": "int", "boolean": "bool", "url": "abs_url"}
