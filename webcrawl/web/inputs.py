"""Checks a request's body and query against their shapes."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError
from rest_framework.exceptions import APIException
from rest_framework.request import Request

from webcrawl.rules.errors import ConversionError, excerpt, suggest_name
from webcrawl.rules.values import clean, clean_text
from webcrawl.web.query import BadInput
from webcrawl.web.shapes import Json

MAX_BODY_BYTES = 10_000_000
_KINDS = {
    "object": "a JSON object",
    "string": "a text",
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
}


class TooLarge(APIException):
    status_code = 413
    default_detail = f"The body is larger than the limit of {MAX_BODY_BYTES / 1e6:g} MB."


def read_bytes(request: Request) -> bytes:
    """Read here, since DRF would refuse the Content-Type that `curl -d` sends, and take a chunked body for none."""
    if len(sent := request.read(MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
        raise TooLarge
    return bytes(sent)


def checked_body(shape: Any, sent: bytes) -> Json:
    try:
        body = clean(json.loads(sent or "{}"))
    except (ValueError, RecursionError, ConversionError) as error:
        raise BadInput(None, f"The body is not usable JSON: {error}") from error
    if not isinstance(body, dict):
        raise BadInput(None, "The body must be a JSON object.")
    keys, ignored = _keys(shape), getattr(shape, "ignored", ())
    for name in body:
        if name not in keys and name not in ignored:
            raise BadInput(name, f"Unknown key {name!r}. {suggest_name(name, keys)}")
    body = {name: value for name, value in body.items() if name in keys and not _is_unset(shape, name, value)}
    _validated(shape, body)
    return body  # As it was sent: pydantic would make 60.0 of 60.


def checked_query(shape: Any, query: Mapping[str, Any]) -> Json:
    return _validated(shape, {name: clean_text(query[name]) for name in _keys(shape) if query.get(name)})


def _is_unset(shape: Any, name: str, value: Any) -> bool:
    return value is None or (value == "" and "enum" in schema_of(shape)["properties"][name])


@cache
def _keys(shape: Any) -> list[str]:
    return list(get_type_hints(shape))


@cache
def _adapter(shape: Any) -> TypeAdapter[Json]:
    return TypeAdapter(shape)


@cache
def schema_of(shape: Any) -> Json:
    return _adapter(shape).json_schema()


def _validated(shape: Any, given: Json) -> Json:
    try:
        return _adapter(shape).validate_python(given)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        schema = schema_of(shape)["properties"][name]
        schema = schema_of(shape).get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], schema)
        if name not in given:
            message = f"{name} is missing. Send {_in_words(schema)}. {schema.get('description', '')}".strip()
        elif "enum" in schema and isinstance(value := given[name], str):
            message = f"{excerpt(value)} is not a choice for {name}. {suggest_name(value, schema['enum'])}"
        elif schema.get("type") == "number" and type(given[name]) is int:
            message = f"{name} is not a number that can be used. Send a smaller one."
        else:
            message = f"{name} must be {_in_words(schema)}."
        raise BadInput(name, message) from error


def _in_words(schema: Json) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_in_words, schema["anyOf"]))
    if choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return f"one of: {', '.join(map(str, choices))}"
    if schema.get("format") == "date":
        return "a day, like 2027-01-31"
    words = _KINDS[schema.get("type", "object")]
    if "minimum" in schema and "maximum" in schema:
        return f"{words} from {schema['minimum']:.10g} to {schema['maximum']:.10g}"
    if "maxLength" in schema:
        return f"{words} of at most {schema['maxLength']} characters"
    return words + (" of texts" if schema.get("items", {}).get("type") == "string" else "")
