"""Values that stand beside a label, found again by the label and not by their position."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import own_text, visible_text

_LABEL = re.compile(r"[^\W\d][^\":：\\]{0,39}")
_PROSE = re.compile(r"\d\.\d|(?:\S+ ){4}")
INLINE_LABEL = re.compile(r"([^\W\d][^\":：\\.,]{0,24}[:：])(?!//).{1,100}")
_LEADS = frozenset({"th", "dt", "td", "b", "strong", "span", "label", "div", "em"})
_LINES = frozenset({"li", "p", "div", "span", "td"})
_BREAKS = frozenset({"br", "p", "div", "ul"})
_AFTER_COLON = " | re('[:：] *(.+)')"


def labelled_rules(elements: list[LexborNode]) -> Iterator[tuple[str, str]]:
    """Each label with the rule for its value."""
    for element in elements:
        if element.tag not in _LEADS | _LINES or not _is_small(element) or not own_text(element):
            continue
        if element.tag in _LEADS and (found := _from_label(element)):
            if not _PROSE.search(found[0]):
                yield found
        elif element.tag in _LINES and (match := INLINE_LABEL.fullmatch(visible_text(element))):
            is_one_line = not any(child.tag in _BREAKS for child in element.iter())
            if is_one_line and not _PROSE.search(match[1]):
                yield match[1][:-1], line_rule(element, match[1])


def _from_label(element: LexborNode) -> tuple[str, str] | None:
    text = visible_text(element)
    label = text.rstrip(":： ")
    if not _LABEL.fullmatch(label) or (parent := element.parent) is None:
        return None
    value = _next_element(element)
    is_marked = text != label or bool(re.search("label|key", element.attrs.sget("class")))
    after = element.next
    if text != label and after is not None and (after.text_content or "").strip():
        if _is_small(parent) and visible_text(parent).count(text[-1]) == 1 and parent.css_first("br") is None:
            return label, line_rule(parent, text)
        return label, f"{_label_path(element)}/following-sibling::text()[1]"
    if value is None:
        return None
    is_row = element.tag == "th" and value.tag == "td" and (is_marked or not _is_cell(_next_element(value)))
    if is_marked or is_row or (element.tag, value.tag) == ("dt", "dd"):
        return label, f"{_label_path(element)}/following-sibling::{value.tag}[1]"
    return None


def _label_path(element: LexborNode) -> str:
    # normalize-space keeps a no-break space, which a reader's text does not.
    written = re.sub(r"[ \t\r\n]+", " ", element.text()).strip(" ")
    return f'//{element.tag}[normalize-space()="{written}"]'


def line_rule(line: LexborNode, label: str) -> str:
    # French puts a space, often a no-break one, before the colon.
    start = label[:-1].rstrip() if label[:-1].endswith(" ") else label
    path = f'//{line.tag}[starts-with(normalize-space(), "{start}")]'
    # A wrapper of the same kind may begin with the same words.
    return path + {"div": "[not(div)]", "span": "[not(span/span)]"}.get(line.tag or "", "") + _AFTER_COLON


def _is_small(element: LexborNode) -> bool:
    """Reading the text of every large element would take quadratic time on a deeply nested page."""
    return len(list(islice(element.traverse(), 7))) < 7 and len(element.text().strip()) < 400


def _is_cell(element: LexborNode | None) -> bool:
    return element is not None and element.tag == "td"


def _next_element(element: LexborNode) -> LexborNode | None:
    node = element.next
    while node is not None and not node.is_element_node:
        node = node.next
    return node
