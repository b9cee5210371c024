"""What every kind of path can do, and what it must know about its place in the rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from webcrawl.rules.documents.base import Document, Kind
from webcrawl.rules.values import is_blank

NodeKind = Kind | Literal["row", "entry"]
Want = Literal["text", "number", "link", "image", "markup"]
Reach = list[str] | None
"""CSS selectors whose matches hold all that something reads. None if it may read anything."""


def joint_reach(parts: Iterable[Reach]) -> Reach:
    reaches = list(parts)
    return None if None in reaches else [selector for reach in reaches for selector in reach or ()]


@dataclass(frozen=True)
class Scope:
    page: Kind
    node: NodeKind
    """What the path starts from: a table row, or JSON-LD inside HTML, differs from its page."""
    in_record: bool = False

    @classmethod
    def whole(cls, page: Kind) -> "Scope":
        return cls(page, page)


class Path:
    gives: NodeKind
    reach: Reach = None

    def nodes(self, document: Document, node: Any) -> list[Any]:
        """The matches, as starting points for further paths."""
        raise NotImplementedError

    def all(self, document: Document, node: Any) -> list[Any]:
        raise NotImplementedError

    def first(self, document: Document, node: Any) -> Any:
        values = self.all(document, node)
        return values[0] if values else None

    def firsts(self, document: Document, nodes: list[Any]) -> list[Any]:
        return [self.first(document, node) for node in nodes]


class FirstOf(Path):
    """The first of several paths that finds something."""

    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths
        self.reach = joint_reach(path.reach for path in paths)

    def all(self, document: Document, node: Any) -> list[Any]:
        return next(filter(None, (path.all(document, node) for path in self.paths)), [])

    def first(self, document: Document, node: Any) -> Any:
        blank = None
        for path in self.paths:
            value = path.first(document, node)
            if not is_blank(value):
                return value
            blank = value if blank is None else blank
        return blank
