"""Names and types for values that come with a label: a JSON key, an XML tag, a table's heading."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from webcrawl.rules.values import is_blank

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₽₩￥]|USD|EUR|GBP|CHF|zł|kr\.?|Kč|руб\.?|元|円)"
_AMOUNT = r"\d[\d.,' ]{0,14}"
MONEY = re.compile(rf"{_CURRENCY} ?{_AMOUNT}|{_AMOUNT}{_CURRENCY}")
_WHOLE = re.compile(r"-?(?:0|[1-9]\d{0,11}|[1-9]\d{0,2}(?:,\d{3})+)")
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d{0,11}|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?|-?\d{1,9},\d\d?")
_DATE = re.compile(
    r"(?:19|20)\d\d([-/])[01]?\d\1[0-3]?\d(?:[T ]\d\d:\d\d[\d:.+Z-]*)?|"
    r"(?:\w{3}, )?\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d(?::\d\d)? (?:[-+]\d{4}|GMT|UTC?|[ECMP][SD]T)|"
    r"(?=.*\b\d\d?\b)(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6} (?:\d\d?, )?(?:19|20)\d\d"
)
_TIMESTAMP = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?")
_LINK = re.compile(r"(?:https?://|\.{0,2}/)\S*")
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?:$|\?)", re.IGNORECASE)
_NAMES_A_CODE = re.compile(r"(?:^|_)(?:id|guid|sku|upc|ean|gtin\d*|isbn|mpn|zip|postcode|code|phone|tel|version)$")
_NAMES_A_TIME = re.compile(r"date|time|created|updated|published|modified|_at$")
_NAMES_A_LINK = re.compile(r"(?:^|_)(?:url|href|link)$")
_RELATIVE_LINK = re.compile(r"\S*[/.?]\S*")
_TITLES = ("title", "headline", "name", "title_rendered", "full_name", "display_name", "subject", "label")
_URLS = ("html_url", "web_url", "url", "permalink", "link", "loc", "href", "canonical_url", "path", "uri", "id", "guid")
_OF_THE_RECORD = re.compile(r"(?:product|item|job|post|article|event|book|news|page|detail)_(title|name|url|link)")


def field_name(label: str, taken: Collection[str] = ()) -> str:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", label)
    base = re.sub(r"[\s_!-/:-@\[-^`{-~：（）€£¥]+", "_", spaced).lower().strip("_")[:40].strip("_") or "value"
    name, number = base, 1
    while name in taken:
        name = f"{base}_{(number := number + 1)}"
    return name


def processor_for(name: str, values: Sequence[Any]) -> str:
    """` | processor` if every value suits one, else empty: a wrong type loses data, and no type loses none."""
    filled = [value for value in values if not is_blank(value)]
    if not filled or not all(isinstance(value, str | int | float) for value in filled):
        return ""
    texts = [str(value).strip() for value in filled]

    def all_match(pattern: re.Pattern[str]) -> bool:
        return all(map(pattern.fullmatch, texts))

    if all_match(_DATE) or (_NAMES_A_TIME.search(name) and all_match(_TIMESTAMP)):
        return " | date"
    if not any(isinstance(value, str) for value in filled):
        return ""
    if all_match(_LINK) or (_NAMES_A_LINK.search(name) and all_match(_RELATIVE_LINK)):
        return " | abs_url"
    if _NAMES_A_CODE.search(name):
        return ""
    if all_match(_WHOLE) and "price" not in name:
        return " | int"
    return " | float" if all(_DECIMAL.fullmatch(text) or MONEY.fullmatch(text) for text in texts) else ""


def typed_fields(columns: dict[str, tuple[str, list[Any]]], *, decimal_point: bool = False) -> dict[str, str]:
    """Rules from each name's path and sample values. The record's own name and link lead, as `title` and `url`."""
    types = {name: processor_for(name, values) for name, (_, values) in columns.items()}
    texts = [name for name, (_, values) in columns.items() if not types[name] and any(map(_is_text, values))]
    links = [name for name in columns if types[name] == " | abs_url"]
    pictures = [name for name in links if _is_picture(name, columns[name][1])]
    pages = [name for name in links if name not in pictures and _is_identity(columns[name][1])]
    roles = {"title": _best(texts, _TITLES), "url": _best(pages, _URLS), "image": next(iter(pictures), None)}
    names = {name: role for role, name in roles.items() if name}
    for name in columns:
        if name not in names:
            # `url` becomes the key, so one that does not tell records apart must not keep that name.
            names[name] = field_name("link" if name == "url" else name, names.values())
    if decimal_point:  # Machines write 1.299 for a little over one, whatever the page's language.
        for name, (_, values) in columns.items():
            if types[name] == " | float" and all(re.fullmatch(r"[-\d.]*", str(value or "")) for value in values):
                types[name] = " | float('.')"
    return {new: columns[old][0] + types[old] for old, new in names.items()}


def _best(names: list[str], preferred: Sequence[str]) -> str | None:
    prefixed = (name for name in names if (match := _OF_THE_RECORD.fullmatch(name)) and match[1] in preferred)
    return next((name for name in preferred if name in names), None) or next(prefixed, None)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _is_picture(name: str, values: list[Any]) -> bool:
    named = re.match(r"(?:media_)?(?:images?|img|thumb|thumbnail|photo|picture|cover)(?:_|$)", name)
    return bool(named) or all(_PICTURE.search(value) for value in values if _is_text(value))


def _is_identity(values: list[Any]) -> bool:
    return len({value for value in values if _is_text(value)}) >= 0.8 * len(values)
