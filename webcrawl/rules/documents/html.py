"""An HTML page as a browser would build it, and the text that a reader sees in it."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.documents.boilerplate import Boilerplate, parse_html
from webcrawl.rules.interface import Response
from webcrawl.rules.urls import absolute_url

if TYPE_CHECKING:
    from webcrawl.rules.documents.mirror import Mirror

_UNSEEN = frozenset({"script", "style", "template", "noscript", "iframe", "title", "desc"})
BLOCKS = frozenset({
    "address", "article", "aside", "blockquote", "body", "br", "button", "caption", "center", "dd", "details",
    "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4",
    "h5", "h6", "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "pre",
    "section", "summary", "table", "td", "th", "tr", "ul",
})  # fmt: skip
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


class HtmlDocument(Document):
    kind = "html"
    root: LexborNode

    def __init__(self, response: Response, reading: Reading, boilerplate: Boilerplate | None = None) -> None:
        super().__init__(response, reading)
        self.encoding = self.detect_encoding()
        # lexbor reads UTF-8 itself; decoding first would add a third to the cost of parsing.
        source = response.body.removeprefix(b"\xef\xbb\xbf") if self.encoding == "utf-8" else self.decode().encode()
        self.root = boilerplate.parse(source) if boilerplate else parse_html(source)

    @cached_property
    def base(self) -> str:
        tag = self.root.css_first("base[href]")
        return (tag and absolute_url(self.response.url, tag.attrs.sget("href"))) or self.response.url

    @property
    def link_encoding(self) -> str:
        return self.encoding

    @cached_property
    def locale(self) -> str | None:
        return self.reading.locale or self.root.attrs.get("lang") or self.root.attrs.get("xml:lang")

    @cached_property
    def mirror(self) -> "Mirror":
        from webcrawl.rules.documents.mirror import Mirror

        return Mirror(self.root)


def collapse(text: str) -> str:
    # Printable text holds no white space but the plain space, and looking is cheaper than splitting.
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.split())


def visible_text(element: LexborNode) -> str:
    child = element.first_child
    if child is None:
        return ""
    if child.next is None and (text := child.text_content) is not None:
        # White space inside a script's strings is data.
        return text.strip() if element.tag == "script" else collapse(text)
    parts = []
    pending: list[LexborNode | str | None] = [child]
    while pending:
        node = pending.pop()
        if node is None:
            continue
        if isinstance(node, str):
            parts.append(node)
            continue
        pending.append(node.next)
        if (tag := node.tag) == "-text":
            parts.append(node.text_content or "")
        elif tag not in _UNSEEN and node.is_element_node and not _is_hidden(node):
            pending += (" ", node.first_child, " ") if tag in BLOCKS else (node.first_child,)
    return collapse("".join(parts))


def own_text(element: LexborNode) -> str:
    parts = (child.text_content or " " for child in element.iter(include_text=True) if not child.is_comment_node)
    return collapse("".join(parts))


def _is_hidden(element: LexborNode) -> bool:
    attributes = element.attrs
    return "hidden" in attributes or ("style" in attributes and bool(_HIDING_STYLE.search(attributes.sget("style"))))
