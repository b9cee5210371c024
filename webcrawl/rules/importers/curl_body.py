"""A request's body as `json` or `form`, which can be edited by name, or else as the text that it is."""

import json
import re
from typing import Any
from urllib.parse import parse_qsl

from webcrawl.rules.bodies import FORM
from webcrawl.rules.errors import ConversionError, RulesError
from webcrawl.rules.values import clean
from webcrawl.rules.yaml_text import dump_yaml, parse_yaml

JSON = "application/json"
_PAIRS = re.compile(r"[^=&]*=.*", re.DOTALL)


def read_body(text: str, content_type: str, notes: list[str]) -> dict[str, Any]:
    """The key of `source` that sends this body, or nothing."""
    media_type = content_type.partition(";")[0].strip().lower()
    # Sites send JSON under any type. The Content-Type header is kept, so the request stays the same.
    if ("json" in media_type or text.lstrip().startswith(("{", "["))) and (body := _as_json(text, notes)):
        return body
    if media_type == FORM and (not text or _PAIRS.fullmatch(text)) and (body := _as_form(text)):
        return body
    if not text:
        return {}
    fault = "is not valid JSON, so it " * ("json" in media_type)
    notes.append(f"The body {fault}is kept as text, in source.body. Make any credential in it a secret yourself.")
    return {"body": text}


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


def _as_form(text: str) -> dict[str, Any]:
    try:
        pairs = parse_qsl(text, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:  # A `form` is sent as UTF-8.
        return {}
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {"form": clean({name: found if found[1:] else found[0] for name, found in values.items()})}
