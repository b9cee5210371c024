"""Reads a record's fields from one node of a page."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import ConversionError, Location, SettingError
from webcrawl.rules.paths.base import FirstOf, Path, Reach, Scope, Want, joint_reach
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.placeholders import Values, fill
from webcrawl.rules.problems import Problems
from webcrawl.rules.processors.chain import Chain, Errors, split_at_pipes
from webcrawl.rules.schema import FieldRules
from webcrawl.rules.values import is_blank

_FOR_MACHINES = re.compile(r"^(page:)?(jsonld|embedded):|::attr\(content\)$|@content$")


class Field:
    def __init__(self, name: str, rules: FieldRules, chain: Chain) -> None:
        self.name = name
        self.required = rules.required
        self.default = rules.default
        self.chain = chain
        self.reach: Reach = []
        self.downloads = "download" in chain.names

    def find(self, document: Document, node: Any, values: Values, errors: Errors) -> Any:
        """The value before processors."""
        raise NotImplementedError

    def find_or_none(self, document: Document, node: Any) -> Any:
        try:
            return self.find(document, node, {}, [])
        except ConversionError:
            return None

    def read(self, document: Document, node: Any, values: Values, errors: Errors) -> Any:
        try:
            value = self.find(document, node, values, errors)
        except ConversionError as error:
            errors.append((self.name, str(error)))
            return self.default
        if self.chain.steps:
            value = self.chain.apply(value, document, errors)
        return self.default if value is None else value

    def read_each(self, document: Document, nodes: list[Any], values: Values, errors: Errors) -> list[Any]:
        return [self.read(document, node, values, errors) for node in nodes]


class PathField(Field):
    def __init__(self, name: str, rules: FieldRules, chain: Chain, path: Path) -> None:
        super().__init__(name, rules, chain)
        self.search = path.all if chain.takes_all else path.first
        self.path = path
        self.reach = path.reach
        self.of_whole_page = all(text.startswith("page:") for text in rules.path)

    def find(self, document: Document, node: Any, values: Values, errors: Errors) -> Any:
        return self.search(document, node)

    def read_each(self, document: Document, nodes: list[Any], values: Values, errors: Errors) -> list[Any]:
        if not self.chain.steps and self.default is None:
            with suppress(ConversionError):  # Then each is read by itself, so that the others are kept.
                return self.path.firsts(document, nodes)
        return super().read_each(document, nodes, values, errors)


class FixedField(Field):
    def __init__(self, name: str, rules: FieldRules, chain: Chain) -> None:
        super().__init__(name, rules, chain)
        self.template = rules.value

    def find(self, document: Document, node: Any, values: Values, errors: Errors) -> Any:
        return fill(self.template, values)


class NestedField(Field):
    def __init__(self, name: str, rules: FieldRules, chain: Chain, selector: Path, fields: list[Field]) -> None:
        super().__init__(name, rules, chain)
        self.selector = selector
        self.fields = fields
        self.reach = reach_of_records(selector, fields)
        self.downloads |= any(field.downloads for field in fields)
        self.needed = [field.name for field in fields if field.required]

    def find(self, document: Document, node: Any, values: Values, errors: Errors) -> Any:
        inner: Errors = []
        rows = [
            {field.name: field.read(document, match, values, inner) for field in self.fields}
            for match in self.selector.nodes(document, node)
        ]
        errors += [(self.name, f"{name}: {message}") for name, message in inner]
        return list_entries(self.name, rows, self.needed, errors)


def reach_of_records(selector: Path | None, fields: list[Field]) -> Reach:
    of_fields = joint_reach(field.reach for field in fields)
    return of_fields if selector is None or of_fields is None else selector.reach


def list_entries(name: str, rows: list[dict[str, Any]], required: list[str], errors: Errors) -> list[Any]:
    """The rows of a nested list as they are output."""
    entries = []
    for row in rows:
        if lacking := [field for field in required if is_blank(row.get(field))]:
            errors.append((name, f"An entry was left out because it lacks the required field {lacking[0]!r}."))
        else:
            entries.append(shown(row))
    return entries


def shown(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name[:1] != "_"}


def compile_fields(fields: Mapping[str, FieldRules], scope: Scope, at: Location, problems: Problems) -> list[Field]:
    compiled = []
    for name, rules in fields.items():
        with problems.at(*at, name):
            compiled.append(_compile_field(name, rules, scope, (*at, name), problems))
    return compiled


def _compile_field(name: str, rules: FieldRules, scope: Scope, at: Location, problems: Problems) -> Field:
    is_fixed, is_nested = "value" in rules.model_fields_set, bool(rules.selector or rules.fields)
    if bool(rules.path) + is_fixed + is_nested != 1 or (is_nested and not (rules.selector and rules.fields)):
        raise SettingError("A field needs exactly one of: `path`, `value`, or `selector` together with `fields`.")
    pieces = [split_at_pipes(text) for text in rules.path]
    if any(piece[1:] != pieces[0][1:] for piece in pieces):
        raise SettingError("With several paths, put the processors that they share in `processors`.")
    calls = [*(pieces[0][1:] if pieces else []), *(c for text in rules.processors for c in split_at_pipes(text))]
    calls += [rules.type] if rules.type else []
    if pieces and all(_FOR_MACHINES.search(piece[0]) for piece in pieces):
        calls = [f"{call}('plain')" if call in ("float", "int", "number", "integer") else call for call in calls]
    chain = Chain(calls, name)
    if "download" in [step for step in chain.names if step != "list"][:-1]:
        raise SettingError("`download` gives a file, not text. Make it the last processor.")
    if is_fixed:
        return FixedField(name, rules, chain)
    if rules.selector:
        selector = compile_path(rules.selector, scope)
        inner = Scope(scope.page, selector.gives, in_record=True)
        return NestedField(name, rules, chain, selector, compile_fields(rules.fields, inner, (*at, "fields"), problems))
    paths = [compile_path(piece[0], scope, _want(chain)) for piece in pieces]
    return PathField(name, rules, chain, paths[0] if len(paths) == 1 else FirstOf(paths))


def _want(chain: Chain) -> Want:
    """`a | abs_url` means the link and `img | image` the picture, not their text."""
    first = next((name for name in chain.names if name not in ("list", "strip")), "")
    wants: dict[str, Want] = {"image": "image", "abs_url": "link", "download": "link", "float": "number"}
    return "markup" if first in ("article", "markdown", "entities", "plain_text") else wants.get(first, "text")
