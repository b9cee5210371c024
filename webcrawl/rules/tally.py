"""How often each field was filled, and how often its conversion failed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class FieldTally:
    filled: dict[str, int] = field(default_factory=dict)
    """In column order: the rules' fields, then any that a table's header adds."""
    errors: dict[str, int] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.filled | self.errors)

    def add(self, data: Mapping[str, Any], count: int = 1) -> None:
        filled = self.filled
        for name, value in data.items():
            if value or isinstance(value, int | float):
                filled[name] = filled.get(name, 0) + count
            elif name not in filled:
                filled[name] = 0

    def add_errors(self, errors: Iterable[tuple[str, str]]) -> None:
        for name, message in errors:
            self.errors[name] = self.errors.get(name, 0) + 1
            self.examples.setdefault(name, message)

    def report(self, name: str, records: int) -> dict[str, object]:
        fill = min(1.0, self.filled[name] / records) if records > 0 and name in self.filled else None
        return {"fill": fill, "errors": self.errors.get(name, 0), "error": self.examples.get(name)}
