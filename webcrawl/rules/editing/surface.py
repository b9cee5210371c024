"""A page as something to point at. Its parts have numbers, which the frame and the server both know."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.editing.field_text import FieldText
from webcrawl.rules.paths.base import Path

MAX_PARTS = 20_000
"""A browser stays quick with this many. The rules still read the whole page."""

Ids = Sequence[int]


class Surface:
    document: Document
    size: int
    is_cut: bool

    def render(self, asset_url: Callable[[str], str]) -> str:
        """HTML with no script, in which each part has its number in `data-wc`."""
        raise NotImplementedError

    def id_of(self, node: Any) -> int | None:
        """None for a record that is not drawn: one past the cut, or one from JSON inside a script."""
        raise NotImplementedError

    def matches(self, path: Path, node: Any) -> list[int]:
        found = map(self.id_of, path.nodes(self.document, node))
        return [part for part in found if part is not None]

    def parent(self, part: int) -> int | None:
        raise NotImplementedError

    def child(self, part: int) -> int | None:
        return part + 1 if part + 1 < self.size and self.parent(part + 1) == part else None

    def lineage(self, part: int | None) -> Iterator[int]:
        while part is not None:
            yield part
            part = self.parent(part)

    def meant(self, part: int) -> int:
        return part

    def find(self, text: str) -> list[int]:
        raise NotImplementedError

    def attributes(self, part: int) -> list[str]:
        return []

    def has_link(self, part: int) -> bool:
        return False

    def enclosing_record(self, part: int) -> int | None:
        raise NotImplementedError

    def record_path(self, include: Ids, exclude: Ids) -> str | None:
        raise NotImplementedError

    def field_path(self, records: Ids, include: Ids, exclude: Ids, *, many: bool) -> str | None:
        """Relative to a record. With no records, to the page."""
        raise NotImplementedError

    def guess_field(self, parts: Ids, taken: Collection[str]) -> tuple[str, FieldText]:
        """A name, and how to read the parts. The selector is left empty."""
        raise NotImplementedError

    def pagination(self, part: int) -> dict[str, Any] | None:
        raise NotImplementedError


def free_name(name: str, taken: Collection[str]) -> str:
    return next(free for n in range(1, len(taken) + 2) if (free := name if n == 1 else f"{name}_{n}") not in taken)
