"""Dates written with words: month names, and times counted back from the fetch."""

import re
from datetime import UTC, date, datetime, time
from functools import lru_cache
from typing import Any

from dateparser.data.languages_info import language_order
from dateparser.date import DateDataParser

from webcrawl.rules.processors.clocks import CLOCK, at_clock
from webcrawl.rules.processors.dates import nearest_day

# Tried when the page names no language. Trying all 200 would take seconds, and find dates in anything.
_BY_SCRIPT = (
    (re.compile("[\u3040-\u30ff]"), ("ja",)),
    (re.compile("[\u4e00-\u9fff]"), ("zh", "zh-Hant", "ja")),
    (re.compile("[\uac00-\ud7af]"), ("ko",)),
    (re.compile("[\u0400-\u04ff]"), ("ru", "uk")),
    (re.compile(""), ("de", "fr", "es", "pt", "it", "nl")),
)
_AGO = re.compile(r"\b(?:(?:\d+|an?) \w+(?:,| and)? )+ago\b|(?:\d+ ?[^\W\d]{1,3})+前")
_DAY = re.compile(
    r"\b\d\d?(?:\.|st|nd|rd|th|er)? (?:de |of )?[^\W\d]{3,}\.?,? (?:de )?\d{4}"
    r"|\b[^\W\d]{3,}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}"
)
# "5–7 March 2024" and "Mar 5 - Mar 7, 2024" stand for their first day.
_SPAN = re.compile(
    r"(?<![\w:-])(\d\d?)\.? ?[-–] ?\d\d?(?=\.? [^\W\d])|([^\W\d]{3,} \d\d?) ?[-–] ?(?:[^\W\d]{3,} )?\d\d?(?=,? \d{4})"
)
_BUDDHIST_ERA = 543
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
    clock = CLOCK.search(text)
    for candidate in dict.fromkeys([*_AGO.findall(text), text]):
        if found := _relative(candidate, now, languages):
            return (
                at_clock(date(found.year, found.month, found.day), clock, now.tzinfo)
                if clock and ":" in clock[0]
                else found
            )
    rest = " ".join((text.replace(clock[0], " ") if clock else text).split())
    start = _SPAN.sub(lambda span: span[1] or span[2], rest)
    day = _day(start, now, languages, future)
    if day and start != rest and (end := _day(rest, now, languages, future)) and end < day:  # Dec 30 - Jan 2, 2025
        day = day.replace(year=day.year - 1)
    return at_clock(day, clock, now.tzinfo) if day and clock else day


def _relative(text: str, now: datetime, languages: tuple[str, ...]) -> date | None:
    # The microsecond survives "3 hours ago" but not "yesterday 23:10". One base a day keeps the cache useful.
    base = datetime.combine(now.date(), time(12, microsecond=1))
    found = None if _YEAR.search(text) else _parse(text, base, languages, "relative-time")
    if found is None or not found.microsecond:
        return found
    if found.time() == base.time() and not _HOURS.search(text):
        return found.date()
    return (now.astimezone(UTC) + (found.replace(tzinfo=None) - base)).astimezone(now.tzinfo)


def _day(text: str, now: datetime, languages: tuple[str, ...], future: bool) -> date | None:
    leap_year = datetime.combine(date(2000, 1, 1), time())
    candidates = [*_DAY.findall(text), text.strip(" ,@-")] if re.search(r"\d", text) else []
    found = next(filter(None, (_parse(one, leap_year, languages, "absolute-time") for one in candidates)), None)
    if found is None:
        return None
    if found.year == leap_year.year and "2000" not in text:
        return nearest_day(found.month, found.day, now.date(), future)
    is_buddhist = "th" in languages and found.year > 2400
    return date(found.year - _BUDDHIST_ERA * is_buddhist, found.month, found.day)


@lru_cache(maxsize=4096)
def _parse(text: str, base: datetime, languages: tuple[str, ...], kind: str) -> datetime | None:
    settings: Any = {"RELATIVE_BASE": base, "PARSERS": [kind], "REQUIRE_PARTS": ["day", "month"]}
    parser = DateDataParser(languages=list(languages), use_given_order=True, settings=settings)
    return parser.get_date_data(text).date_obj
