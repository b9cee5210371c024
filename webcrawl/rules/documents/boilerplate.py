"""Spares the parser the menus and footers that a site repeats on every page, when the rules cannot see into them.

A block is swapped for an empty twin only if all of this holds, so the records are those of a whole parse:

- Its bytes are what the parser would write for it. So it closes all that it opens, and touches nothing outside.
- No selector of the rules matches in it or around it. Those selectors look only at an element and its
  ancestors, so that stays true wherever the block has the same ancestors.
- On this page, the twin turns up under those very ancestors. If not, the page is parsed again, whole.
"""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from webcrawl.rules.documents.bounds import UNCHECKED_BYTES, check_depth, check_elements

LEARN_AT_PAGE = 16
MIN_BYTES = 1000
MAX_BLOCKS = 8
MAX_DEPTH = 8

_OPTIONS = int(LexborDocumentOptions.WO_EVENTS)
_PLAIN = frozenset({"div", "header", "footer", "nav", "aside", "main", "section", "ul", "ol"})
# How these are parsed depends on more than their ancestors, or they act on the whole page.
_NOT_PLAIN = re.compile(rb"<(table|form|template|base)")
_LOOKS_AROUND = re.compile(r"[:+~]")
_MARK = f"data-{secrets.token_hex(4)}"


def parse_html(source: bytes) -> LexborNode:
    """Raises PageError."""
    if len(source) > UNCHECKED_BYTES:
        check_elements(source)
        check_depth(source, _parse)
    return _parse(source)


def _parse(source: bytes) -> LexborNode:
    try:
        root = LexborHTMLParser(source, options=_OPTIONS).root
    except SelectolaxError:  # Any text is HTML.
        raise MemoryError from None
    assert root is not None, "the parser makes an html element even for an empty body"
    return root


@dataclass(frozen=True)
class _Block:
    source: bytes
    twin: bytes
    ancestors: list[object]


class Boilerplate:
    """For the pages of one step."""

    def __init__(self, selectors: list[str] | None) -> None:
        """`selectors` match all that the rules read. None if that cannot be told."""
        self.selectors = None if selectors is None or any(map(_LOOKS_AROUND.search, selectors)) else selectors
        self.blocks: list[_Block] = []
        self.doctype = self.previous = b""
        self.pages = 0
        self.learn_at = LEARN_AT_PAGE

    def parse(self, source: bytes) -> LexborNode:
        if self.blocks:
            if (root := self._parse_without_blocks(source)) is not None:
                return root
            self.blocks = []
        root = parse_html(source)
        if self.selectors is not None:
            self.pages += 1
            if self.pages == self.learn_at - 1:
                self.previous = source
            elif self.pages == self.learn_at:
                self._learn(root, source, self.selectors)
                self.learn_at *= 4  # A site that has nothing to spare is looked at ever more rarely.
        return root

    def _parse_without_blocks(self, source: bytes) -> LexborNode | None:
        if not source.startswith(self.doctype):  # It decides whether class names match in any case.
            return None
        parts, swapped, at = [], [], 0
        for block in self.blocks:
            if (start := _find(source, block.source, at)) >= 0:
                parts += [source[at:start], block.twin]
                swapped.append(block.ancestors)
                at = start + len(block.source)
        root = parse_html(b"".join([*parts, source[at:]]))
        # A link or a bold that was left open would be carried into the twin, around its text.
        found = [_ancestors(twin) for twin in root.css(f"[{_MARK}]") if twin.text(deep=False) == "."]
        return root if found == swapped else None

    def _learn(self, root: LexborNode, source: bytes, selectors: list[str]) -> None:
        matches = [match for selector in selectors for match in root.css(selector)]
        read, around = {match.mem_id for match in matches}, set[int]()
        for match in matches:
            while (parent := match.parent) is not None and parent.mem_id not in around:
                around.add((match := parent).mem_id)

        def blocks_in(node: LexborNode, depth: int) -> Iterator[_Block]:
            for child in node.iter():
                if child.mem_id in read or child.tag not in (_PLAIN if depth else ("body",)):
                    continue
                markup = (child.html or "").encode()
                if len(markup) < MIN_BYTES:
                    continue
                is_apart = depth and child.mem_id not in around and not _NOT_PLAIN.search(markup)
                if is_apart and markup in self.previous and markup in source:
                    yield _Block(markup, _twin(child, markup), _ancestors(child))
                elif depth < MAX_DEPTH:
                    yield from blocks_in(child, depth + 1)

        found = [] if root.mem_id in read else list(blocks_in(root, 0))
        largest = sorted(found, key=lambda block: -len(block.source))[:MAX_BLOCKS]
        self.blocks = [block for block in found if block in largest]
        self.doctype, self.previous = source[: source.find(b">") + 1], b""


def _find(source: bytes, block: bytes, at: int) -> int:
    """`find` would first study the whole of a long block, which costs more than the search."""
    start = source.find(block[:80], at)
    return start if start < 0 or source.startswith(block, start) else source.find(block, start)


def _twin(block: LexborNode, markup: bytes) -> bytes:
    closing = f"</{block.tag}>".encode()
    opening = markup.removesuffix(b">" + (block.inner_html or "").encode() + closing)
    return opening + f" {_MARK}>.".encode() + closing


def _ancestors(node: LexborNode) -> list[object]:
    found: list[object] = []
    while (parent := node.parent) is not None and parent.is_element_node:
        found += (parent.tag, parent.attributes)
        node = parent
    return found
