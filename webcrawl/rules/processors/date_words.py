"""Dates written with words: month names, and times counted back from the fetch."""

import re
from datetime import UTC, date, datetime, time
from functools import lru_cache
from typing import Any

from dateparser.data.languages_info import language_order
from dateparser.date import DateDataParser

from webcrawl.rules.processors.dates import nearest_day

# Tried when the page names no language. Trying all 200 would take seconds, and find dates in anything.
_BY_SCRIPT = (
    (re.compile("[\u3040-\u30ff]"), ("ja",)),
    (re.compile("[\u4e00-\u9fff]"), ("zh", "zh-Hant", "ja")),
    (re.compile("[\uac00-\ud7af]"), ("ko",)),
    (re.compile("[\u0400-\u04ff]"), ("ru", "uk")),
    (re.compile(""), ("de", "fr", "es", "pt", "it", "nl")),
)
_CLOCK = r"(?:,? (?:at |um |à |в )?\d\d?(?::\d\d(?::\d\d)?(?: ?[AaPp]\.?[Mm]\.?)?| ?[AaPp][Mm])(?: [A-Z]{2,4}\b)?)?"
_INSIDE = re.compile(
    rf"(?:\b\d\d?(?:\.|st|nd|rd|th)? (?:de |of )?[^\W\d]{{3,}}\.?,? (?:de )?\d{{4}}"
    rf"|\b[^\W\d]{{3,}}\.? \d\d?(?:st|nd|rd|th)?,? \d{{4}}){_CLOCK}|\b(?:\d+|an?) \w+ ago\b|\d+ ?\w{{1,3}}前"
)
_LETTER = re.compile(r"[^\W\d]")
_YEAR = re.compile(r"\d{4}")
_HOURS = re.compile(r"(24|48|72) ?(h|Stunden|小时|小時|時間)")
_JUST_NOW = {"刚刚", "剛剛", "刚才", "just now", "now", "たった今", "방금"}


def read_words(text: str, now: datetime, *, language: str | None, future: bool) -> date | None:
    if text.lower() in _JUST_NOW:
        return now
    if not _LETTER.search(text) and ":" not in text:
        return None
    guessed = next(languages for script, languages in _BY_SCRIPT if script.search(text))
    known = [language] if language in language_order and language else []
    languages = tuple(dict.fromkeys([*known, "en", *guessed]))
    for candidate in dict.fromkeys([*(match[0] for match in _INSIDE.finditer(text)), text]):
        if found := _relative(candidate, now, languages) or _absolute(candidate, now, languages, future):
            return found
    return None


def _relative(text: str, now: datetime, languages: tuple[str, ...]) -> date | None:
    # The microsecond survives "3 hours ago" but not "yesterday 23:10". One base a day keeps the cache useful.
    base = datetime.combine(now.date(), time(12, microsecond=1))
    found = None if _YEAR.search(text) else _parse(text, base, languages, "relative-time")
    if found is None or not found.microsecond:
        return found
    if found.time() == base.time() and not _HOURS.search(text):
        return found.date()
    return (now.astimezone(UTC) + (found.replace(tzinfo=None) - base)).astimezone(now.tzinfo)


def _absolute(text: str, now: datetime, languages: tuple[str, ...], future: bool) -> date | None:
    leap_year = datetime.combine(date(2000, 1, 1), time())
    found = _parse(text, leap_year, languages, "absolute-time") if re.search(r"\d", text) else None
    if found is None:
        return None
    if found.year == leap_year.year and "2000" not in text:
        found = found.replace(year=nearest_day(found.month, found.day, now.date(), future).year)
    return found if re.search(r"\d:\d|\d ?[AaPp]\.?[Mm]\b", text) else found.date()


@lru_cache(maxsize=4096)
def _parse(text: str, base: datetime, languages: tuple[str, ...], kind: str) -> datetime | None:
    settings: Any = {"RELATIVE_BASE": base, "PARSERS": [kind], "REQUIRE_PARTS": ["day", "month"]}
    parser = DateDataParser(languages=list(languages), use_given_order=True, settings=settings)
    return parser.get_date_data(text).date_obj
