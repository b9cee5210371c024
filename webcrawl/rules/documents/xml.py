"""An XML document in which names match as they are written, with no namespace to declare."""

import re
from html.entities import html5

from lxml import etree

from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.documents.bounds import check_elements
from webcrawl.rules.errors import PageError, excerpt
from webcrawl.rules.interface import Response
from webcrawl.rules.urls import absolute_url

CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECLARATION = re.compile(r"\s*(<\?xml\s[^>]*>)?")
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w+;)?", re.DOTALL
)
_ATOM_FEEDS = ("{http://www.w3.org/2005/Atom}feed", "{http://purl.org/atom/ns#}feed")
_XML = "{http://www.w3.org/XML/1998/namespace}"


class XmlDocument(Document):
    kind = "xml"
    root: etree._Element

    def __init__(self, response: Response, reading: Reading) -> None:
        super().__init__(response, reading)
        check_elements(response.body)
        self.root = _parse(self.decode())
        if self.root.tag in _ATOM_FEEDS:
            self._lead_with_main_links()
        _name_by_prefix(self.root)

    @property
    def base(self) -> str:
        return absolute_url(self.response.url, self.root.get(f"{_XML}base", "")) or self.response.url

    @property
    def locale(self) -> str | None:
        return self.reading.locale or self.root.get(f"{_XML}lang")

    def _lead_with_main_links(self) -> None:
        """Makes `link` mean in Atom what it means in RSS: the address of the entry itself."""
        for entry in self.root.iter("{*}entry"):
            links = entry.findall("{*}link")
            base = absolute_url(self.base, entry.get(f"{_XML}base", "")) or self.base
            for link in links:
                link.text = absolute_url(base, link.get("href", ""))
            main = next((link for link in links if link.get("rel", "alternate") == "alternate"), None)
            if main is not None and main is not links[0]:
                links[0].addprevious(main)


def without_declaration(text: str) -> str:
    return _DECLARATION.sub("", text, count=1)


def mend(text: str) -> str:
    return _AMPERSAND.sub(_mend_ampersand, CONTROL_CHARACTERS.sub("", text))


def _parse(text: str) -> etree._Element:
    text = mend(without_declaration(text))
    # `recover` lets an undeclared prefix pass. Worse damage would lose data silently, so it fails the page.
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True, remove_pis=True)
    root = etree.fromstring(text.encode() or b" ", parser)
    fatal = list(parser.error_log.filter_from_fatals())
    if fatal and "depth" in fatal[0].message:
        raise PageError("Nested too deeply", "The XML is nested more than the limit of 256 levels deep.")
    if fatal or root is None:
        reason = f"line {fatal[0].line}: {fatal[0].message}" if fatal else "it is empty"
        raise PageError(
            "Not valid XML",
            f"The page is not valid XML ({reason}). It begins {excerpt(text)}. If it is HTML, set extract.type: html.",
        )
    return root


def _mend_ampersand(match: re.Match[str]) -> str:
    """Feeds are full of bare ampersands and HTML's entities. Others stay text, so none can expand."""
    if match[0].startswith("<"):
        return match[0]
    if match[1] in html5:
        return "".join(f"&#{ord(character)};" for character in html5[match[1]])
    return "&amp;" + (match[1] or "")


def _name_by_prefix(root: etree._Element) -> None:
    """Gives each prefix a namespace of its own name, and drops the default namespace."""
    for element, prefix in [(element, element.prefix) for element in root.iter("*")]:
        for name in [name for name in map(str, element.attrib) if name[0] == "{" and not name.startswith(_XML)]:
            uri, _, local = name[1:].partition("}")
            owner = next(key for key, value in element.nsmap.items() if key and value == uri)
            element.set(f"{{{owner}}}{local}", element.attrib.pop(name))
        tag = str(element.tag)
        undeclared, _, local = tag.rpartition("}")[2].rpartition(":")
        if local != tag:
            owner = prefix or undeclared.replace(":", "-")
            element.tag = f"{{{owner}}}{local}" if owner else local
