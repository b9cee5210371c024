"""Cheap tests of what a text looks like, and the real processors' word on whether it converts."""

import re
from collections.abc import Callable, Sequence

from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import ConversionError
from webcrawl.rules.processors.registry import PROCESSORS

_CURRENCY = (
    r"[$€£¥￥₹₽₩₺₫฿₴₪]|\b(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|PLN|SEK|NOK|DKK|CZK|TL|Rs|Rp)\b|zł|Kč|руб|грн|\bkr\b"
    r"|\bFt\b|\blei\b|\bFr\.|[元円원]"
)
_PRICE = re.compile(rf"(?:{_CURRENCY})\.?\s?\d|\d(?:[.,]-)?\s?(?:{_CURRENCY})")
_MONTH = (
    r"(?:jan|feb|mar|apr|ma[iyj]|jun|jul|aug|sep|o[ckt]t|outubro|nov|de[czs]|ene|abr|ago|dic|f[eé]v|avr|jui|aoû|déc"
    r"|mär|gen|mag|giu|lug|set|sty|lut|kwi|cze|lip|sie|wrz|paź|lis|gru"
    r"|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)\w{0,7}"
)
_DATE = re.compile(
    r"(?<![\d.])(?:\d{4}[-/.] ?\d\d?[-/.] ?\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d))(?!\d)"
    r"|\d\d? ?[月월] ?\d\d? ?[日号일]"
    rf"|\b\d\d?(?:st|nd|rd|th|\.)? (?:de )?{_MONTH}\b|\b{_MONTH}\.? \d\d?(?:st|nd|rd|th)?\b|^\d\d[-/]\d\d \d\d:\d\d"
    r"|\d ?\w+ (?:ago|назад|temu)\b|\b(?:vor|hace|il y a|há) \d+ \w|\d ?\w{1,3}[前전]$|^(?:today|yesterday)\b",
    re.IGNORECASE,
)
_RATING = re.compile(
    r"\d[.,]\d\d? ?(?:/|out of|of|von|de|sur|su|из) ?(?:5|10)(?: \w+)?|\d(?:[.,]\d)? (?:out of 5 )?stars?"
)
_COUNT = re.compile(r"\(?(?:0|[1-9]\d{0,8}|[1-9]\d{0,2}(?:[,. ]\d{3})+)\)?(?: [^\W\d]{3,12})?")
_DECIMAL = re.compile(r"[-+]?(?:0|[1-9][\d,]{0,11})(?:[.,]\d+)?")


def is_price(text: str) -> bool:
    return len(text) <= 32 and sum(map(str.isalpha, text)) <= 14 and bool(_PRICE.search(text))


def is_date(text: str) -> bool:
    """The date must be most of the text: a headline that names a day is no date."""
    match = _DATE.search(text) if len(text) <= 48 else None
    if match is None:
        return False
    rest = text.replace(match[0], "")
    return sum(1 if letter < "\u2e80" else 3 for letter in rest if letter.isalpha()) <= 14


def is_rating(text: str) -> bool:
    return bool(_RATING.fullmatch(text))


def is_count(text: str) -> bool:
    return bool(_COUNT.fullmatch(text))


def is_decimal(text: str) -> bool:
    return bool(_DECIMAL.fullmatch(text))


def mostly(test: Callable[[str], bool], texts: Sequence[str]) -> bool:
    return sum(map(test, texts)) >= 0.8 * len(texts) > 0


def converts(document: Document, processor: str, texts: Sequence[str]) -> bool:
    convert = PROCESSORS[processor]()
    failures_left = len(texts) // 10
    for text in texts:
        try:
            convert(text, document)
        except ConversionError:
            if (failures_left := failures_left - 1) < 0:
                return False
    return True
