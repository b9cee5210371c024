"""The time of day in a date's text, with its zone."""

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from webcrawl.rules.errors import ConversionError

_HALF = r"[ap]\.? ?m\b\.?"
CLOCK = re.compile(
    r"(?P<before>凌晨|早上|上午|中午|下午|傍晚|晚上|午前|午後|오전|오후)? ?(?<![\d+.-])(?P<hour>\d\d?)"
    rf"(?:(?:[:时時点點시h] ?|\.(?=\d\d ?(?:uhr|h\b|{_HALF})))(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    rf"|[时時点點시]|(?= ?(?:uhr|{_HALF})))(?: ?uhr| ?h\b)?(?: ?(?P<after>{_HALF}))?"
    # In 10:00-12:00 the second time ends a span; after seconds it would be an offset.
    rf"(?(second)|(?: ?[-–] ?(?P<until>\d\d?):\d\d(?: ?(?P<until_half>{_HALF}))?)?)"
    r"(?: ?\(?(?P<zone>(?:GMT|UTC)? ?[-+]\d\d?(?::?\d\d)?(?!\d)|(?-i:[A-Z]{1,4})\b)\)?(?: \([^()]*\))?)?",
    re.IGNORECASE,
)
_AFTERNOON = ("p", "P", "中午", "下午", "傍晚", "晚上", "午後", "오후")
_REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}


def at_clock(day: date, clock: re.Match[str], home: tzinfo | None) -> datetime:
    hour, half = int(clock["hour"]), clock["before"] or clock["after"]
    if not half and clock["until_half"] and hour % 12 <= int(clock["until"]) % 12:  # 7:00 - 9:00 PM
        half = clock["until_half"]
    if half and hour <= 12 and (half, hour) != ("中午", 11):
        hour = hour % 12 + (12 if half.startswith(_AFTERNOON) else 0)
    moment = datetime.combine(day, time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), tzinfo=home))
    if not (written := clock["zone"]) or written == moment.tzname():
        return moment
    return moment.replace(tzinfo=_zone(written) or home)


def _zone(written: str) -> tzinfo | None:
    if offset := re.search(r"([-+])(\d\d?):?(\d\d)?$", written):
        distance = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-distance if offset[1] == "-" else distance)
    if written in _REGIONS:
        return ZoneInfo(_REGIONS[written])
    if written == "IST":
        raise ConversionError("IST may be Indian, Irish or Israeli time. Set the spider's timezone.")
    from dateparser.timezone_parser import pop_tz_offset_from_string

    zone: tzinfo | None = pop_tz_offset_from_string(f"00:00 {written}")[1]
    return zone
