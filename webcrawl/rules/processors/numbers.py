"""The first number in a text, as people write numbers and prices."""

import math
import re
from decimal import Decimal
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import ConversionError, excerpt
from webcrawl.rules.processors.locales import conventions

PLAIN = "plain"
"""In place of a decimal mark: the number was written for machines, so the page's language says nothing."""
# Not NFKC, which would turn "5²" into 52.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("−٫٬’\xa0\u202f\u2009", "-.,'   ")


def narrow(text: str) -> str:
    """Full-width and typographic digits, marks and spaces as ASCII."""
    return text if text.isascii() else text.translate(_NARROW)


# Most prices look like this, and mean the same in every locale.
_PLAIN = re.compile(r"[$€£¥]?((?:[1-9]\d{0,2}(?:,\d{3}){1,4}|\d{1,15})\.\d\d?|\d{1,15})")
_COUNT = re.compile(r"[0-9]{1,15}(?=$| (?!to|mil)[A-Za-z])")
_NUMBER = re.compile(
    r"(?:\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)(?P<exponent>[eE][-+]?\d{1,3}\b)?"
)
# The dash of "SKU-520" and of "Lamp - $5" is no minus.
_NEGATIVE = re.compile(r"(?:(?<![\w)])[-–](?:[A-Z]{0,3}[^\w\s()-] ?|[A-Z]{3} ?)?|(?:[$€£¥₹₽₩]|USD|EUR|GBP|CHF) ?[-–])$")
_CENTS = re.compile(r"(?<=\d)(?:€(\d\d)|:(\d\d)(?= ?kr))(?!\d)")  # 12€99, 12:50 kr
_GROUPED = re.compile(r"(?!0)\d{1,3}(?:(?:_\d{3})+|(?:_\d\d)+_\d{3})")
_RANGE = re.compile(r" ?(?:[-–—~〜至到]|to) ?[^\w\s]?(\d[\d.,]*)")
_POWERS = {
    **dict.fromkeys(("k", "K", "千", "천", "thousand", "тыс", "Tsd", "rb", "ribu", "tys"), 3),
    **dict.fromkeys(("万", "萬", "만"), 4),
    **dict.fromkeys(("lakh", "lakhs", "十万"), 5),
    **dict.fromkeys(
        (
            "M",
            "million",
            "millions",
            "Million",
            "Millionen",
            "Mio",
            "mln",
            "jt",
            "juta",
            "millones",
            "milhões",
            "milioni",
            "млн",
            "百万",
            "百萬",
        ),
        6,
    ),
    **dict.fromkeys(("crore", "crores", "千万", "千萬"), 7),
    **dict.fromkeys(("亿", "億", "억"), 8),
    **dict.fromkeys(("B", "bn", "billion", "Billion", "Mrd", "Md", "Mds", "milliard", "milliards", "mld", "млрд"), 9),
    **dict.fromkeys(("万亿", "萬億", "trillion"), 12),
}
# "5 kg", "3 MB", "12 B" and "5千克" name units, not multiples.
_MULTIPLIER = re.compile(
    rf"(?! B\b) ?({'|'.join(sorted(_POWERS, key=len, reverse=True))})(?![A-Za-zÀ-žа-я²³]|(?<=千)[克米瓦卡焦])"
)
_MIL = re.compile(r" ?mil\b")
_MAX_DIGITS = 300


def to_float(value: Any, document: Document, mark: str | None = None) -> float | None:
    if mark in (None, PLAIN) and isinstance(value, str) and (plain := _PLAIN.fullmatch(value)):
        return float(plain[1].replace(",", ""))
    number = _read(value, document, mark)
    if number is None:
        return None
    if not math.isfinite(result := float(Decimal(number) if isinstance(number, int) else number)):
        raise ConversionError(f"{excerpt(value)} is too large to be a decimal number.")
    return result


