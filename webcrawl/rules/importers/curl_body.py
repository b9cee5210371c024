"""A request's body as `json` or `form`, the two kinds that rules can send."""

import json
import re
from typing import Any
from urllib.parse import parse_qsl

from webcrawl.rules.errors import ConversionError, RulesError
from webcrawl.rules.values import clean
from webcrawl.rules.yaml_text import dump_yaml, parse_yaml

FORM = "application/x-www-form-urlencoded"
JSON = "application/json"
_PAIRS = re.compile(r"[^=&]*=.*", re.DOTALL)


def read_body(text: str, content_type: str, notes: list[str]) -> dict[str, Any]:
    """The key of `source` that sends this body, or nothing."""
    media_type = content_type.partition(";")[0].strip().lower()
    # Sites send JSON under any type. The Content-Type header is kept, so the request stays the same.
    if ("json" in media_type or text.lstrip().startswith(("{", "["))) and (body := _as_json(text, notes)):
        return body
    if media_type == FORM and (not text or _PAIRS.fullmatch(text)):
        return _as_form(text, notes)
    if text:
        fault = "is not valid JSON" if "json" in media_type else "has no name=value pairs" if media_type == FORM else ""
        notes.append(f"The body {fault or f'is {media_type[:60]}'} and was left out: rules send only JSON or a form.")
    return {}


def _as_json(text: str, notes: list[str]) -> dict[str, Any]:
    try:
        original = json.loads(text)
        body = {"json": clean(original)}
        kept = parse_yaml(dump_yaml(body)).data["json"]
    except (ValueError, RecursionError, ConversionError, RulesError):
        return {}
    if kept != original:
        notes.append("The JSON body holds a value that rules cannot keep exactly. Compare source.json with it.")
    return {} if original is None else body


def _as_form(text: str, notes: list[str]) -> dict[str, Any]:
    try:
        pairs = parse_qsl(text, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        notes.append("The form body is not UTF-8 and was left out: rules send forms only as UTF-8.")
        return {}
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {"form": clean({name: found if found[1:] else found[0] for name, found in values.items()})}
