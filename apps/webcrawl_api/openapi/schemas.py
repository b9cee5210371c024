"""The shapes as JSON Schema."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from webcrawl.rules.schema import Rules
from webcrawl.web.inputs import schema_of
from webcrawl.web.shapes import RULES_REF, Answer, Body, Json, Query

_AT = "#/components/schemas/"
_IGNORED = {"description": "Ignored, so that what was read can be sent back."}


def lineage(shape: Any) -> Iterator[Any]:
    """The shape and those that it extends. A TypedDict's `__mro__` leaves them out."""
    if shape not in (Answer, Body, Query):
        yield shape
        for base in getattr(shape, "__orig_bases__", ()):
            if hasattr(base, "__required_keys__"):
                yield from lineage(base)


def describe_inherited(shape: Any, properties: Json) -> None:
    """pydantic reads the docstrings of a class's own keys only."""
    for base in list(lineage(shape))[1:]:
        for name, inherited in schema_of(base).get("properties", {}).items():
            if "description" in inherited:
                properties[name].setdefault("description", inherited["description"])


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(re.sub(r"^Listing\[(\w+)\]$", r"\1List", name).removeprefix("Shown"))

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> Json:
        made, shape = super().typed_dict_schema(schema), schema.get("cls")
        properties = made["properties"]
        describe_inherited(shape, properties)
        if made.get("additionalProperties") is False:
            for name in properties.keys() - made.get("required", ()):
                properties[name] = _or_unset(properties[name])
            properties |= {name: dict(_IGNORED) for name in getattr(shape, "ignored", ())}
        return made


def _or_unset(schema: Json) -> Json:
    about = {key: schema[key] for key in ("description",) if key in schema}
    kind = {key: value for key, value in schema.items() if key not in ("description", "title", "default")}
    kinds = [one for one in kind.get("anyOf", [kind]) if one != {"type": "null"}]
    unset = [{"type": "string", "const": ""}] if "enum" in kind else []
    return {"anyOf": [*kinds, *unset, {"type": "null"}], **about}


def _finished(node: Any, *, is_map: bool = False) -> Any:
    """Without titles, which repeat names, and without defaults, which make generated clients demand the key."""
    if isinstance(node, list):
        return list(map(_finished, node))
    if not isinstance(node, dict):
        return node
    if is_map:
        return {key: _finished(value) for key, value in node.items()}
    if node.get("x-ref") == RULES_REF:
        return {"$ref": f"{_AT}Rules"}
    kept = {key: _finished(value, is_map=key == "properties") for key, value in node.items() if key != "title"}
    if (default := kept.pop("default", None)) not in (None, "", [], {}):
        kept["description"] = f"{kept.get('description', '')} Default: `{default}`.".strip()
    return kept


def schemas_of(hints: Iterable[Any]) -> tuple[dict[Any, Json], Json]:
    """Each hint's schema, and the named schemas that they refer to."""
    adapters = [(hint, "validation", TypeAdapter(hint)) for hint in dict.fromkeys(hints)]
    found, shared = TypeAdapter.json_schemas(adapters, ref_template=_AT + "{model}", schema_generator=_Generator)  # type: ignore[arg-type]
    rules = Rules.model_json_schema(ref_template=_AT + "Rules{model}")
    parts = {f"Rules{name}": schema for name, schema in rules.pop("$defs").items()}
    named = _finished(shared["$defs"] | parts | {"Rules": rules}, is_map=True)
    return {hint: _finished(schema) for (hint, _), schema in found.items()}, dict(sorted(named.items()))
