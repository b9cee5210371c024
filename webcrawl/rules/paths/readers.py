"""What is taken from a matched element: `::text`, `::own-text`, `::attr(x)`, `::html`, its link or its image."""

import re
from collections.abc import Callable
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import own_text, visible_text
from webcrawl.rules.errors import SettingError, suggest_name
from webcrawl.rules.paths.base import NodeKind, Want

Reader = Callable[[Any], str | None]

_SUFFIX = re.compile(r"(?<!\w-self)(?<!\bchild)::([\w-]+(?:\([^()]*\))?)\s*$")
_AXIS = re.compile(r"(?:^|[/:(])(?:ancestor|descendant|following|preceding|parent|self|attribute)[\w-]*$")
_ATTRIBUTE = re.compile(r"""attr\(\s*['"]?([^\s'"(){}\x00-\x1f\ufffe\uffff]+)['"]?\s*\)""")
_SUFFIXES = ("text", "own-text", "html", "attr(name)")
# A candidate's URL runs to the next space, so commas inside it do not split.
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+|\s+(?:(\d+(?:\.\d+)?)[wx])?[^,]*|$)")
_IMAGE_SOURCES = ("data-srcset", "data-src", "data-lazy-src", "data-original", "srcset", "src", "poster", "content")
_DISCOUNT = re.compile(r"[-−–]?(?<!\d)\d{1,3} ?%")
_BACKGROUND = re.compile(r"""url\(\s*['"]?([^'")]+)""")


def split_suffix(text: str) -> tuple[str, str]:
    match = _SUFFIX.search(text)
    if match is None or _AXIS.search(text, 0, match.start()):
        return text.strip(), ""
    return text[: match.start()].strip() or ":scope", match[1]


def choose_reader(suffix: str, kind: NodeKind, want: Want) -> Reader:
    attribute = _ATTRIBUTE.fullmatch(suffix)
    if suffix and not attribute and suffix not in _SUFFIXES:
        raise SettingError(f"Unknown ending ::{suffix}. {suggest_name(suffix, _SUFFIXES)}")
    if want == "markup":
        suffix, want = suffix or "html", "text"
    if want == "number":
        if kind != "xml" and suffix in ("", "text"):
            return _number_text
        want = "text"
    if kind == "xml":
        from webcrawl.rules.paths.xml_readers import choose_xml_reader

        return choose_xml_reader(suffix, attribute[1] if attribute else None, want)
    if attribute:
        return _attribute_reader(attribute[1], want)
    if not suffix and want != "text":
        return _link if want == "link" else _image
    return {"own-text": own_text, "html": _html}.get(suffix, visible_text)


def _number_text(element: LexborNode) -> str:
    text, first = visible_text(element), element.first_child
    if not (first and (first.next or first.first_child) and element.css_first("sup, del, s, strike")):
        return text
    struck = [node for node in element.css("del, s, strike") if node.mem_id != element.mem_id]
    if struck and (current := _current_price(element, text, struck)):
        return current
    return _with_cents(text, element.css_first("sup"))


def _current_price(element: LexborNode, text: str, struck: list[LexborNode]) -> str | None:
    """In a sale, the crossed-out price comes first. None if it is the only one."""
    if inserted := element.css_first("ins"):
        text = visible_text(inserted)
    else:
        for node in struck:
            text = text.replace(visible_text(node), " ", 1)
    former = {raised.mem_id for node in struck for raised in node.css("sup")}
    raised = next((node for node in element.css("sup") if node.mem_id not in former), None)
    text = _DISCOUNT.sub("", text).strip()
    return _with_cents(text, raised) if any(map(str.isdecimal, text)) else None


def _with_cents(text: str, raised: LexborNode | None) -> str:
    """Shops raise the cents: $19<sup>99</sup> is not 1999."""
    if raised and len(cents := visible_text(raised)) == 2 and cents.isdecimal():
        return re.sub(rf"(?<=\d) ?{cents}(?!.*\d)", f"{',' if '.' in text[-8:] else '.'}{cents}", text, count=1)
    return text


def _html(element: LexborNode) -> str | None:
    return element.html


def _attribute_reader(name: str, want: Want) -> Reader:
    lower = name.lower()

    def read(element: LexborNode) -> str | None:
        attributes = element.attrs
        value = attributes.get(lower)
        # An attribute that stands alone, like `disabled`, is there and empty.
        return "" if value is None and lower in attributes else value

    def read_source(element: LexborNode) -> str | None:
        value = read(element)
        return (_image(element) or value) if not value or value.startswith("data:") else value

    if want != "text" and lower.endswith("srcset"):
        return lambda element: _largest(read(element) or "")
    return read_source if want != "text" and lower == "src" else read


def _link(element: LexborNode) -> str | None:
    if element.tag in ("img", "picture"):
        return _image(element)
    attributes = element.attrs
    for name in ("href", "src", "content"):
        if name in attributes:
            return attributes.sget(name)
    if inner := element.css_first("a[href]"):
        return inner.attrs.sget("href")
    text = visible_text(element)
    return text if text.startswith(("http://", "https://", "/")) else None


def _image(element: LexborNode) -> str | None:
    """The real picture, at its largest, where `src` holds a placeholder until a script runs."""
    attributes = (element.css_first("img") or element).attrs
    for name in _IMAGE_SOURCES:
        value = attributes.sget(name).strip()
        if value and not value.startswith("data:"):
            return _largest(value) if name.endswith("srcset") else value
    background = _BACKGROUND.search(attributes.sget("style"))
    return background[1] if background else None


def _largest(srcset: str) -> str | None:
    best = max(_CANDIDATE.finditer(srcset), key=lambda match: float(match[2] or 1), default=None)
    return best[1] if best else None
