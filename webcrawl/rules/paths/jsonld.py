"""`jsonld:` paths: the structured data that a page embeds for search engines."""

import html
import json
import re
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.json import parse_json
from webcrawl.rules.paths.base import Path
from webcrawl.rules.paths.json import JsonPath
from webcrawl.rules.values import as_text, clean

# These describe the site, so their `name` and `url` must not hide those of the page's subject.
_ABOUT_THE_SITE = frozenset({
    "BreadcrumbList", "WebSite", "WebPage", "Organization", "SiteNavigationElement", "ImageObject", "Person",
})  # fmt: skip

_ENTITY = re.compile(r"&(?:amp|quot|apos|lt|gt|nbsp|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


class JsonLdPath(Path):
    gives = "json"

    def __init__(self, text: str) -> None:
        self.inner = JsonPath(text.strip(), lax=True)

    def nodes(self, document: Document, node: LexborNode) -> list[Any]:
        """From every entity that has the path, leaving out those about the site unless only they do."""
        entities, blocks = document.remember(("jsonld", node.mem_id), lambda: _read(node))
        subjects = [entity for entity in entities if as_text(entity.get("@type")) not in _ABOUT_THE_SITE]
        filters_entities = self.inner.text.startswith(("$[?", "$[*"))
        for group in [[entities], entities] if filters_entities else [subjects, entities, blocks]:
            if found := [match for one in group for match in self.inner.nodes(document, one)]:
                return found
        return []

    def all(self, document: Document, node: LexborNode) -> list[Any]:
        return [clean(match) for match in self.nodes(document, node)]


def _read(node: LexborNode) -> tuple[list[Any], list[Any]]:
    blocks = []
    for script in node.css('script[type*="ld+json" i]'):
        text = script.text().strip().removeprefix("//<![CDATA[").removesuffix("//]]>").removeprefix("<!--")
        with suppress(ValueError):  # One broken block does not spoil the others.
            blocks.append(parse_json(_ENTITY.sub(_unescape, text.removesuffix("-->"))))
    tops = [top for block in blocks for top in _objects(block)]
    entities = [entity for top in tops for entity in _objects(top.get("@graph", top))]
    return sorted(entities, key=lambda entity: as_text(entity.get("@type")) in _ABOUT_THE_SITE), blocks


def _unescape(entity: re.Match[str]) -> str:
    """Sites escape these strings as HTML, though nothing in a script is unescaped."""
    return json.dumps(html.unescape(entity[0]))[1:-1]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [element for element in (value if isinstance(value, list) else [value]) if isinstance(element, dict)]
