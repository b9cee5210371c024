"""lexbor's tree copied into lxml, for XPath.

Parsing the page again would be faster, but lxml builds another tree than a browser does
(it closes a link at a table and a heading at a paragraph), so copied paths would miss.
"""

import re

from lxml import etree
from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.xml import CONTROL_CHARACTERS

_BAD_IN_NAME = re.compile(r"[^\w:.@-]")


class Mirror:
    def __init__(self, root: LexborNode) -> None:
        top = etree.HTMLParser().makeelement("html", _writable(root.attributes))
        self.elements = elements = {root.mem_id: top}
        self.nodes = nodes = {top: root}
        pending = [(root, top)]
        while pending:
            node, parent = pending.pop()
            last, text = None, ""
            for child in node.iter(include_text=True):
                tag = child.tag
                if tag == "-text":
                    text += child.text_content or ""
                elif tag and tag[0] != "-":
                    if text:
                        _add_text(parent, last, text)
                        text = ""
                    try:
                        last = etree.SubElement(parent, tag, child.attributes)  # type: ignore[arg-type]
                    except (ValueError, TypeError):
                        last = etree.SubElement(parent, _BAD_IN_NAME.sub("_", tag), _writable(child.attributes))
                    elements[child.mem_id], nodes[last] = last, child
                    pending.append((child, last))
            if text:
                _add_text(parent, last, text)


def _writable(attributes: dict[str, str | None]) -> dict[str, str]:
    return {_BAD_IN_NAME.sub("_", name): CONTROL_CHARACTERS.sub(" ", value or "") for name, value in attributes.items()}


def _add_text(parent: etree._Element, last: etree._Element | None, text: str) -> None:
    try:
        if last is None:
            parent.text = text
        else:
            last.tail = text
    except ValueError:
        _add_text(parent, last, CONTROL_CHARACTERS.sub(" ", text))
