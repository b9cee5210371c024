"""Runs one field's rules, or the same rules with another path, as the engine would."""

from dataclasses import dataclass
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import visible_text
from webcrawl.rules.errors import ConversionError, SettingError
from webcrawl.rules.fields import Field, compile_fields
from webcrawl.rules.paths.base import Path, Scope
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.paths.readers import split_suffix
from webcrawl.rules.problems import Problems
from webcrawl.rules.processors.chain import split_at_pipes
from webcrawl.rules.repair.likeness import Keys, keys_of
from webcrawl.rules.repair.parts import Part
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.schema import FieldRules


@dataclass(frozen=True)
class Sighting:
    part: Part
    value: Any
    """After the field's processors."""
    keys: Keys


def bare_path(text: str) -> str:
    return split_at_pipes(text)[0]


def with_path(text: str, path: str) -> str:
    """The field's text with its processors as they were typed."""
    return text.replace(bare_path(text), path, 1)


class Reader:
    def __init__(self, rules: FieldRules, scope: Scope, path: str | None = None) -> None:
        texts = rules.path if path is None else [with_path(rules.path[0], path)]
        self.paths = [bare_path(text) for text in texts]
        self.cuts_label = path is not None and path != bare_path(path)
        own = {"value": rules.model_copy(update={"path": texts, "default": None})}
        self.field: Field | None = next(iter(compile_fields(own, scope, (), Problems())), None)
        try:
            self.finders: list[Path] = [compile_path(one, scope) for one in self.paths]
        except SettingError:
            self.field = None
        self.seen: dict[Spot, Sighting | None] = {}

    def read(self, spot: Spot) -> Sighting | None:
        if spot not in self.seen:
            self.seen[spot] = self._read(spot)
        return self.seen[spot]

    def _read(self, spot: Spot) -> Sighting | None:
        if self.field is None or (raw := self.field.find_or_none(spot.document, spot.node)) is None:
            return None
        value = self.field.chain.apply(raw, spot.document, [])
        if not (keys := keys_of(value)):
            return None
        first = next((one for one in raw if one), raw[0]) if isinstance(raw, list) and raw else raw
        part = self._part(spot, first)
        return Sighting((self.cuts_label and part.behind_label()) or part, value, keys)

    def _part(self, spot: Spot, raw: Any) -> Part:
        for path, finder in zip(self.paths, self.finders, strict=True):
            try:
                nodes = finder.nodes(spot.document, spot.node)
            except (ConversionError, SettingError):
                continue
            if nodes and isinstance(nodes[0], LexborNode) and nodes[0].tag not in ("meta", "title", "link"):
                is_markup = isinstance(raw, str) and raw.startswith("<")
                return Part(visible_text(nodes[0]) if is_markup else raw, nodes[0], split_suffix(path)[1])
            if nodes:
                stated = next((part.key for part in spot.sources if part.path == path), None)
                return Part(raw, path=path, key=stated or path.removeprefix("jsonld:").removesuffix("[*]").strip("$."))
        return Part(raw)

    def convert(self, part: Part, spot: Spot) -> Sighting | None:
        """What the field would be if it read this part."""
        if self.field is None or not self.field.chain.steps or self.reads_markup:
            return Sighting(part, part.raw, (part.folded,))
        chain = self.field.chain
        value = chain.apply([part.raw] if chain.takes_all else part.raw, spot.document, [])
        return Sighting(part, value, keys) if (keys := keys_of(value)) else None

    @property
    def processors(self) -> list[str]:
        return self.field.chain.names if self.field else []

    @property
    def reads_markup(self) -> bool:
        return not {"article", "markdown", "entities", "plain_text"}.isdisjoint(self.processors)

    @property
    def takes_all(self) -> bool:
        return self.field is not None and self.field.chain.takes_all
