"""A copy of a page that looks like it and does nothing.

This is the first of three walls. The frame also has a policy that lets only our script run and only
our asset addresses load, and a sandbox that gives it no origin.
"""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.editing.surface import MAX_PARTS
from webcrawl.rules.paths.readers import choose_reader
from webcrawl.rules.urls import request_url

MAX_CHARACTERS = 3_000_000

_REMOVED = frozenset({
    "script", "noscript", "template", "iframe", "frame", "frameset", "object", "embed", "applet", "base", "meta",
    "source", "track", "noembed", "noframes", "xmp", "plaintext", "math", "foreignobject", "animate", "set",
})  # fmt: skip
_ACTIVE_ATTRIBUTE = re.compile(
    r"on.*|.*href|src.*|.*action|ping|poster|background|target|nonce|integrity|crossorigin|autofocus|contenteditable"
    r"|disabled|inert|data-wc.*|.*[^\w:.-].*",
    re.DOTALL,
)
_CSS_URL = re.compile(
    r"""url\(\s*(?:"([^"]*)"|'([^']*)'|([^\s"'()]*))\s*\)|(?<=@import)\s*["']([^"']*)["']""", re.IGNORECASE
)
_picture = choose_reader("", "html", "image")

AssetUrl = Callable[[str], str]


def rewrite_css(css: str, base: str, asset_url: AssetUrl) -> str:
    def swap(match: re.Match[str]) -> str:
        link = next(group for group in match.groups() if group is not None)
        url = None if link.startswith(("data:", "#")) or not link else request_url(base, link)
        return f' url("{asset_url(url)}")' if url else match[0]

    return _CSS_URL.sub(swap, css)


def snapshot(original: HtmlDocument, asset_url: AssetUrl) -> str:
    document = HtmlDocument(original.response, original.reading)  # A tree of our own, to change.
    base, elements = document.base, document.root.css("*")
    for element in reversed(elements[MAX_PARTS:]):
        element.decompose()
    # Backwards, so that an element goes only after all that it holds has been dealt with.
    for part, element in reversed(list(enumerate(elements[:MAX_PARTS]))):
        tag = (element.tag or "").lower()
        if tag in _REMOVED or (tag == "link" and "stylesheet" not in element.attrs.sget("rel").lower()):
            element.decompose()
        else:
            _disarm(element, tag, base, asset_url)
            element.attrs["data-wc"] = str(part)
    doctype = "<!doctype html>" if b"<!doctype" in document.response.body[:1024].lower() else ""
    return doctype + (document.root.html or "")[:MAX_CHARACTERS]


def _disarm(element: LexborNode, tag: str, base: str, asset_url: AssetUrl) -> None:
    written, attributes = element.attributes, element.attrs
    link = _picture(element) if tag == "img" else written.get("href") if tag == "link" else None
    for name, value in written.items():
        is_inline = (name == "src" and (value or "").startswith("data:image/")) or (
            tag == "use" and (value or "")[:1] == "#" and "href" in name
        )
        if _ACTIVE_ATTRIBUTE.fullmatch(name) and not is_inline:
            del attributes[name]
    if link and (url := request_url(base, link)):
        attributes["src" if tag == "img" else "href"] = asset_url(url)
    if tag == "img":
        attributes["loading"] = "lazy"
    elif tag == "details":
        attributes["open"] = ""
    elif tag == "a" and "href" in written:
        attributes["href"] = "#"  # Keeps the look of a link.
    elif tag == "style" and (text := element.first_child):
        text.replace_with(rewrite_css(element.text(), base, asset_url).replace("<", r"\3c "))
    if "url" in (style := written.get("style") or ""):
        attributes["style"] = rewrite_css(style, base, asset_url)
