import random
from decimal import Decimal

import pytest
from babel.numbers import format_currency

from tests.support.rules import convert, read, value
from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.errors import ConversionError
from webcrawl.rules.interface import Response
from webcrawl.rules.processors.numbers import to_float

CASES = {
    "n1": {
        "1.299,00 €": 1299,
        "$1,299.00": 1299,
        "1\u202f299,50 €": 1299.5,
        "1\xa0299,50 €": 1299.5,
        "₹1,29,999": 129999,
        "Rs. 499": 499,
        "Rs.499": 499,
        "$.99": 0.99,
        "12,- €": 12,
        "CHF 1'299.50": 1299.5,
    },
    "n2": {"0.125": 0.125, "0,125": 0.125, "1,234,567.890": 1234567.89, "1.299": 1.299, "1,299": 1299},
    "n3": {"￥１，２９９．５０": 1299.5, "5² m": 5, "١٢٣": 123},
    "n4": {
        "1.2万": 12000,
        "1.5亿": 150000000,
        "10万+": 100000,
        "3.4k": 3400,
        "2.5M views": 2500000,
        "5 kg": 5,
        "3 min": 3,
        "16 MB": 16,
        "5千克": 5,
        "1億2000万円": 120000000,
        "1万2": 12000,
        "1.1k": 1100,
        "2 million": 2000000,
    },
    "n5": {"-$5.20": -5.2, "$-5.20": -5.2, "−5,20 €": -5.2, "SKU-520": 520, "Lamp - $5": 5, "Change: -3%": -3, "-0": 0},
    "n6": {"$10 - $20": 10, "10-20": 10, "1.5-2万": 15000, "8000-1.2万": 8000, "10k-20k": 10000},
    "n7": {"0": 0, "0.00": 0},
    "other": {"4.5 out of 5": 4.5, "1.5e-3": 0.0015, "It costs 12.": 12, "3, 4 or 5": 3, "2024 300 pages": 2024},
}


@pytest.mark.parametrize(
    ("text", "number"),
    [pytest.param(*pair, id=f"{case}-{pair[0]}") for case, pairs in CASES.items() for pair in pairs.items()],
)
def test_numbers_as_people_write_them(text, number):
    assert convert(text, "float") == (number, [])


def test_n2_the_decimal_mark_comes_from_field_then_spider_then_page():
    assert convert("1.299", "float(',')", locale="en")[0] == 1299
    assert convert("1.299", "float('.')", locale="de")[0] == 1.299
    assert convert("1.299", "float", locale="de", lang="en")[0] == 1299
    assert convert("1.299", "float", lang="de-DE")[0] == 1299
    assert convert("1,299", "float", lang="fr")[0] == 1.299
    assert convert("1.299", "float", lang="nonsense!")[0] == 1.299
    assert convert("0.125", "float", lang="de")[0] == 0.125
    assert value({"x": 1.299}, "$.x | float", locale="de") == 1.299


@pytest.mark.parametrize("text", ["面议", "N/A", "1.2.3", "9" * 400])
def test_n7_what_is_no_number_is_null_and_counted(text):
    number, errors = convert(text, "float")
    assert number is None
    assert len(errors) == 1


def test_n7_empty_is_null_and_zero_satisfies_required():
    assert convert("", "int") == (None, [])
    assert read("<p>0</p><p></p>", {"x": {"path": ":scope | int", "required": True}}, selector="p") == [{"x": 0}]


def test_int_keeps_every_digit_and_never_rounds():
    assert convert("123456789012345678901234567890123", "int")[0] == 123456789012345678901234567890123
    assert convert("$1,299.00", "int")[0] == 1299
    assert convert("4.5", "int") == (None, ["'4.5' is not a whole number. Use float, or set the spider's locale."])


@pytest.mark.parametrize(
    ("text", "lang", "code"),
    [
        ("$5", None, "USD"),
        ("$5", "en-CA", "CAD"),
        ("5 €", None, "EUR"),
        ("¥5", "zh", "CNY"),
        ("¥5", "ja", "JPY"),
        ("NEW 5 CHF", None, "CHF"),
        ("R$ 5", None, "BRL"),
        ("5 kr", "da", "DKK"),
        ("Free", None, None),
        ("TOP 10 $4", None, "USD"),
    ],
)
def test_currency_gives_the_iso_code(text, lang, code):
    assert convert(text, "currency", lang=lang)[0] == code


@pytest.mark.parametrize(
    "locale", ["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "pt_BR", "sv_SE", "nl_NL", "ru_RU", "zh_CN"]
)
def test_any_price_that_a_locale_writes_is_read_back(locale):
    chance, page = random.Random(locale), Document(Response("", b"", "", 0), Reading(locale=locale))
    for _ in range(300):
        amount = Decimal(chance.randint(-(10 ** chance.randint(1, 10)), 10 ** chance.randint(1, 10))) / 100
        text = format_currency(amount, chance.choice(["EUR", "USD", "CHF"]), locale=locale)
        assert to_float(text, page) == float(amount), text


def test_any_text_gives_a_number_or_a_clean_error():
    chance, page = random.Random(1), Document(Response("", b"", "", 0), Reading())
    outcomes = set()
    for _ in range(5000):
        try:
            outcomes.add(
                type(to_float("".join(chance.choices("0123456789.,' -eEk万亿$²١", k=chance.randint(0, 12))), page))
            )
        except ConversionError:
            outcomes.add(ConversionError)
    assert outcomes == {float, type(None), ConversionError}


@pytest.mark.parametrize(
    ("text", "lang", "number"),
    [
        ("12€99", "fr", 12.99),
        ("1 299€90", "fr", 1299.9),
        ("$1,219<sup>99</sup>", "en", 1219.99),
        ("1.219<sup>99</sup> €", "de", 1219.99),
        ("19,<sup>99</sup>", "de", 19.99),
        ("<del>£89.99</del> <i>Original price was: £89.99.</i> <ins>£71.99</ins>", "en", 71.99),
        ("<s>$29<sup>50</sup></s> -30% $19<sup>99</sup>", "en", 19.99),
        ("$19 <strike>$29</strike>", "en", 19),
        ("Was <s>$29</s>, save 30%", "en", 29),
        ("1만 2천원", "ko", 12000),
        ("1,2 mil", "es", 1200),
        ("3,5 Md€", "fr", 3.5e9),
        ("Rp 15rb", "id", 15000),
        ("12:50 kr", "sv", 12.5),
        ("١٬٢٩٩٫٥٠", "ar", 1299.5),
    ],
)
def test_local_ways_to_write_a_price(text, lang, number):
    assert convert(text, "float", lang=lang) == (number, [])


def test_numbers_for_machines_ignore_the_pages_language():
    page = """<html lang=de><meta itemprop=price content=12.500><script type="application/ld+json">{"a":"52.520","b":"19,99"}</script>"""
    fields = {"meta": "meta::attr(content) | float", "a": "jsonld:a | float", "b": "jsonld:b | float"}
    assert read(page, fields) == [{"meta": 12.5, "a": 52.52, "b": 19.99}]
