"""Pointing at the elements of a web page."""

from collections.abc import Callable, Collection
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.editing.field_text import FieldText
from webcrawl.rules.editing.snapshot import snapshot
from webcrawl.rules.editing.surface import MAX_PARTS, Ids, Surface
from webcrawl.rules.paths.table import Row
from webcrawl.rules.suggest import selectors
from webcrawl.rules.suggest.examples import find_example
from webcrawl.rules.suggest.naming import guess_field
from webcrawl.rules.suggest.next_links import next_link_selector
from webcrawl.rules.urls import request_url

_INLINE = frozenset({"span", "b", "i", "em", "strong", "font", "code"})


class HtmlSurface(Surface):
    document: HtmlDocument

    def __init__(self, document: HtmlDocument) -> None:
        self.document = document
        elements = document.root.css("*")
        self.elements, self.is_cut = elements[:MAX_PARTS], len(elements) > MAX_PARTS
        self.size = len(self.elements)
        self.ids = {element.mem_id: part for part, element in enumerate(self.elements)}

    def render(self, asset_url: Callable[[str], str]) -> str:
        return snapshot(self.document, asset_url)

    def id_of(self, node: Any) -> int | None:
        element = node.element if isinstance(node, Row) else node
        return self.ids.get(element.mem_id) if isinstance(element, LexborNode) else None

    def parent(self, part: int) -> int | None:
        return self.id_of(self.elements[part].parent)

    def meant(self, part: int) -> int:
        """A click on a `span` that is all of a link's text means the link."""
        around = self._nodes(list(islice(self.lineage(part), 4)))
        if self.elements[part].tag in _INLINE and not self.elements[part].attrs.get("itemprop"):
            for element in around:
                if element.tag == "a" and visible_text(element) == visible_text(around[0]):
                    return self.ids[element.mem_id]
        return part

    def find(self, text: str) -> list[int]:
        return [part for part in map(self.id_of, find_example(self.document, text)) if part is not None]

    def attributes(self, part: int) -> list[str]:
        return [name for name in self.elements[part].attributes if name.replace("-", "").replace("_", "").isalnum()]

    def has_link(self, part: int) -> bool:
        return self.elements[part].css_first("a[href]") is not None

    def enclosing_record(self, part: int) -> int | None:
        return self.id_of(selectors.enclosing_record(self.document, self.elements[part]))

    def record_path(self, include: Ids, exclude: Ids) -> str | None:
        return selectors.record_selector(self.document, self._nodes(include), self._nodes(exclude))

    def field_path(self, records: Ids, include: Ids, exclude: Ids, *, many: bool) -> str | None:
        roots = self._nodes(records) or [self.document.root]
        return selectors.field_selector(self.document, roots, self._nodes(include), self._nodes(exclude), many=many)

    def guess_field(self, parts: Ids, taken: Collection[str]) -> tuple[str, FieldText]:
        guess = guess_field(self.document, self._nodes(parts), taken)
        return guess.name, FieldText("", guess.ending.removeprefix("::"), tuple(filter(None, [guess.processors])))

    def pagination(self, part: int) -> dict[str, Any] | None:
        around = (element for element in self._nodes(list(self.lineage(part))) if element.tag == "a")
        inside = self.elements[part].css("a[href]")
        link = next(around, inside[0] if len(inside) == 1 else None)
        href = link.attrs.sget("href").strip() if link else ""
        if link is None or href[:1] in ("", "#") or not request_url(self.document.base, href):
            return None
        return {"type": "next_link", "selector": next_link_selector(self.document, link)}

    def _nodes(self, parts: Ids) -> list[LexborNode]:
        return [self.elements[part] for part in parts]
