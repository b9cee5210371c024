"""`jsonld:` paths: the structured data that a page embeds for search engines."""

from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.json import parse_json
from webcrawl.rules.paths.base import Path
from webcrawl.rules.paths.json import JsonPath
from webcrawl.rules.values import as_text

# These describe the site, so their `name` and `url` must not hide those of the page's subject.
_ABOUT_THE_SITE = frozenset({
    "BreadcrumbList", "WebSite", "WebPage", "Organization", "SiteNavigationElement", "ImageObject", "Person",
})  # fmt: skip


class JsonLdPath(Path):
    gives = "json"

    def __init__(self, text: str) -> None:
        self.inner = JsonPath(text.strip(), lax=True)

    def _subject(self, document: Document, node: LexborNode) -> Any:
        """The first thing in which the path finds a value: one entity, a whole block, or the list of entities."""
        entities, blocks = document.remember(("jsonld", node.mem_id), lambda: _read(node))
        filters_entities = self.inner.text.startswith(("$[?", "$[*"))
        candidates = [entities, *entities] if filters_entities else [*entities, *blocks]
        return next((candidate for candidate in candidates if self.inner.nodes(document, candidate)), None)

    def nodes(self, document: Document, node: LexborNode) -> list[Any]:
        return self.inner.nodes(document, self._subject(document, node))

    def all(self, document: Document, node: LexborNode) -> list[Any]:
        return self.inner.all(document, self._subject(document, node))


def _read(node: LexborNode) -> tuple[list[Any], list[Any]]:
    blocks = []
    for script in node.css('script[type*="ld+json" i]'):
        text = script.text().strip().removeprefix("//<![CDATA[").removesuffix("//]]>").removeprefix("<!--")
        with suppress(ValueError):  # One broken block does not spoil the others.
            blocks.append(parse_json(text.removesuffix("-->")))
    tops = [top for block in blocks for top in _objects(block)]
    entities = [entity for top in tops for entity in _objects(top.get("@graph", top))]
    return sorted(entities, key=lambda entity: as_text(entity.get("@type")) in _ABOUT_THE_SITE), blocks


def _objects(value: Any) -> list[dict[str, Any]]:
    return [element for element in (value if isinstance(value, list) else [value]) if isinstance(element, dict)]
