"""Adding, changing, renaming and removing the fields of one step."""

import re
from collections.abc import Callable
from typing import Any

from webcrawl.rules.editing.draft import Draft, EditError
from webcrawl.rules.editing.field_text import FieldText
from webcrawl.rules.errors import Location
from webcrawl.rules.steps import Step

STAND_IN = {"page": "page:url"}
"""Rules need a field. This one is there while a step has no other."""


class FieldEdits:
    def __init__(self, draft: Draft, steps: list[Step], step: Step) -> None:
        self.draft = draft
        self.steps = steps
        self.step = step
        self.at: Location = (*step.extract_at, "fields")

    @property
    def is_blank(self) -> bool:
        return dict(self.draft.get(self.at) or {}) == STAND_IN

    def add(self, name: str, text: FieldText) -> None:
        was_blank = self.is_blank
        self.draft.set((*self.at, name), str(text))
        if was_blank:
            self.draft.remove((*self.at, *STAND_IN))

    def change(self, name: str, text: FieldText | str, *, required: bool | None = None) -> None:
        at, present = (*self.at, name), self.draft.get((*self.at, name))
        rest = dict(present) if isinstance(present, dict) else {}
        rest = {key: value for key, value in rest.items() if key not in ("path", "type", "processors")}
        if required is not None:
            rest = {key: value for key, value in rest.items() if key != "required"} | (
                {"required": True} if required else {}
            )
        if rest or (isinstance(present, dict) and required is None):
            self.draft.update(at, {"path": str(text), **rest})
        else:
            self.draft.set(at, str(text))

    def move(self, name: str, position: int) -> None:
        names = [other for other in self.step.extract.fields if other != name]
        names.insert(max(0, position), name)
        self.draft.reorder(self.at, {one: one for one in names})

    def rename(self, old: str, new: str) -> None:
        """Also wherever the rules name the field."""
        if not new or new in self.steps[0].row_names() or new in self.step.extract.fields:
            raise EditError(f"There is already a field named {new!r}." if new else "A field needs a name.")
        self.draft.rename((*self.at, old), new)
        if isinstance(fill := self.draft.get(("checks", "fill")), dict) and old in fill:
            self.draft.rename(("checks", "fill", old), new)
        named = [("key",), ("incremental", "field"), *self._in_each("transform", "field", "keys")]
        for at in [*named, *self._in_each("output", "upsert_keys"), *self._in_follows("field")]:
            self._reword(at, lambda name: new if name == old else name)
        for at in self._in_follows("url", "params", "headers", "json", "form", "body"):
            self._reword(at, lambda text: text.replace(f"{{{old}}}", f"{{{new}}}"))
        outside_quotes = re.compile(rf"""("[^"]*"|'[^']*')|\b{re.escape(old)}\b""")
        for at in self._in_each("transform", "condition"):
            self._reword(at, lambda condition: outside_quotes.sub(lambda found: found[1] or new, condition))

    def remove(self, *names: str) -> None:
        """With the links that were followed from them, and their place in `key`."""
        for child in reversed(self.step.children):
            if child.follow and child.follow.field in names:
                self.draft.remove(child.at)
                names += tuple(child.added_names())
        for name in names:
            self.draft.remove((*self.at, name))
        self.forget_key(names)
        if not self.draft.get(self.at) and not self.step.extract.table:
            self.draft.set(self.at, dict(STAND_IN))

    def forget_key(self, names: tuple[str, ...] | list[str]) -> None:
        key = self.draft.get(("key",))
        if set(key if isinstance(key, list) else [key]) & set(names):
            self.draft.remove(("key",))

    def _in_each(self, section: str, *keys: str) -> list[Location]:
        count = len(listed) if isinstance(listed := self.draft.get((section,)), list) else 1
        return [(section, index, key) for index in range(count) for key in keys]

    def _in_follows(self, *keys: str) -> list[Location]:
        return [(*step.at, key) for step in self.steps[1:] for key in keys]

    def _reword(self, at: Location, change: Callable[[str], str]) -> None:
        """A mapping key by key, so that its comments stay."""
        if isinstance(value := self.draft.get(at), dict):
            for key in [key for key in value if isinstance(key, str)]:
                self._reword((*at, key), change)
        elif (changed := _reworded(value, change)) != value:
            self.draft.set(at, changed)


def _reworded(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _reworded(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_reworded(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
