"""CSS selectors on lexbor's tree."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from webcrawl.rules.documents.base import Document
from webcrawl.rules.paths.base import Path
from webcrawl.rules.paths.readers import Reader

SCOPE = ":scope"
_LOOKS_INSIDE = re.compile(r":(has|empty|blank|lexbor-contains)", re.IGNORECASE)
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\\[0-9a-fA-F]{1,6} ?|\\.|[][(),\s>+~]""")
_LOOSE_STEP = re.compile(r"(?:[\s~]|:has\()([^\s~>+,():]+)")
_MAX_ALIKE_STEPS = 3
RECORD = "data-webcrawl-record"


def lexbor_accepts(selector: str) -> bool:
    try:
        # lexbor closes an open bracket at the end by itself, which it cannot do once the selector is confined.
        forms = [selector, _confined(selector) or selector]
        return selector == SCOPE or all(LexborHTMLParser("").css(form) is not None for form in forms)
    except SelectolaxError:
        return False


def backtracks(selector: str) -> bool:
    """For `div div div div div a`, lexbor tries every way to spread the steps over an element's ancestors."""
    for part in re.sub(r"\s*([>+])\s*", r"\1", selector).split(","):
        steps = _LOOSE_STEP.findall(part)
        if len(steps) - len(set(steps)) > _MAX_ALIKE_STEPS:
            return True
    return False


def _top_level(selector: str, symbols: str) -> Iterator[int]:
    depth = 0
    for token in _TOKEN.finditer(selector):
        depth += (token[0] in "([") - (token[0] in ")]")
        if not depth and token[0] in symbols:
            yield token.start()


def _confined(selector: str) -> str | None:
    """lexbor, like a browser, lets the `ul` of `ul a` be outside the record. None if nothing could be."""
    cuts = [-1, *_top_level(selector, ","), len(selector)]
    parts, is_changed = [], False
    for start, end in pairwise(cuts):
        part = selector[start + 1 : end].strip()
        if at := next(_top_level(part, " \t\n>+~"), 0):
            part, is_changed = f"[{RECORD}] {part}, {part[:at]}[{RECORD}]{part[at:]}", True
        parts.append(part)
    return ", ".join(parts) if is_changed else None


def select_within(node: LexborNode, selector: str) -> list[LexborNode]:
    """The selector names the node by the attribute RECORD, as lexbor has no :scope."""
    node.attrs[RECORD] = ""
    found = node.css(selector)
    del node.attrs[RECORD]
    return found


class LexborPath(Path):
    """Matches descendants, or the node itself if none match."""

    gives = "html"

    def __init__(self, selector: str, read: Reader, *, in_record: bool = False) -> None:
        self.selector = selector
        self.confined = _confined(selector) if in_record else None
        self.read = read
        self.reach = None if _LOOKS_INSIDE.search(selector) else [selector]

    def nodes(self, document: Document, node: LexborNode) -> list[Any]:
        if self.selector == SCOPE:
            return [node]
        found = select_within(node, self.confined) if self.confined else node.css(self.selector)
        if len(found) < 2:
            return found
        if self.confined or "," in self.selector:  # lexbor lists an element once for each part that it matches.
            found = list({match.mem_id: match for match in found}.values())
        return found[1:] if len(found) > 1 and found[0].mem_id == node.mem_id else found

    def all(self, document: Document, node: LexborNode) -> list[Any]:
        return [value for value in map(self.read, self.nodes(document, node)) if value is not None]

    def first(self, document: Document, node: LexborNode) -> Any:
        if not self.confined:
            match = node if self.selector == SCOPE else node.css_first(self.selector)
            if match is None:
                return None
            if match.mem_id != node.mem_id and (value := self.read(match)) is not None:
                return value
        for match in self.nodes(document, node):
            if (value := self.read(match)) is not None:
                return value
        return None
