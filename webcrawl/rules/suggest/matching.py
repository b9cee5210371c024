"""Tries a selector as the engine would run it."""

from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.errors import SettingError
from webcrawl.rules.paths.base import Path, Scope
from webcrawl.rules.paths.compiler import compile_path

Nodes = dict[int, LexborNode]


def by_id(nodes: Sequence[LexborNode]) -> Nodes:
    return {node.mem_id: node for node in nodes}


def _compiled(document: HtmlDocument, selector: str) -> Path | None:
    def make() -> Path | None:
        try:
            return compile_path(selector, Scope("html", "html", in_record=True))
        except SettingError:
            return None

    return document.remember(("suggested path", selector), make)


def select(document: HtmlDocument, selector: str, node: LexborNode | None = None) -> list[LexborNode]:
    """What the engine would match."""
    path = _compiled(document, selector)
    return path.nodes(document, document.root if node is None else node) if path else []
