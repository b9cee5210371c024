"""lexbor's tree copied into lxml, for XPath.

Parsing the page again would be faster, but lxml builds another tree than a browser does
(it closes a link at a table and a heading at a paragraph), so copied paths would miss.
"""

import re
from contextlib import suppress

from lxml import etree
from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.xml import CONTROL_CHARACTERS

_BAD_IN_NAME = re.compile(r"[^\w:.@-]")


class Mirror:
    def __init__(self, root: LexborNode) -> None:
        top = etree.HTMLParser().makeelement("html")
        _copy_attributes(root, top)
        self.elements = {root.mem_id: top}
        self.nodes = {top: root}
        pending = [(root, top)]
        while pending:
            node, element = pending.pop()
            last = None
            for child in node.iter(include_text=True):
                if (text := child.text_content) is not None:
                    _append_text(element, last, text)
                elif child.is_element_node:
                    last = _append_element(element, child)
                    self.elements[child.mem_id] = last
                    self.nodes[last] = child
                    pending.append((child, last))


def _append_element(parent: etree._Element, node: LexborNode) -> etree._Element:
    tag = node.tag or "_"
    element = etree.SubElement(parent, tag if tag.isalnum() else _BAD_IN_NAME.sub("_", tag))
    _copy_attributes(node, element)
    return element


def _copy_attributes(node: LexborNode, element: etree._Element) -> None:
    for name, value in node.attributes.items():
        try:
            element.set(name, value or "")
        except ValueError:
            with suppress(ValueError):  # No XPath could name this attribute.
                element.set(name, CONTROL_CHARACTERS.sub(" ", value or ""))


def _append_text(parent: etree._Element, last: etree._Element | None, text: str) -> None:
    try:
        if last is None:
            parent.text = (parent.text or "") + text
        else:
            last.tail = (last.tail or "") + text
    except ValueError:
        _append_text(parent, last, CONTROL_CHARACTERS.sub(" ", text))
