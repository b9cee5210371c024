"""A field as the picker sees it: where it is, what is read there, and what that is turned into."""

from dataclasses import dataclass, replace
from typing import Any, Self

from webcrawl.rules.paths.readers import split_suffix
from webcrawl.rules.processors.chain import split_at_pipes
from webcrawl.rules.processors.registry import ALIASES
from webcrawl.rules.schema import FieldRules

TYPES = {
    "": "Text",
    "float": "Number",
    "int": "Whole number",
    "date": "Date",
    "bool": "Yes or no",
    "currency": "Currency",
}
_ADDRESSES = {"abs_url": "link", "image": "image"}


def _name(call: str) -> str:
    name = call.partition("(")[0].strip()
    return ALIASES.get(name, name)


@dataclass(frozen=True)
class FieldText:
    selector: str
    suffix: str = ""
    calls: tuple[str, ...] = ()

    @classmethod
    def of(cls, rules: FieldRules) -> Self | None:
        """None for a fixed value, a nested list or several paths, which only the form and YAML can express."""
        if len(rules.path) != 1:
            return None
        path, *calls = split_at_pipes(rules.path[0])
        more = [call for text in [*rules.processors, rules.type or ""] if text for call in split_at_pipes(text)]
        return cls(*split_suffix(path), (*calls, *more))

    def __str__(self) -> str:
        return " | ".join([self.selector + (f"::{self.suffix}" if self.suffix else ""), *self.calls])

    @property
    def type(self) -> str:
        return next((name for name in map(_name, reversed(self.calls)) if name in TYPES), "")

    @property
    def is_list(self) -> bool:
        return "list" in map(_name, self.calls)

    @property
    def reads(self) -> str:
        address = next((_ADDRESSES[name] for name in map(_name, self.calls) if name in _ADDRESSES), None)
        return address or self.suffix or "text"

    def with_type(self, name: str) -> Self:
        return self._swap(TYPES, name)

    def with_list(self, wanted: bool) -> Self:
        return self._swap(["list"], "list" if wanted else "")

    def with_reading(self, reads: str) -> Self:
        """`reads` is text, link, image, or an ending such as html or attr(title)."""
        address = next((name for name, kind in _ADDRESSES.items() if kind == reads), "")
        plain = self._swap([*_ADDRESSES, *(TYPES if address else [])], address)
        return replace(plain, suffix="" if address or reads == "text" else reads)

    def _swap(self, old: Any, new: str) -> Self:
        return replace(self, calls=(*(call for call in self.calls if _name(call) not in old), *filter(None, [new])))
