"""The settings form, drawn from the schema so that no setting is missing from it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from webcrawl.rules import schema
from webcrawl.rules.editing.draft import Draft, EditError, value_at
from webcrawl.rules.errors import ConversionError, Location, excerpt
from webcrawl.rules.finishing import TRANSFORM_KEYS
from webcrawl.rules.schema import output
from webcrawl.rules.schema.auth import KEYS, Auth
from webcrawl.rules.schema.browser import Action
from webcrawl.rules.values import as_text, clean, dump_json
from webcrawl.rules.yaml_text import TypedDecimal

_JSON_SCHEMA: dict[str, Any] = {}
_PLACED = frozenset({"source", "extract", "checks", "runtime", "queue", "pagination", "links"})
_GOES_WITH = {
    "wait": ("optional",),
    "click": ("optional",),
    "fill": ("value", "submit", "optional"),
    "click_until_gone": ("times",),
}
_TITLES = {"auth": "Sign-in"}


@dataclass(frozen=True)
class Control:
    at: Location
    kind: str
    """choice, switch, number, text, lines, pairs, texts (pairs whose values stay text), or any."""
    value: str
    default: str
    choices: list[str]
    help: str

    @property
    def address(self) -> str:
        return dump_json(self.at)


@dataclass(frozen=True)
class Group:
    title: str
    at: Location
    controls: list[Control]
    can_remove: bool

    @property
    def address(self) -> str:
        return dump_json(self.at)

    @property
    def set_count(self) -> int:
        return sum(bool(control.value) for control in self.controls)


def groups(data: Any, extract_at: Location, field: str | None) -> list[Group]:
    """For the rules as written, valid or not: a form that vanished at a mistake could not mend it."""
    sending_at: Location = extract_at[:-1] or ("source",)
    places: list[tuple[str, Location, type[schema.Section]]] = [
        ("Spider", (), schema.Rules),
        ("Source", ("source",), schema.Source),
    ]
    if extract_at[:-1]:
        places.append(("Followed link", sending_at, schema.Follow))
    if value_at(data, ("source", "type")) == "queue" or value_at(data, ("source", "queue")):
        places.append(("Queue", ("source", "queue"), schema.Queue))
    places += [
        ("Pagination", (*sending_at, "pagination"), schema.Pagination),
        ("Walk the site", ("source", "links"), schema.Links),
        ("Records", extract_at, schema.Extract),
    ]
    further = list(_further_sections(data))
    places += further
    if field and value_at(data, (*extract_at, "fields", field)) is not None:
        places.append((f"Field {field}", (*extract_at, "fields", field), schema.FieldRules))
    for title, at, section in (
        ("Browser action", (*sending_at, "actions"), Action),
        ("Transform", ("transform",), schema.Transform),
        ("Output", ("output",), output.Output),
    ):
        listed = value_at(data, at)
        count = len(listed) if isinstance(listed, list) else int(bool(listed))
        places += [(f"{title} {index + 1}", (*at, index), section) for index in range(count)]
    places += [("Checks", ("checks",), schema.Checks), ("Speed and limits", ("runtime",), schema.Runtime)]
    optional = (
        schema.Pagination,
        schema.Links,
        schema.Transform,
        schema.Follow,
        Action,
        output.Output,
        *(place[2] for place in further),
    )
    return [
        Group(title, at, list(_controls(section, at, written)), section in optional and written is not None)
        for title, at, section in places
        for written in [value_at(data, at)]
    ]


def _further_sections(data: Any) -> Iterator[tuple[str, Location, type[schema.Section]]]:
    """Every section of the rules or their source that `groups` does not place itself."""
    holders: dict[Location, type[schema.Section]] = {(): schema.Rules, ("source",): schema.Source}
    for above, holder in holders.items():
        holder.model_rebuild()
        for name, info in holder.model_fields.items():
            if name not in _PLACED and (kinds := list(_sections_in(info.annotation))):
                at = (*above, info.alias or name)
                chosen = value_at(data, (*at, "type"))
                fitting = (k for k in kinds if (t := k.model_fields.get("type")) and chosen in get_args(t.annotation))
                yield (
                    info.title or _TITLES.get(name) or name.replace("_", " ").capitalize(),
                    at,
                    next(fitting, kinds[0]),
                )


def _sections_in(annotation: Any) -> Iterator[type[schema.Section]]:
    if isinstance(annotation, type) and issubclass(annotation, schema.Section):
        yield annotation
    elif get_origin(annotation) not in (list, dict):
        for inner in get_args(annotation):
            yield from _sections_in(inner)


def _controls(section: type[schema.Section], at: Location, written: Any) -> Iterator[Control]:
    if not _JSON_SCHEMA:
        whole = schema.Rules.model_json_schema()
        _JSON_SCHEMA.update(whole["$defs"], Rules=whole)
    written = _long_form(at, written) if isinstance(written, str) else written if isinstance(written, dict) else {}
    properties = _JSON_SCHEMA[section.__name__]["properties"]
    for name, about in sorted(properties.items(), key=lambda entry: entry[0] not in ("url", "urls", "field")):
        if section is schema.Transform and name not in (
            "type",
            *written,
            *TRANSFORM_KEYS.get(str(written.get("type")), ()),
        ):
            continue
        if (
            section is Action
            and written
            and name not in (*written, *(k for v in written for k in _GOES_WITH.get(v, ())))
        ):
            continue
        if section is Auth and name not in (
            "type",
            "signed_out_when",
            *written,
            *KEYS.get(str(written.get("type")), properties),
        ):
            continue
        if section is output.Output and name not in (
            *output.COMMON_KEYS,
            *written,
            *output.KEYS.get(str(written.get("type")), ["options"]),
        ):
            continue
        if section is output.Output and name == "type":
            about = {"enum": output.output_types()}
        is_nested_list = section is schema.FieldRules and name == "fields"
        if "$ref" not in dump_json(about) or is_nested_list or name == "fallback":
            shape = next(option for option in about.get("anyOf", [about]) if option.get("type") != "null")
            kind = "texts" if is_nested_list else "any" if name == "fallback" else _kind(shape)
            choices = ["true", "false"] if kind == "switch" else shape.get("enum") or [shape.get("const")]
            default = as_text(about.get("default")) if about.get("default") not in ([], {}) else ""
            yield Control(
                (*at, name), kind, _show(kind, written.get(name)), default, choices, about.get("description", "")
            )


def _long_form(at: Location, short: str) -> dict[str, str]:
    """A field may be written as its path alone, a queue as its key, and scrolling as its name."""
    if at[-2:-1] == ("actions",):
        return {short: "end"}
    return {"key" if at == ("source", "queue") else "path": short}


def _kind(shape: dict[str, Any]) -> str:
    if "enum" in shape or "const" in shape:
        return "choice"
    if shape.get("type") == "object":
        return "pairs" if shape.get("additionalProperties") is True else "texts"
    if shape.get("items", {}).get("type") == "object":
        return "any"
    kinds = {"boolean": "switch", "integer": "number", "number": "number", "string": "text", "array": "lines"}
    return kinds.get(shape.get("type", ""), "any")


def _show(kind: str, value: Any) -> str:
    if isinstance(value, dict) and kind in ("pairs", "texts"):
        return "\n".join(
            f"{name}: {_show('any' if kind == 'pairs' else 'text', inner)}" for name, inner in value.items()
        )
    if isinstance(value, list) and kind == "lines":
        return "\n".join(map(as_text, value))
    return (
        dump_json(value) if kind == "any" and isinstance(value, str) and _as_value(value) != value else as_text(value)
    )


def _as_value(text: str) -> Any:
    try:
        return clean(json.loads(text, parse_float=TypedDecimal))
    except (ValueError, RecursionError, ConversionError):
        return text


def set_from_form(draft: Draft, at: Location, kind: str, typed: str) -> None:
    """Empty text removes the setting, so that its default applies."""
    if at[:-1] and isinstance(short := draft.get(at[:-1]), str):
        draft.set(at[:-1], _long_form(at[:-1], short))
    lines = [line.strip() for line in typed.splitlines() if line.strip()]
    if not lines:
        draft.remove(at)
        if at[:-1] and draft.get(at[:-1]) == {}:
            draft.remove(at[:-1])
    elif kind in ("pairs", "texts"):
        if odd := next((line for line in lines if ":" not in line), None):
            raise EditError(f"Write each line as name: value. This one has no colon: {excerpt(odd)}")
        pairs = ((name.strip(), value.strip()) for name, _, value in (line.partition(":") for line in lines))
        draft.update(
            at, {name: _as_value(value) if kind == "pairs" or value[:2] == '{"' else value for name, value in pairs}
        )
    elif kind == "lines":
        draft.set(at, lines if len(lines) > 1 else lines[0])
    else:
        draft.set(at, typed.strip() if kind in ("text", "choice") else _as_value(typed.strip()))
