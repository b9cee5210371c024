import random
from datetime import date, datetime, timedelta

import pytest
from babel.dates import format_date

from tests.support.rules import convert

FETCHED_AT = datetime.fromisoformat("2026-01-02T00:30+08:00").timestamp()


def as_date(text, processor="date", **keys):
    return convert(text, processor, fetched_at=FETCHED_AT, timezone="Asia/Shanghai", **keys)


CASES = {
    "n8": {
        "2025年3月5日 下午3:20": "2025-03-05T15:20:00+08:00",
        "2025 年 3 月 5 日": "2025-03-05",
        "3月5日": "2025-03-05",
        "12月30日": "2025-12-30",
        "1月2日": "2026-01-02",
        "2月29日": "2024-02-29",
    },
    "n9": {
        "3小时前": "2026-01-01T21:30:00+08:00",
        "3 hours ago": "2026-01-01T21:30:00+08:00",
        "昨天 23:10": "2026-01-01T23:10:00+08:00",
        "2分鐘前": "2026-01-02T00:28:00+08:00",
        "刚刚": "2026-01-02T00:30:00+08:00",
        "yesterday": "2026-01-01",
        "2 months ago": "2025-11-02",
        "24 hours ago": "2026-01-01T00:30:00+08:00",
        "vor 5 Minuten": "2026-01-02T00:25:00+08:00",
    },
    "n11": {"1735689600": "2025-01-01T00:00:00+00:00", "1735689600000": "2025-01-01T00:00:00+00:00"},
    "other": {
        "2025-03-04T05:06:07Z": "2025-03-04T05:06:07+00:00",
        "2025-03-04 05:06": "2025-03-04T05:06:00+08:00",
        "2025/3/4 5:06 PM EST": "2025-03-04T17:06:00-05:00",
        "2025-03-04 05:06:07 +0100": "2025-03-04T05:06:07+01:00",
        "2025-03-04 10:00 by Ann": "2025-03-04T10:00:00+08:00",
        "2025-03-04 10:00-12:00": "2025-03-04T10:00:00+08:00",
        "Tue, 04 Mar 2025 05:06:07 -0500": "2025-03-04T05:06:07-05:00",
        "Posted on March 4th, 2025 in News": "2025-03-04",
        "March 4, 2025 at 3:20 pm": "2025-03-04T15:20:00+08:00",
        "4. März 2025": "2025-03-04",
        "4 mars 2025": "2025-03-04",
        "04-Mar-2025": "2025-03-04",
        "Dec 30": "2025-12-30",
        "Dec 31, 2024 23:30:00 -0500": "2024-12-31T23:30:00-05:00",
        "March 5, 2024 10:00 UTC+9": "2024-03-05T10:00:00+09:00",
        "Tue Mar 05 2024 10:00:00 GMT+0100 (CET)": "2024-03-05T10:00:00+01:00",
        "Tue, 27 Dec 2005 13:08:54+0900": "2005-12-27T13:08:54+09:00",
        "Tue Mar 05 10:00:00 +0000 2024": "2024-03-05T10:00:00+00:00",
        "2024-03-05 10:00:00 +02": "2024-03-05T10:00:00+02:00",
        "2024-03-05 10:00 (UTC+9)": "2024-03-05T10:00:00+09:00",
        "2024-07-05 10:00 CST": "2024-07-05T10:00:00+08:00",
        "July 5, 2024 10:00 PM ET": "2024-07-05T22:00:00-04:00",
        "March 5, 2024 7:00 - 9:00 PM": "2024-03-05T19:00:00+08:00",
        "5 de marzo de 2024, 3:00 p. m.": "2024-03-05T15:00:00+08:00",
        "5. März 2024, 14.30 Uhr": "2024-03-05T14:30:00+08:00",
        "1er mars 2024 à 14h30": "2024-03-01T14:30:00+08:00",
        "5 March 2024, 3.30pm": "2024-03-05T15:30:00+08:00",
        "5 марта 2024 г., 14:30": "2024-03-05T14:30:00+08:00",
        "1 year, 2 months ago": "2024-11-02",
        "Updated 1 hour 30 minutes ago": "2026-01-01T23:00:00+08:00",
        "1天3小时前": "2025-12-31T21:30:00+08:00",
        "民國113年3月5日": "2024-03-05",
        "令和6年3月5日": "2024-03-05",
        "5–7 March 2024": "2024-03-05",
        "Dec 30 - Jan 2, 2025": "2024-12-30",
        "20250304": "2025-03-04",
        "25/03/2025": "2025-03-25",
    },
}


@pytest.mark.parametrize(
    ("text", "iso"),
    [pytest.param(*pair, id=f"{case}-{pair[0]}") for case, pairs in CASES.items() for pair in pairs.items()],
)
def test_dates_as_people_write_them(text, iso):
    assert as_date(text) == (iso, [])


def test_n8_a_field_can_ask_for_future_dates():
    assert as_date("3月5日", "date('future')")[0] == "2026-03-05"
    assert as_date("Dec 30", "date('future')")[0] == "2026-12-30"


def test_n10_the_order_of_day_and_month_is_never_guessed():
    assert as_date("03/04/2025", "date('DMY')")[0] == "2025-04-03"
    assert as_date("03/04/2025", "date('MDY')")[0] == "2025-03-04"
    assert as_date("03/04/2025", locale="en-GB", lang="en-US")[0] == "2025-04-03"
    assert as_date("03/04/2025", lang="en-US")[0] == "2025-03-04"
    assert as_date("2025-03-04", "date('DMY')")[0] == "2025-03-04"
    found, [error] = as_date("03/04/2025")
    assert found is None
    assert "Set the order" in error
    found, [error] = as_date("13/04/2025", "date('MDY')")
    assert found is None
    assert "not a month-first date" in error


@pytest.mark.parametrize(
    "text",
    [
        "2025-02-30",
        "0000-00-00",
        "N/A",
        "12",
        "4.5",
        "May",
        "March 2025",
        "12 items",
        "Sold out",
        "5 Mar 2024 10:00 IST",
    ],
)
def test_n11_what_is_no_date_is_null_and_the_item_is_kept(text):
    found, errors = as_date(text)
    assert found is None
    assert len(errors) == 1


def test_a_format_reads_what_nothing_else_would():
    assert as_date("2025|063", "date('%Y|%j')")[0] == "2025-03-04"
    assert as_date("30 12 7h", "date('%d %m %Hh')")[0] == "2025-12-30T07:00:00+08:00"


def test_hours_ago_count_real_time_across_a_change_of_clocks():
    fetched_at = datetime.fromisoformat("2026-03-29T04:00+02:00").timestamp()
    assert (
        convert("3 hours ago", "date", fetched_at=fetched_at, timezone="Europe/Berlin")[0]
        == "2026-03-29T00:00:00+01:00"
    )


@pytest.mark.parametrize("locale", ["en-US", "en-GB", "de", "fr", "es", "ja", "zh", "ko", "ru", "pl", "nl"])
def test_any_date_that_a_locale_writes_is_read_back(locale):
    chance = random.Random(locale)
    for _ in range(12):
        day = date(2000, 1, 1) + timedelta(chance.randrange(9000))
        text = format_date(day, chance.choice(["medium", "long"]), locale=locale.replace("-", "_"))
        assert as_date(text, lang=locale) == (day.isoformat(), []), text
