"""What is taken from a matched XML element."""

from collections.abc import Callable

from lxml import etree

from webcrawl.rules.documents.html import BLOCKS, collapse
from webcrawl.rules.errors import SettingError
from webcrawl.rules.paths.base import Want

_XML = "http://www.w3.org/XML/1998/namespace"


def choose_xml_reader(suffix: str, attribute: str | None, want: Want) -> Callable[[etree._Element], str | None]:
    if attribute:
        prefix, _, local = attribute.rpartition(":")
        if not local:
            raise SettingError(f"The attribute {attribute!r} has no name after its colon.")
        name = f"{{{_XML if prefix == 'xml' else prefix}}}{local}" if prefix else local
        return lambda element: element.get(name)
    if not suffix and want != "text":
        return lambda element: _text(element) or element.get("href") or element.get("url")
    return {"own-text": _own_text, "html": _markup}.get(suffix, _text)


def _text(element: etree._Element) -> str:
    parts = []
    for event, inner in etree.iterwalk(element, events=("start", "end")):
        text = inner.text if event == "start" else inner.tail if inner is not element else None
        parts += [" " if inner.tag in BLOCKS else "", text or ""]  # For XHTML inside a feed.
    return collapse("".join(parts))


def _own_text(element: etree._Element) -> str:
    return collapse(" ".join([element.text or "", *(child.tail or "" for child in element)]))


def _markup(element: etree._Element) -> str:
    """A feed holds its HTML as text; anything else is written out."""
    return etree.tostring(element, encoding="unicode", with_tail=False) if len(element) else element.text or ""
