"""When two values are the same, and what sort of thing a text looks like."""

import re
import unicodedata
from functools import lru_cache
from typing import Any, Literal

from webcrawl.rules.suggest.value_types import is_date, is_decimal, is_price
from webcrawl.rules.values import as_text, is_blank

Sort = Literal["link", "price", "date", "number", "amount", "text"]
Keys = tuple[str, ...]

_WORD = re.compile(r"\w+")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_ADDRESS = re.compile(
    r"(?:https?:)?//\S+|\.{0,2}/\S*|[\w./%-]+\.(?:html?|php|aspx?|jpe?g|png|svg|webp|gif|pdf)(?:\?\S*)?"
)
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d")
_DAY = re.compile(r"\d{4} \d\d \d\d")
_SEPARATOR = re.compile(r"\s+[|–—·•»:-]{1,2}\s+|\s*[|｜]\s*")
_SAYS_NOTHING = frozenset({
    "div", "span", "text", "item", "content", "wrapper", "container", "inner", "block", "box", "col", "row", "flex",
    "meta", "attr", "jsonld", "page", "property", "data", "value", "first", "type", "nth", "child", "class", "css",
    "main", "info", "list", "link", "href", "src", "font", "contains", "has", "not", "column", "scope", "own", "bold",
    "article", "post", "entry", "product", "card", "header", "body", "node", "field", "itemprop", "testid", "the",
})  # fmt: skip


def fold(value: Any) -> str:
    """Without the case, quotes and dashes in which a page's copies of one value differ."""
    text = f"{value:.15g}" if isinstance(value, float) else as_text(value)
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold())) or text.strip()


def keys_of(value: Any) -> Keys:
    values = value if isinstance(value, list) else [value]
    return tuple(key for one in values if not is_blank(one) and (key := fold(one)))


def agreement(ours: Keys, theirs: Keys) -> float:
    """From 0 to 1. Lists agree as far as they share members."""
    if not ours or not theirs:
        return 0.0
    if len(ours) == len(theirs) == 1 and min(len(ours[0]), len(theirs[0])) > 200:
        ours, theirs = tuple(ours[0].split()), tuple(theirs[0].split())
    return len(set(ours) & set(theirs)) / len({*ours, *theirs})


def holds(whole: str, piece: str) -> bool:
    """Of folded texts: whether one is the other with a little added, like "By" before a name."""
    return len(piece) > 2 and len(whole) <= 3 * len(piece) + 30 and f" {piece} " in f" {whole} "


def nearly_equal(ours: Keys, theirs: Keys) -> bool:
    """But for a few added words, or a time of day."""
    is_same_day = ours[0][:10] == theirs[0][:10] and bool(_DAY.match(ours[0]))
    return is_same_day or agreement(ours, theirs) > 0.9 or holds(ours[0], theirs[0]) or holds(theirs[0], ours[0])


def without_site_name(title: str) -> str:
    pieces = list(_SEPARATOR.finditer(title))
    return title[: pieces[-1].start()] if pieces else title


def segments(title: str) -> list[str]:
    return _SEPARATOR.split(title)


@lru_cache(maxsize=4096)
def name_words(name: str) -> frozenset[str]:
    """The telling words in a class, a key or a path: `c-salePrice` has "sale" and "price"."""
    words = (word.lower() for word in _NAME_WORD.findall(name[:400]))
    return frozenset(word.removesuffix("s") for word in words if word not in _SAYS_NOTHING)


def plain_words(text: str) -> frozenset[str]:
    return frozenset(word for word in fold(text).split() if word.isalpha())


def sort_of(text: str) -> Sort:
    if _ADDRESS.fullmatch(text):
        return "link"
    if len(text) > 48 or not any(map(str.isdigit, text)):
        return "text"
    if is_price(text):
        return "price"
    if _INSTANT.match(text) or is_date(text):
        return "date"
    return "number" if is_decimal(text) else "amount" if sum(map(str.isalpha, text)) <= 14 else "text"


def pattern_of(text: str, sort: Sort) -> str:
    """`$24.50` and `$1,299.00` have one pattern, and so have two addresses of one depth and ending."""
    if sort == "link":
        path, _, query = re.sub(r"^(?:https?:)?//[^/]*", "", text).partition("?")
        ending = re.search(r"\.\w{2,4}$", path)
        return f"{path.strip('/').count('/')} {ending[0] if ending else ''} {query.partition('=')[0]}"
    return re.sub(r"\d(?:[\d.,]*\d)?", "9", re.sub(r"[^\W\d]+", "a", text[:60]))
