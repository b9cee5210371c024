"""Runs of page numbers: which one is this page, and which link comes after it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.suggest.page_urls import counting_parameter, target_of

CURRENT_NAME = re.compile(r"(?<![a-z])(?:active|cur|curr|on|now|this|here|sel|act)(?![a-z])|current|selected", re.I)
_NUMBER = re.compile(r"[\W_]*(?:(?:page|seite|página|pagina|第) ?)?(\d{1,5})(?: ?[页頁]|\W*current\W*)?[\W_]*", re.I)
_WORD = re.compile(r"\w")
_READ_ALOUD = re.compile(r"\W*(?:(?:you're (?:currently reading|on)|current|go to) ?)?(?:page)?\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Successor:
    link: LexborNode
    current: LexborNode
    """The text node that holds this page's number."""
    wrappers: list[LexborNode]
    """The elements around that number alone, nearest first."""
    mark: tuple[LexborNode, str] | None
    """The wrapper that shows it to be the current one, and the selector for that."""


def page_number(text: str) -> int | None:
    match = _NUMBER.fullmatch(text.strip()) if len(text) < 200 else None
    return int(match[1]) if match else None


def ancestors(node: LexborNode, limit: int) -> list[LexborNode]:
    """Nearest first, and below `body`, whose classes describe the whole page."""
    found: list[LexborNode] = []
    while len(found) < limit and (parent := node.parent) is not None and parent.tag not in ("body", "html"):
        found.append(node := parent)
    return found


def as_successor(document: HtmlDocument, link: LexborNode) -> Successor | None:
    """Whether the link is numbered one higher than the current page's number just before it."""
    number = page_number(visible_text(link))
    current = _text_before(link) if number else None
    if not number or current is None or page_number(current.text_content or "") != number - 1:
        return None
    around_link = {node.mem_id for node in ancestors(link, 8)}
    own = [node for node in ancestors(current, 4) if node.mem_id not in around_link]
    linked = any(node.tag == "a" and target_of(document, node) for node in own)
    mark = next(((node, selector) for node in reversed(own) if (selector := _current_mark(node))), None)
    if linked and not mark and (url := target_of(document, link)) and counting_parameter(document.response.url, url):
        return Successor(link, current, own, _odd_class(own, link))
    return Successor(link, current, own, mark) if mark or not linked else None


def _odd_class(wrappers: list[LexborNode], link: LexborNode) -> tuple[LexborNode, str] | None:
    """Once the address has told which number is current, any class that its neighbour lacks marks it."""
    usual = {name for node in [link, *ancestors(link, 3)] for name in _classes(node)} | {"first"}
    odd = ((node, name) for node in wrappers for name in _classes(node) if name not in usual)
    return next(((node, f".{name}") for node, name in odd if not re.search(r"\d", name)), None)


def _classes(element: LexborNode) -> list[str]:
    return [name for name in element.attrs.sget("class").split() if re.fullmatch(r"[A-Za-z_][\w-]*", name)]


def _current_mark(element: LexborNode) -> str | None:
    """The selector for what marks this element as the current page."""
    if element.attrs.sget("aria-current") not in ("", "false"):
        return "[aria-current]" if element.attrs.get("aria-current") != "page" else '[aria-current="page"]'
    return next((f".{name}" for name in _classes(element) if CURRENT_NAME.search(name)), None)


def _text_before(link: LexborNode) -> LexborNode | None:
    for node in islice(_backwards(link), 40):
        text = node.text_content if node.tag == "-text" else None
        if text and _WORD.search(text) and not _READ_ALOUD.fullmatch(text[:200]):
            return node
    return None


def _backwards(start: LexborNode) -> Iterator[LexborNode]:
    node: LexborNode | None = start
    while node is not None:
        if (before := node.prev) is None:
            node = node.parent
        else:
            node = before
            while (last := node.last_child) is not None:
                node = last
        if node is not None:
            yield node
