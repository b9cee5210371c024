"""Guesses a field's name and type from its elements in a few records."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count, islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.paths.readers import choose_reader
from webcrawl.rules.suggest.kin import ancestors, children, label_of, previous_element, spread
from webcrawl.rules.suggest.steps import UTILITY_COST, class_cost, classes_of
from webcrawl.rules.suggest.value_types import converts, is_count, is_date, is_decimal, is_price, is_rating, mostly

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_KNOWN_NAMES = {
    "old_price": r"(old|was|original|list|compare|strike)_?price|price_(old|was)",
    "price": r"price|preis|prix|precio|preco|prezzo|cena",
    "rating": r"rating|stars?",
    "author": r"author|byline|by|user_?name|user|poster|writer|autor|auteur",
    "date": r"date|time|published|pubdate|datetime|datum|fecha",
    "tags": r"tags?",
    "description": r"desc|description|summary|excerpt|snippet|teaser|intro|abstract",
    **{name: name for name in ("company", "location", "brand", "sku", "category", "comments", "views", "replies")},
    "title": r"title|headline|heading|subject|tit|titel|titre|titulo|product_?name|^name$",
}
_KNOWN = {name: re.compile(rf"(?:^|_)(?:{pattern})(?:_|$)") for name, pattern in _KNOWN_NAMES.items()}
_EMPTY_WORDS = re.compile(
    r"(?:^|_)(?:[a-z]|link|text|item|card|field|entry|post|product|list|wrap|wrapper|box|inner|cell|td)(?=_|$)"
)
_CODES = re.compile(r"(?:^|_)(?:sku|id|no|nr|code|isbn|ean|upc|zip|postcode|phone|tel|version|model)(?:_|$)")


@dataclass(frozen=True)
class FieldGuess:
    name: str
    ending: str
    processors: str


def guess_field(document: HtmlDocument, elements: Sequence[LexborNode], taken: Collection[str]) -> FieldGuess:
    """`elements` are the same field in one or more records."""
    sample = spread(elements, 10)
    if not sample:
        return FieldGuess(_free(["text"], taken), "", "")
    element, names = sample[0], _names(sample)
    texts = [text for node in sample if (text := visible_text(node))]
    if element.tag in ("img", "picture") or (not texts and _shows_picture(element)):
        return FieldGuess(_free(["image"], taken), "", "image")
    if not texts and element.attrs.get("href"):
        return FieldGuess(_free(["url"], taken), "::attr(href)", "abs_url")
    ending = ""
    for attribute in ("datetime",) if texts else ("datetime", "content", "value", "aria-label", "title"):
        values = [value for node in sample if (value := node.attrs.get(attribute))]
        if len(values) == len(sample) and (not texts or converts(document, "date", values)):
            ending, texts = f"::attr({attribute})", values
            break
    processors, by_value = _type(document, texts, names)
    if ending == "::attr(datetime)" and converts(document, "date", texts):
        processors = by_value = "date"
    is_captioned = bool(_caption(sample) or _column_heading(element))
    if by_value in ("price", "date", "rating") and not is_captioned:
        names = [name for name in names if by_value in name] + [by_value] + names
    role = by_value or _by_role(element, texts)
    if role == "description" and not is_captioned and not (names and names[0] in _KNOWN):
        names.insert(0, role)
    if role == "title" and role in taken:
        role = "text"
    return FieldGuess(_free([*names, role], taken), ending, processors)


def _shows_picture(element: LexborNode) -> bool:
    if element.tag == "meta":
        return "image" in element.attrs.sget("itemprop") + element.attrs.sget("property")
    return bool(choose_reader("", "html", "image")(element))


def _type(document: HtmlDocument, texts: list[str], names: list[str]) -> tuple[str, str]:
    """The processor, and the name that the values alone suggest."""
    first = names[0] if names else ""
    if not texts or _CODES.search(first):
        return "", ""
    if mostly(is_date, texts):
        if converts(document, "date", texts):
            return "date", "date"
        if mostly(lambda text: sum(map(str.isdigit, text)) >= 4, texts):
            return "", "date"
    if mostly(is_rating, texts) and converts(document, "float", texts):
        return "float", "rating"
    short_numbers = mostly(lambda text: len(text) < 30 and any(map(str.isdigit, text)), texts)
    if mostly(is_price, texts) or ("price" in first and short_numbers):
        return "float" if converts(document, "float", texts) else "", "price"
    if first == "rating" and short_numbers and converts(document, "float", texts):
        return "float", "rating"
    if first != "title" and mostly(is_count, texts) and converts(document, "int", texts):
        return "int", "number"
    if first != "title" and mostly(is_decimal, texts) and converts(document, "float", texts):
        return "float", "number"
    return "", ""


def _by_role(element: LexborNode, texts: list[str]) -> str:
    length = sum(map(len, texts)) / len(texts) if texts else 0
    if element.tag == "a" or (element.parent is not None and element.parent.tag == "a"):
        return "title" if length >= 10 else "text"
    return "description" if length >= 50 else "text"


def snake_case(text: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    name = "_".join(words[:4]).lower()[:40]
    return "" if name[:1].isdigit() else name


def _names(sample: Sequence[LexborNode]) -> list[str]:
    """What the page calls the field, best first: its caption, its markup, then that of its wrappers."""
    element = sample[0]
    line = [element, *islice(ancestors(element), 2)]
    names = [snake_case(_column_heading(element)) or _caption(sample)]
    own = ""
    for node in line:
        words = _markup_words(node)
        names += [name for word in words for name, pattern in _KNOWN.items() if pattern.search(word)][:1]
        names += ["title"] if node.tag in HEADINGS else ["date"] if node.tag == "time" else []
        own = own or next(filter(None, (_EMPTY_WORDS.sub("", word).strip("_") for word in words)), "")
        if node.parent is None or len({child.tag for child in islice(children(node.parent), 8)}) > 2:
            break  # Further up, names describe the whole record.
    return [name for name in (*names, own if len(own) > 2 else "") if name]


def _markup_words(element: LexborNode) -> list[str]:
    words = [element.attrs.get(name) or "" for name in ("itemprop", "data-testid", "data-label", "property")]
    words += ["author"] if element.attrs.get("rel") == "author" else []
    words += [name.rpartition("__")[2] for name in classes_of(element) if (class_cost(name) or 0) < UTILITY_COST]
    if (key := element.attrs.get("id")) and class_cost(key) and not any(map(str.isdigit, key)):
        words.append(key)
    return [name for word in words if (name := snake_case(word))]


def _caption(sample: Sequence[LexborNode]) -> str:
    captions = Counter(visible_text(label) for node in sample if (label := label_of(node)) is not None)
    return next((snake_case(text) for text, votes in captions.most_common(1) if votes * 2 > len(sample)), "")


def _column_heading(element: LexborNode) -> str:
    cell = next((node for node in (element, *islice(ancestors(element), 2)) if node.tag == "td"), None)
    table = next((node for node in islice(ancestors(cell), 3) if node.tag == "table"), None) if cell else None
    if cell is None or table is None or (row := table.css_first("tr")) is None or cell.parent is None:
        return ""
    headings = list(children(row))
    if any(node.tag != "th" for node in headings) or len(headings) != len(list(children(cell.parent))):
        return ""
    position = 0
    while (cell := previous_element(cell)) is not None:
        position += 1
    return visible_text(headings[position])


def _free(names: list[str], taken: Collection[str]) -> str:
    specific = [name for name in names if name not in ("text", "number")] or names
    numbered = (f"{specific[0]}_{number}" for number in count(2))
    return next((name for name in specific if name not in taken), None) or next(n for n in numbered if n not in taken)