def to_int(value: Any, document: Document, mark: str | None = None) -> int | None:
    if isinstance(value, str) and (count := _COUNT.match(value)) and not _MULTIPLIER.match(value, count.end()):
        return int(count[0])
    number = _read(value, document, mark)
    if number is None:
        return None
    if number != (whole := int(number)):
        raise ConversionError(f"{excerpt(value)} is not a whole number. Use float, or set the spider's locale.")
    return whole


def _read(value: Any, document: Document, mark: str | None) -> Decimal | float | None:
    if not isinstance(value, str):
        if isinstance(value, int | float) and not isinstance(value, bool):
            return value
        raise ConversionError(f"{excerpt(value)} is not a number.")
    text = _CENTS.sub(lambda cents: f",{cents[1] or cents[2]} ", narrow(value))
    if not (match := _NUMBER.search(text)):
        if text.strip():
            raise ConversionError(f"{excerpt(value)} holds no number.")
        return None
    number = _decimal(match, document, mark)
    if match.end() < len(text):
        number = _scale(number, text, match.end(), document, mark)
    start = match.start()
    negative = start and _NEGATIVE.search(text, max(0, start - 8), start)
    return number.copy_negate() if negative and number else number


def _decimal(match: re.Match[str], document: Document, mark: str | None) -> Decimal:
    exponent = match["exponent"] or ""
    written = match[0].removesuffix(exponent)
    if len(written) > _MAX_DIGITS:
        raise ConversionError(f"{excerpt(written)} has more than {_MAX_DIGITS} digits.")
    if written.isdigit():
        return Decimal(written + exponent)
    mark = mark if mark in (".", ",") else _decimal_mark(written, None if mark == PLAIN else document.locale)
    whole, _, fraction = written.partition(mark) if mark else (written, "", "")
    grouped = re.sub(r"\D", "_", whole)
    if ("_" in grouped and not _GROUPED.fullmatch(grouped)) or (fraction and not fraction.isdigit()):
        raise ConversionError(f"{excerpt(written)} is not a number with {mark or '.'!r} as its decimal mark.")
    return Decimal(f"{grouped.replace('_', '') or 0}.{fraction or 0}{exponent}")


def _decimal_mark(written: str, locale: str | None) -> str:
    """Empty if every separator groups thousands. Only forms like 1.299 and 1,299 need the locale."""
    at = max(written.rfind("."), written.rfind(","))
    if at < 0 or written.count(written[at]) > 1:
        return ""
    whole = written[:at]
    if len(written) - at != 4 or not whole.isdigit() or len(whole) > 3 or not int(whole):
        return written[at]
    local = conventions(locale)
    return written[at] if written[at] == (local.decimal_mark if local else ".") else ""


def _scale(number: Decimal, text: str, end: int, document: Document, mark: str | None) -> Decimal:
    if _MIL.match(text, end):  # A thousand in Spanish and Portuguese, a million in English.
        local = conventions(document.locale)
        return number.scaleb(3 if local and local.language in ("es", "pt", "ca", "gl") else 6)
    if unit := _MULTIPLIER.match(text, end):
        power = _POWERS[unit[1]]
        total = number.scaleb(power)
        # 1億2000万 is a sum; in 1万2 the last digit counts thousands.
        is_korean = unit[1] in "만억" and text.startswith(" ", unit.end())
        if not unit[1].isascii() and (rest := _NUMBER.match(text, unit.end() + is_korean)):
            part = _decimal(rest, document, mark)
            if (smaller := _MULTIPLIER.match(text, rest.end())) and _POWERS[smaller[1]] < power:
                return total + _scale(part, text, rest.end(), document, mark)
            return total + (part.scaleb(power - 1) if len(rest[0]) == 1 else part)
        return total
    # In 1.5-2万 the unit covers both ends; in 8000-1.2万 it does not.
    if (span := _RANGE.match(text, end)) and (unit := _MULTIPLIER.match(text, span.end())):
        upper = _NUMBER.match(text, span.start(1))
        if upper and number <= _decimal(upper, document, mark):
            return number.scaleb(_POWERS[unit[1]])
    return number
