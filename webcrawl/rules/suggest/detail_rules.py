"""The rules that might read each usual field from a page about one thing, likeliest first."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, own_text, visible_text
from webcrawl.rules.suggest.keyed_values import MONEY
from webcrawl.rules.suggest.selectors import unique_selector

_SKIPPED = frozenset({"nav", "aside", "footer", "script", "style", "template", "noscript", "svg", "select", "dialog"})
_ASIDE = re.compile(
    r"(?:^|[\s_-])(?:related|recommend\w*|similar|upsells?|reviews|comments|cookies?|breadcrumbs?|minicart|newsletter)\b|"
    r"(?:^|\s)(?:\w*sidebar|footer|menu|navbar)(?:\s|$)",
    re.IGNORECASE,
)
_FORMER = re.compile(r"old|was\b|regular|compare|original|strike|shipping", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*")
_EXTRA = re.compile(
    r"(?:[a-z]+[-_]+)?(sku|isbn|stock|availability|brand|rating|category|tags|location|address|company|salary|venue)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_VAGUE = frozenset({"div", "span", "p", "section", "li", "a", "b", "strong"})
_MAX_ELEMENTS = 5000


class DetailPage:
    def __init__(self, document: HtmlDocument) -> None:
        self.document = document

    @cached_property
    def elements(self) -> list[LexborNode]:
        """Those of the page's own content, from its heading on; what comes before the heading is last."""
        root = self.document.root
        start = root.css_first("main:has(h1), [role=main]:has(h1)") or root.css_first("body") or root
        found = list(islice(_content(start), _MAX_ELEMENTS))
        headings = [at for at, element in enumerate(found) if element.tag == "h1"][:10]
        # A logo or a sign-in box may be an h1 too; the subject's is the one that the window's title repeats.
        title = set(visible_text(tag).lower().split()) if (tag := root.css_first("title")) else set()
        at = max(headings, key=lambda at: len(title.intersection(visible_text(found[at]).lower().split())), default=0)
        return found[at:] + found[:at]

    @cached_property
    def _names(self) -> list[tuple[LexborNode, str]]:
        return [(element, f"{element.attrs.sget('class')} {element.id or ''}".lower()) for element in self.elements]

    def title(self) -> Iterator[str]:
        mark = self.document.root.css_first("h1 > a[href^='#']:last-child")
        sign = visible_text(mark) if mark else ""
        ending = f" | strip('{sign}')" if sign in ("¶", "#", "§") else ""
        headings = (element for element in self.elements if element.tag == "h1")
        yield from (selector + ending for selector in self._selectors(headings, ""))
        yield "h1"
        yield from ("jsonld:$.headline", "jsonld:$.name", 'meta[property="og:title"]::attr(content)', "h2", "title")

    def price(self) -> Iterator[str]:
        yield from ("jsonld:$.offers.price | float('.')", "jsonld:$.offers.lowPrice | float('.')")
        yield """[itemprop="price"]::attr(content) | float('.')"""
        named = [element for element in self._named("price|preis|prix|precio", 40) if not _is_former(element)]
        plain = (element for element in self.elements[:300] if MONEY.fullmatch(own_text(element)))
        with_amount = (element for element in named if re.search(r"\d", visible_text(element)))
        for elements in (with_amount, plain):
            current = (e for e in elements if not _is_former(e) and e.css_first("del, s, strike") is None)
            yield from (f"{selector} | float" for selector in self._selectors(current, "price"))
        yield """meta[property$="price:amount"]::attr(content) | float('.')"""

    def date(self) -> Iterator[str]:
        yield from (f"jsonld:$.{name} | date" for name in ("datePublished", "datePosted", "startDate"))
        yield 'meta[property="article:published_time"]::attr(content) | date'
        yield '[itemprop="datePublished"]::attr(content) | date'
        times = (element for element in self.elements if element.tag == "time" and "datetime" in element.attrs)
        yield from (f"{selector}::attr(datetime) | date" for selector in self._selectors(times, "date|publi"))
        yield 'meta[name="date"]::attr(content) | date'
        written = (element for element in self.elements if element.tag == "time")
        yield from (f"{selector} | date" for selector in self._selectors(written, "date|publi"))
        dated = (e for e in self._named(r"(?<![a-z])date|publi|posted", 50) if _YEAR.search(visible_text(e)))
        yield from (f"{selector} | date" for selector in self._selectors(dated, "date|publi|posted"))

    def author(self) -> Iterator[str]:
        yield "jsonld:$.author.name | list | join(', ')"
        yield from ('[itemprop="author"] [itemprop="name"]', 'a[rel~="author"]')
        yield from self._selectors(self._named("author|autor|auteur|byline", 60), "auth?or|auteur|byline")
        yield 'meta[name="author"]::attr(content)'

    def description(self) -> Iterator[str]:
        yield '[itemprop="description"]'
        words = "descri|summary|synopsis|abstract|standfirst"
        long = (element for element in self._named(words, 5000) if len(visible_text(element)) > 20)
        yield from self._selectors((element for element in long if element.css_first("h1") is None), words)
        yield "jsonld:$.description"
        for element, name in self._names:  # A heading, with the text after it.
            if "descri" in name and _PLAIN_NAME.fullmatch(element.id or ""):
                yield f"#{element.id} + p"
        yield from ('meta[property="og:description"]::attr(content)', 'meta[name="description"]::attr(content)')
        paragraphs = (element for element in self.elements if element.tag == "p" and len(own_text(element)) > 60)
        yield from self._selectors(paragraphs, "lead|intro|text")

    def image(self) -> Iterator[str]:
        yield 'meta[property="og:image"]::attr(content) | abs_url'
        yield from ("jsonld:$.image.url | abs_url", '[itemprop="image"] | image')
        yield "jsonld:$.image | re('^(?:http|/).*') | abs_url"
        pictures = (element for element in self.elements if element.tag == "img" and not _is_decoration(element))
        yield from (f"{selector} | image" for selector in self._selectors(pictures, "image|photo|cover"))

    def text(self) -> Iterator[str]:
        yield '[itemprop="articleBody"]'
        lengths: dict[int, tuple[int, LexborNode]] = {}
        for element in self.elements:
            if element.tag == "p" and (parent := element.parent):
                lengths[parent.mem_id] = (lengths.get(parent.mem_id, (0,))[0] + len(element.text()), parent)
        length, body = max(lengths.values(), key=lambda pair: pair[0], default=(0, self.document.root))
        if length > 600:
            # A position holds for one article only, since others have more or fewer blocks.
            yield from (found for found in self._selectors(iter([body]), "body|content|text") if ":nth" not in found)
            yield from ("article", "main", '[role="main"]')

    def usual_extras(self) -> Iterator[tuple[str, str]]:
        """Names and rules for short values near the heading whose class says what they are."""
        for element in self.elements[:300]:
            for name in element.attrs.sget("class").split():
                if (match := _EXTRA.fullmatch(name)) and 0 < len(visible_text(element)) <= 100:
                    word = match[1].lower()
                    is_list = element.tag in ("ul", "ol")
                    selector = next(self._selectors(iter([element]), word))
                    yield word, f"{selector} li | list" if is_list else selector

    def _named(self, pattern: str, max_length: int) -> Iterator[LexborNode]:
        search = re.compile(pattern).search
        named = islice((element for element, name in self._names if search(name)), 20)
        return (element for element in named if 0 < len(visible_text(element)) <= max_length)

    def _selectors(self, elements: Iterator[LexborNode], meaning: str) -> Iterator[str]:
        """A class that says what the element is will hold on the other pages, though it need not be unique."""
        for element in islice(elements, 2):
            names = [name for name in element.attrs.sget("class").split() if _PLAIN_NAME.fullmatch(name)]
            classes = (f".{name}" for name in names if meaning and re.search(meaning, name.lower()))
            for selector in [*classes, f"{element.tag}", f"main {element.tag}", f"article {element.tag}"]:
                first = self.document.root.css_first(selector)
                if first and first.mem_id == element.mem_id and selector.split()[-1] not in _VAGUE:
                    yield selector
                    break
            else:
                yield unique_selector(self.document, element)


def _content(start: LexborNode) -> Iterator[LexborNode]:
    pending = [start.first_child]
    while pending:
        if (node := pending.pop()) is None:
            continue
        pending.append(node.next)
        if node.is_element_node and node.tag not in _SKIPPED and "hidden" not in node.attrs:
            is_aside = _ASIDE.search(f"{node.attrs.sget('class')} {node.id or ''}") and not node.css_first("h1")
            if not is_aside and node.attrs.get("role") != "navigation":
                yield node
                pending.append(node.first_child)


def _is_former(price: LexborNode) -> bool:
    near = filter(None, [price, price.parent])
    return any(node.tag in ("del", "s", "strike") or _FORMER.search(node.attrs.sget("class")) for node in near)


def _is_decoration(image: LexborNode) -> bool:
    width = image.attrs.sget("width")
    names = f"{image.attrs.sget('src')[:200]} {image.attrs.sget('class')}"
    return (width.isdecimal() and len(width) < 3) or bool(re.search("logo|icon|avatar|sprite|pixel", names))
