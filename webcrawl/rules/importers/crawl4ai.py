"""A schema for Crawl4AI's JsonCssExtractionStrategy or JsonXPathExtractionStrategy."""

import re
from typing import Any

from webcrawl.rules.errors import SettingError
from webcrawl.rules.importers.base import NotImportable, Pasted, text_at
from webcrawl.rules.importers.checking import checked, or_left_out
from webcrawl.rules.importers.jquery import SELF, inside, to_path, to_xpath
from webcrawl.rules.importers.literals import literal_argument, literal_url
from webcrawl.rules.importers.naming import field_name, spider_name

STAND_IN_URL = "https://example.com/"
_TRANSFORMS = {"lowercase": "lower", "uppercase": "upper", "strip": "strip"}
_NESTED = ("nested", "list", "nested_list")
# CSS holds a slash only in brackets or quotes, or after a backslash.
_XPATH = re.compile(r"""[(@]|\.\.?$|[^[('"\\]*/|(?:following|preceding|ancestor|descendant|parent|self)[\w-]*::""")


class Crawl4aiImporter:
    def recognises(self, pasted: Pasted) -> bool:
        return isinstance(pasted.data, dict) and "baseSelector" in pasted.data

    def convert(self, pasted: Pasted, notes: list[str]) -> dict[str, Any]:
        schema, url = pasted.data, literal_url(pasted.url or STAND_IN_URL)
        if not pasted.url:
            notes.append(f"A Crawl4AI schema has no URL. Replace {STAND_IN_URL} in source.url with the page's.")
        try:
            selector = checked(_path(text_at(schema, "baseSelector").strip()))
        except SettingError as error:
            raise NotImportable(f"Correct the schema's baseSelector, which cannot be used. {error}") from error
        fields = _fields([*_entries(schema, "baseFields"), *_entries(schema, "fields")], notes)
        if not fields:
            raise NotImportable(" ".join(['The schema has no usable "fields". Add or correct one.', *notes[-3:]]))
        notes.append("A Crawl4AI schema has no paging, so one page is read. Add source.pagination for more.")
        notes.append("A missing value is null, where Crawl4AI leaves its key out.")
        name = spider_name(text_at(schema, "name"), url)
        return {"name": name, "source": {"url": url}, "extract": {"selector": selector, "fields": fields}}


def _entries(holder: dict[str, Any], key: str) -> list[Any]:
    entries = holder.get(key)
    return entries if isinstance(entries, list) else []


def _fields(entries: list[Any], notes: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for entry in entries:
        if not isinstance(entry, dict) or not (name := text_at(entry, "name")):
            notes.append("A field that has no name was left out.")
            continue
        with or_left_out(name, notes):
            field = _nested(entry, notes) if entry.get("type") in _NESTED else _value(entry, notes)
            fields[field_name(name, fields, notes)] = field
    return fields


def _nested(entry: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    selector = checked(_field_path(entry))
    if not (fields := _fields(_entries(entry, "fields"), notes)):
        raise SettingError("It has no usable fields of its own.")
    if entry["type"] == "nested":
        notes.append(f"{entry['name']!r} is a list with an object for each match, where Crawl4AI gives the first.")
    return {"selector": selector, "fields": fields}


def _value(entry: dict[str, Any], notes: list[str]) -> str | dict[str, Any]:
    kind = entry.get("type") or "text"
    steps = kind if isinstance(kind, list) else [kind]
    if "computed" in steps:
        raise SettingError("It is computed by Python code, which is never run. Use processors instead.")
    if unknown := [step for step in steps if step not in ("text", "attribute", "html", "regex")]:
        raise SettingError(f"Its type {unknown[0]!r} is not known.")
    ending = _ending(entry, steps, notes)
    processors = [_regex(entry)] if "regex" in steps else []
    if (transform := text_at(entry, "transform")) in _TRANSFORMS:
        processors.append(_TRANSFORMS[transform])
    elif transform:
        notes.append(f"The transform {transform!r} of {entry['name']!r} is not one of Crawl4AI's and was left out.")
    field = checked(_field_path(entry) + ending, *processors)
    return field if entry.get("default") is None else {"path": field, "default": entry["default"]}


def _ending(entry: dict[str, Any], steps: list[Any], notes: list[str]) -> str:
    if "attribute" in steps:
        if not (attribute := text_at(entry, "attribute")):
            raise SettingError("It names no attribute.")
        return f"::attr({attribute})"
    if "html" in steps:
        return "::html"
    notes.append("Text keeps the spaces between tags: 'a <b>b</b>' gives 'a b', where Crawl4AI gives 'ab'.")
    return ""


def _regex(entry: dict[str, Any]) -> str:
    if not (pattern := text_at(entry, "pattern")):
        raise SettingError("It has no pattern.")
    group = entry.get("group")
    return f"re({literal_argument(pattern)}{'' if group is None else f', {group}'})"


def _field_path(entry: dict[str, Any]) -> str:
    selector, source = text_at(entry, "selector").strip() or SELF, text_at(entry, "source").strip()
    if not source:
        return _path(selector)
    if not source.startswith("+"):
        raise SettingError(f"Its source {source!r} is not of the form '+ tr.name'.")
    # Not CSS's "+": Crawl4AI passes over siblings of other kinds.
    sibling = f"~ {source[1:].strip()}:first"
    if not _XPATH.match(selector):
        return to_path(inside(sibling, selector))
    return f"xpath:({to_xpath(sibling)}{'' if selector.startswith('/') else '/'}{selector})"


def _path(selector: str) -> str:
    if not _XPATH.match(selector):
        return to_path(selector)
    return f"xpath:({selector})" if "|" in selector or "::" in selector else f"xpath:{selector}"
