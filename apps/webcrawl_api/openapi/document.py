import copy
import inspect
import re
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from webcrawl import __version__
from webcrawl.web.calls import MAX_KEY_CHARACTERS
from webcrawl.web.holds import Waiting
from webcrawl.web.inputs import schema_of
from webcrawl.web.shapes import Error, Json, Media, Only, Paging
from webcrawl_api.openapi import wording
from webcrawl_api.openapi.routes import PREFIX, Operation, operations
from webcrawl_api.openapi.schemas import describe_inherited, lineage, schemas_of

_JSON = "application/json"
_ARGUMENTS: dict[str, Json] = {
    "id": {"type": "integer", "minimum": 0, "maximum": 10**18 - 1},
    "slug": {"type": "string", "pattern": "^[-a-zA-Z0-9_]+$"},
}
_BYTES = {"type": "string", "format": "binary"}
_NAME = {"type": "string", "minLength": 1}
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Any text of your own. A repeat with the same key does nothing more, and gives the first answer.",
    "schema": {"type": "string", "maxLength": MAX_KEY_CHARACTERS},
}


@cache
def document() -> Json:
    listed = list(operations())
    hints = [hint for one in listed for hint in (one.call.hints.get("body"), *_answers(one)) if _is_json(hint)]
    schemas, named = schemas_of([Error, *hints])
    paths: dict[str, Json] = {}
    for one in sorted(listed, key=lambda one: (list(wording.TAGS).index(one.app), one.place)):
        paths.setdefault(one.path, {})[one.method] = {"tags": [wording.TAGS[one.app][0]], **_operation(one, schemas)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "webcrawl", "version": __version__, "description": wording.INTRODUCTION},
        "servers": [{"url": f"/{PREFIX}".rstrip("/")}],
        "security": [{"token": []}],
        "tags": [{"name": name, "description": about} for name, about in wording.TAGS.values()],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {name: _error(status, schemas[Error]) for status, (name, _) in wording.ERRORS.items()},
            "schemas": named,
        },
    }


def _answers(one: Operation) -> tuple[Any, ...]:
    hint = one.call.hints["return"]
    unions: tuple[Any, ...] = (Union, UnionType)
    return get_args(hint) if get_origin(hint) in unions else (hint,)


def _media_types(hint: Any) -> list[str]:
    return [kind for mark in getattr(hint, "__metadata__", ()) if isinstance(mark, Media) for kind in mark.types]


def _is_json(hint: Any) -> bool:
    return hint not in (None, NoneType) and not _media_types(hint)


def _is_listing(hint: Any) -> bool:
    return {"results", "next"} <= set(getattr(get_origin(hint) or hint, "__required_keys__", ()))


def _operation(one: Operation, schemas: dict[Any, Json]) -> Json:
    summary, *details = re.split(r"(?<=\.)\s+", one.worded(inspect.getdoc(one.call.handler) or ""), maxsplit=1)
    hints = one.call.hints
    queries = [hints["query"]] if "query" in hints else []
    queries += [Paging] * (one.method == "get" and any(map(_is_listing, _answers(one)))) + [Waiting] * one.call.waits
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": _ARGUMENTS.get(kind, _NAME)}
        for name, kind in one.arguments.items()
    ]
    parameters += [parameter for shape in queries for parameter in _query(shape, one)]
    made = {
        "operationId": one.id,
        "summary": summary.rstrip("."),
        "description": " ".join(details),
        "parameters": parameters + [_KEY] * (one.method == "post"),
        "responses": _responses(one, schemas),
    }
    if "body" in hints:
        is_needed = bool(hints["body"].__required_keys__)
        example = {"example": wording.EXAMPLES[one.id]} if one.id in wording.EXAMPLES else {}
        made["requestBody"] = {"required": is_needed, "content": {_JSON: {"schema": schemas[hints["body"]], **example}}}
    return {key: value for key, value in made.items() if value}


def _query(shape: Any, one: Operation) -> list[Json]:
    whole, parameters = copy.deepcopy(schema_of(shape)), []
    describe_inherited(shape, whole["properties"])
    for name, hint in get_type_hints(shape, include_extras=True).items():
        marks = getattr(hint, "__metadata__", ())
        if all(mark.argument in one.arguments for mark in marks if isinstance(mark, Only)):
            schema = {key: value for key, value in whole["properties"][name].items() if key != "title"}
            presence = "required" if name in whole.get("required", ()) else "allowEmptyValue"
            about = {presence: True, "description": schema.pop("description", "")}
            parameters.append({"name": name, "in": "query", **about, "schema": schema})
    if further := [base.__doc__ for base in lineage(shape) if base.__doc__]:
        schema = {"type": "object", "additionalProperties": {"type": "string"}}
        about = {"description": f"Further keys of the query. {' '.join(further)}", "style": "form", "explode": True}
        parameters.append({"name": "further", "in": "query", **about, "schema": schema})
    return parameters


def _responses(one: Operation, schemas: dict[Any, Json]) -> Json:
    answers, responses = _answers(one), {}
    content: Json = {}
    for hint in answers:
        if _is_json(hint):
            content[_JSON] = {"schema": schemas[hint]}
        content |= {kind: {"schema": _BYTES} for kind in _media_types(hint) if kind not in content}
    if content:
        responses[str(one.call.status)] = {"description": wording.DONE[one.call.status], "content": content}
    if NoneType in answers:
        responses["204"] = {"description": wording.DONE[204]}
    is_change = one.method != "get"
    unmet = {413: not is_change, 422: not one.call.fetches}
    errors = {status: name for status, (name, _) in wording.ERRORS.items() if not unmet.get(status)}
    return responses | {str(status): {"$ref": f"#/components/responses/{name}"} for status, name in errors.items()}


def _error(status: int, schema: Json) -> Json:
    made: Json = {"description": wording.ERRORS[status][1], "content": {_JSON: {"schema": schema}}}
    if status in (409, 429):
        about = {"description": "Repeat the call after so many seconds.", "required": status == 429}
        made["headers"] = {"Retry-After": {**about, "schema": {"type": "integer"}}}
    return made
