"""What happens to a row once all its pages are read: required fields, transforms and its key."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from webcrawl.rules.conditions import Condition
from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import ConversionError, SettingError, suggest_name
from webcrawl.rules.fields import shown
from webcrawl.rules.interface import Record, Result
from webcrawl.rules.problems import Problems
from webcrawl.rules.processors.chain import Chain, split_at_pipes
from webcrawl.rules.schema import Rules, Transform
from webcrawl.rules.steps import Step
from webcrawl.rules.trail import Row
from webcrawl.rules.values import content_digest, digest, is_blank

KEYLESS_BYTES = 17
"""The length of the key of a record that is identified by its content, and whose repeats are all records."""
_PLAIN = frozenset({str, int, bool})
TRANSFORM_KEYS = {"filter": {"condition"}, "map": {"field", "func"}, "dedupe": {"keys"}}


class Finisher:
    def __init__(self, rules: Rules, steps: list[Step], problems: Problems) -> None:
        root = steps[0]
        self.known = root.row_names() if all(step.extract.fields for step in steps) else None
        self.required = root.required_names()
        self.hides_fields = any(name[:1] == "_" for name in root.row_names())
        self.transforms: list[Condition | Chain | list[str]] = []
        for index, transform in enumerate(rules.transform):
            with problems.at("transform", index):
                self.transforms.append(
                    self._compile(transform, rules.params | ({"since": None} if rules.incremental else {}))
                )
        with problems.at("key"):
            self._check_names(rules.key)
        with problems.at("incremental", "field"):
            self._check_names([rules.incremental.field] if rules.incremental else [])
            if rules.incremental and rules.incremental.field[:1] == "_":
                raise SettingError("This field must be output. Remove the _ from its name.")
        mapped = any(isinstance(one, Chain) and "download" in one.names for one in self.transforms)
        self.downloads = mapped or any(step.downloads() for step in steps)
        self.key = key_fields(rules)

    def _compile(self, rules: Transform, params: Mapping[str, Any]) -> Condition | Chain | list[str]:
        if {name for name in set.union(*TRANSFORM_KEYS.values()) if getattr(rules, name)} != TRANSFORM_KEYS[rules.type]:
            wanted = " and ".join(f"`{name}`" for name in sorted(TRANSFORM_KEYS[rules.type]))
            raise SettingError(f"A {rules.type} takes {wanted}, and nothing else.")
        if rules.condition:
            return Condition(rules.condition, None if self.known is None else [*self.known, *params])
        if rules.field and rules.func:
            self._check_names([rules.field])
            return Chain(split_at_pipes(rules.func), rules.field)
        self._check_names(rules.keys)
        return rules.keys

    def _check_names(self, names: list[str]) -> None:
        for name in names:
            if self.known is not None and name not in self.known:
                raise SettingError(f"There is no field {name!r}. {suggest_name(name, self.known)}")

    def finish(self, row: Row, document: Document, params: Mapping[str, Any], result: Result) -> None:
        values, lost = row["values"], row.get("lost", ())
        record = Record(None, row["position"], row["url"], lost_fields=tuple(lost))
        for name in self.required:
            if is_blank(values.get(name)) and name not in lost:
                record.rejected = f"The required field {name!r} is empty."
                break
        kept = record.rejected or not self.transforms or self._transform(record, row, document, params, result)
        if kept:
            record.data = shown(values) if self.hides_fields else values
            record.key = identity(values, self.key) if self.key else digest(row["page"]) if "page" in row else None
        else:
            result.filtered += 1
        if kept or record.dedupe_marks:
            result.records.append(record)

    def _transform(
        self, record: Record, row: Row, document: Document, params: Mapping[str, Any], result: Result
    ) -> bool:
        """A field whose page failed is unknown, not null, so no dedupe or filter can rule the record out by it."""
        values = row["values"]
        for index, step in enumerate(self.transforms):
            if isinstance(step, Chain):
                values[step.field] = step.apply(
                    values.get(step.field), _origin(row, step.field, document), result.field_errors
                )
            elif isinstance(step, list):
                if set(step).isdisjoint(record.lost_fields):
                    record.dedupe_marks += (digest(index, identity(values, step).hex()),)
            elif step.names.isdisjoint(record.lost_fields):
                try:
                    if not step.holds({**params, **values}):
                        return False
                except ConversionError as error:
                    record.rejected = str(error)
                    break
        return True


def dataset_key(record: Record) -> bytes:
    """Of the first record with this key, or with this content if it has none."""
    return record.key or keyless(record.data) + bytes(4)


def page_identity(url: str, body: str | None = None, repeat: int = 0) -> str:
    """Its digest is the key of a record that is a whole page, unless the rules name one."""
    return f"{url} {body or ''} {repeat or ''}"


def keyless(data: dict[str, Any] | None) -> bytes:
    return content_digest(data).ljust(KEYLESS_BYTES)


def filtered_fields(rules: Rules) -> set[str]:
    return {name for one in rules.transform if one.condition for name in Condition(one.condition, None).names}


def key_fields(rules: Rules) -> list[str]:
    return rules.key or next((one.keys for one in rules.transform if one.type == "dedupe"), [])


def _origin(row: Row, name: str, last: Document) -> Document:
    """Stands for the page that a field came from, whose address and language its conversion needs."""
    if (origin := row.get("origins", {}).get(name)) is None:
        return last
    return Document(replace(last.response, url=origin[0]), replace(last.reading, locale=origin[1]))


def identity(values: dict[str, Any], names: list[str]) -> bytes:
    parts = list(map(values.get, names))
    if parts and _PLAIN.issuperset(map(type, parts)):
        return digest(*parts)
    return content_digest(shown(values)) if all(part is None for part in parts) else content_digest(*parts)
