"""Runs the usual XPaths as CSS, which spares the page a second tree that costs ten times its parse."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import collapse
from webcrawl.rules.paths.base import Path
from webcrawl.rules.paths.css import RECORD, select_within
from webcrawl.rules.paths.readers import Reader

_NAME = r"[a-z][a-z0-9_-]*"
_TEXT = r"""(?:"([^"\\\n\r\f]+)"|'([^'"\\\n\r\f]+)')"""
_STEP = re.compile(rf"(//?)({_NAME}(?![\w(:.-])|\*)(?:\[([1-9]\d{{0,2}})\])?")
_TESTS = {
    "=": re.compile(rf"\[@({_NAME}) ?= ?{_TEXT}\]"),
    "*=": re.compile(rf"\[contains\(@({_NAME}), ?{_TEXT}\)\]"),
    "^=": re.compile(rf"\[starts-with\(@({_NAME}), ?{_TEXT}\)\]"),
    "": re.compile(rf"\[@({_NAME})\]"),
}
_ENDING = re.compile(rf"|/@({_NAME})|/(text\(\))")


def simple_xpath(text: str, read: Reader, full: Callable[[], Path], *, in_record: bool) -> Path | None:
    """None unless each step is a name, with a position or with plain tests of attributes."""
    rest = text.removeprefix("xpath:").strip()
    rest = rest.removeprefix(".") if in_record else rest
    css, at = "", 0
    while step := _STEP.match(rest, at):
        css += f"{' > ' if step[1] == '/' else ' '}{step[2]}"
        css += f":nth-{'child' if step[2] == '*' else 'of-type'}({step[3]})" if step[3] else ""
        at = step.end()
        while found := next(((sign, test) for sign, form in _TESTS.items() if (test := form.match(rest, at))), None):
            sign, test = found
            css += f'[{test[1]}{sign}"{test[2] or test[3]}" s]' if sign else f"[{test[1]}]"
            at = test.end()
    ending = _ENDING.fullmatch(rest, at)
    if not css or not ending or (not in_record and css.startswith(" >")):
        return None
    return _SimplePath(f"[{RECORD}]{css}" if in_record else css.strip(), in_record, ending, read, full)


class _SimplePath(Path):
    gives = "html"

    def __init__(
        self, css: str, in_record: bool, ending: re.Match[str], read: Reader, full: Callable[[], Path]
    ) -> None:
        self.css = css
        self.in_record = in_record
        self.attribute, self.wants_text_nodes = ending[1], bool(ending[2])
        self.read = read
        self.compile_full = full
        self.reach = [css]

    @cached_property
    def full(self) -> Path:
        return self.compile_full()

    def _elements(self, node: LexborNode) -> list[LexborNode]:
        return select_within(node, self.css) if self.in_record else node.css(self.css)

    def nodes(self, document: Document, node: LexborNode) -> list[Any]:
        return [] if self.attribute or self.wants_text_nodes else self._elements(node)

    def all(self, document: Document, node: LexborNode) -> list[Any]:
        elements = self._elements(node)
        if self.attribute:
            return list(filter(None, (collapse(element.attrs.sget(self.attribute)) for element in elements)))
        if not self.wants_text_nodes:
            return [value for value in map(self.read, elements) if value is not None]
        children = [child for element in elements if (child := element.first_child)]
        if any(child.next or not child.is_text_node for child in children):  # Mixed content has its own order.
            return self.full.all(document, node)
        return list(filter(None, (collapse(child.text_content or "") for child in children)))
