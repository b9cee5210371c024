"""Finds the elements that show a value which the user typed or pasted."""

import re
import unicodedata
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.suggest.kin import ancestors, children

UNSEEN = frozenset({"head", "script", "style", "template", "noscript", "iframe"})
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_ELLIPSIS = re.compile(r"\[?\.{2,}\]?$")
_MARKS = str.maketrans("‘’“”–—", "''\"\"--", "\u200b\u200e\u200f\xad")
_MAX_FOUND = 200
_CUT_LENGTH = 10
"""A text that the page cuts short must still show this much of the example."""


def fold(text: str) -> str:
    """Without white space, which markup adds and drops where a reader cannot tell."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_MARKS)
    return "".join(text.casefold().split())


def is_hidden(tag: str | None, attributes: dict[str, str | None]) -> bool:
    style = attributes.get("style")
    return tag in UNSEEN or "hidden" in attributes or bool(style and _HIDING_STYLE.search(style))


def find_example(document: HtmlDocument, text: str) -> list[LexborNode]:
    """The deepest visible elements whose text is the example, or else contains it; best first."""
    wanted = _ELLIPSIS.sub("", fold(text))
    if not wanted:
        return []
    page, spans = _read(document.root)
    found = [(node, fold(visible_text(node))) for node in _holders(page, spans, wanted)]
    exact = [node for node, shown in found if _ELLIPSIS.sub("", shown) == wanted]
    if exact:
        return sorted(exact, key=_prominence)
    if found:
        return [node for node, _ in sorted(found, key=lambda pair: (len(pair[1]), _prominence(pair[0])))]
    cut = [node for node, start, end in spans if _is_cut_from(page[start : min(end, start + 500)], wanted)]
    return [node for node in cut[:_MAX_FOUND] if not any(visible_text(c) == visible_text(node) for c in children(node))]


def _read(root: LexborNode) -> tuple[str, list[tuple[LexborNode, int, int]]]:
    """The page's folded text, and each element's stretch of it, inner elements before outer ones."""
    parts: list[str] = []
    spans = []
    length = 0
    pending = [(root, 0, root.iter(include_text=True))]
    while pending:
        element, start, rest = pending[-1]
        for child in rest:
            if (tag := child.tag) == "-text":
                parts.append(fold(child.text_content or ""))
                length += len(parts[-1])
            elif child.is_element_node and not is_hidden(tag, child.attributes):
                pending.append((child, length, child.iter(include_text=True)))
                break
        else:
            pending.pop()
            if length > start:
                spans.append((element, start, length))
    return "".join(parts), spans


def _holders(page: str, spans: list[tuple[LexborNode, int, int]], wanted: str) -> list[LexborNode]:
    whole = [span for span in spans if span[2] - span[1] == len(wanted) and page.startswith(wanted, span[1])]
    holders: list[LexborNode] = []
    taken_from = -1
    for node, start, end in whole or spans:
        # An element that starts at or before the last holder, and comes after it, contains it.
        if start > taken_from and page.find(wanted, start, end) >= 0:
            holders.append(node)
            taken_from = start
            if len(holders) == _MAX_FOUND:
                break
    return holders


def _is_cut_from(shown: str, wanted: str) -> bool:
    if not shown.endswith(("..", ".]")):
        return False
    stem = _ELLIPSIS.sub("", shown)
    return len(stem) >= _CUT_LENGTH and wanted.startswith(stem)


def _prominence(element: LexborNode) -> tuple[bool, bool, bool]:
    tags = [node.tag or "" for node in (element, *islice(ancestors(element), 30))]
    aside = not {"nav", "aside", "footer", "select"}.isdisjoint(tags)
    return aside, {"h1", "h2", "h3", "h4"}.isdisjoint(tags[:3]), "a" not in tags[:3]
