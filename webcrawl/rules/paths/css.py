"""CSS selectors on lexbor's tree."""

import re
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from webcrawl.rules.documents.base import Document
from webcrawl.rules.paths.base import Path
from webcrawl.rules.paths.readers import Reader

SCOPE = ":scope"
_LOOKS_INSIDE = re.compile(r":(has|empty|blank|lexbor-contains)", re.IGNORECASE)


def lexbor_accepts(selector: str) -> bool:
    try:
        return selector == SCOPE or LexborHTMLParser("").css(selector) is not None
    except SelectolaxError:
        return False


class LexborPath(Path):
    """Matches descendants, or the node itself if none match."""

    gives = "html"

    def __init__(self, selector: str, read: Reader) -> None:
        self.selector = selector
        self.read = read
        self.reach = None if _LOOKS_INSIDE.search(selector) else [selector]

    def nodes(self, document: Document, node: LexborNode) -> list[Any]:
        if self.selector == SCOPE:
            return [node]
        found = node.css(self.selector)
        if "," in self.selector:  # lexbor lists an element once for each part that it matches.
            found = list({match.mem_id: match for match in found}.values())
        return found[1:] if len(found) > 1 and found[0].mem_id == node.mem_id else found

    def all(self, document: Document, node: LexborNode) -> list[Any]:
        return [value for value in map(self.read, self.nodes(document, node)) if value is not None]

    def first(self, document: Document, node: LexborNode) -> Any:
        match = node if self.selector == SCOPE else node.css_first(self.selector)
        if match is None:
            return None
        if match.mem_id != node.mem_id and (value := self.read(match)) is not None:
            return value
        return super().first(document, node)
