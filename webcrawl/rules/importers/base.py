"""What an importer is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any, Protocol


class NotImportable(Exception):
    """The text cannot become rules. The message names the cause and the remedy."""


@dataclass(frozen=True)
class Imported:
    kind: str
    rules: dict[str, Any]
    left_out: list[str]
    """One sentence for each thing that was not carried over, or that will behave differently."""


@dataclass(frozen=True)
class Pasted:
    text: str
    data: Any
    """The text as JSON, or None if it is not JSON."""
    url: str | None
    """The start URL, for a text that names none."""


class Importer(Protocol):
    def recognises(self, pasted: Pasted) -> bool: ...

    def convert(self, pasted: Pasted, notes: list[str]) -> dict[str, Any]:
        """The rules. Adds to `notes` what it leaves out, and raises NotImportable if nothing is left."""


def text_at(data: dict[str, Any], key: str) -> str:
    """Exports write a setting that is not used as null, as empty text, or not at all."""
    value = data.get(key)
    return value if isinstance(value, str) else ""
