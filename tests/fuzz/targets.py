"""Our own parsers, each as a function of any text that may raise only the product's own clean errors."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tests.fuzz import seeds
from webcrawl.engine.auth.cookie_files import read_cookies
from webcrawl.rules.conditions import Condition
from webcrawl.rules.errors import ConversionError, PageError, RulesError, SettingError
from webcrawl.rules.importers import NotImportable, import_rules
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.placeholders import fill, fill_url, names_in
from webcrawl.rules.schema import Rules
from webcrawl.rules.spider import RulesSpider
from webcrawl.rules.url_lists import looks_like_url_list, read_url_list
from webcrawl.rules.urls import web_url
from webcrawl.rules.validation import validate
from webcrawl.rules.values import clean_text, dump_json
from webcrawl.web.query import BadInput
from webcrawl_network.lists import read_list

URL = "https://example.com/"
PAGES = {
    "html": b"""<html lang=de><script type=application/ld+json>{"@type":"Product","offers":[{"price":"1.5"}]}</script>
<li class=a><a href="/x?q=1">Lamp <b>1.299,50 EUR</b></a><img srcset="a.png 1x, b.png 2x"><time>3 May 2024</time>
<p>{"a": [1, null]}</p><table><tr><th>Name<tr><td>yes</table></li><li>-1e400</li>""",
    "json": b'{"items": [{"a": [1, 2.5, null, {"b": "x y"}], "n": 12345678901234567890123, "t": true, "0": ""}]}',
    "xml": b'<r xmlns:g="urn:g"><li id="1"><a>Lamp</a><g:price>5 USD</g:price><b><![CDATA[<p>x]]></b></li></r>',
}
PARAMS = {"q": "a b&c/{n}", "n": 7, "tags": ["x", "é"], "none": None}
RECORD = {"price": 9.5, "n": 10**30, "title": "Lamp", "tags": ["a", 1], "spec": {"a": None}, "none": None}


@dataclass(frozen=True)
class Target:
    check: Callable[[str], None]
    seeds: list[str]
    words: list[str]
    """What mutations splice in."""


def _rules(source: dict, extract: dict, **keys) -> Rules:
    return validate({"name": "fuzz", "source": {"url": URL, **source}, "extract": extract, **keys})


def _read(spider: RulesSpider, kind: str) -> None:
    result = spider.parse(spider.first_request(), Response(URL, PAGES[kind], f"text/{kind}; charset=utf-8", 1.7e9))
    stored = dump_json([record.data for record in result.records])
    json.loads(stored, parse_constant=lambda word: 1 / 0, parse_int=str)


def field_string(text: str) -> None:
    for kind in PAGES:
        extract = {"type": kind, "selector": "items" if kind == "json" else "li", "fields": {"x": clean_text(text)}}
        with suppress(RulesError, PageError):
            _read(RulesSpider(_rules({}, extract), {}), kind)


def curl_command(text: str) -> None:
    with suppress(NotImportable):
        dump_json(import_rules(text).rules)


def proxy_list(text: str) -> None:
    with suppress(BadInput):
        for proxy in read_list(text).proxies:
            assert 0 < proxy.port < 65536
            assert (proxy.address + proxy.user + proxy.password).isprintable()


def cookie_file(text: str) -> None:
    with suppress(SettingError):
        found = read_cookies(text, {"https://shop.example"}, now=1.7e9)
        assert all(cookie.is_for("shop.example") for cookie in found.usable)
        assert not {"\r", "\n", "\0"} & set("".join(cookie.name + cookie.value for cookie in found.usable))
        assert read_cookies(found.text, {"https://shop.example"}, now=1.7e9).usable == found.usable


def placeholders(text: str) -> None:
    text = clean_text(text)
    if not any(name in PARAMS or name.startswith("secret.") for name in names_in(text)):
        assert fill(text, PARAMS) == fill_url(text, PARAMS) == text
    sources = [
        {"url": text, "pagination": {"type": "cursor", "path": "items[0].n"}},
        {"url": URL + text, "pagination": {"type": "page_number"}},
        {"params": {"p": text}, "headers": {"X-A": text}, "json": {"a": [text]}},
        {"body": text},
    ]
    for source in sources:
        with suppress(RulesError, PageError):
            spider = RulesSpider(_rules(source, {"fields": {"x": {"value": text}}}, params=PARAMS), PARAMS)
            request = spider.first_request()
            assert request.url.startswith(("http://", "https://"))
            assert not {"\r", "\n"} & set("".join([request.url, *(request.headers or {}).values()]))
            _read(spider, "json")


def url_list(text: str) -> None:
    looks_like_url_list(text := clean_text(text))
    with suppress(SettingError):
        assert all(map(web_url, read_url_list(text).urls))


def rules_file(text: str) -> None:
    with suppress(RulesError, PageError):
        if not (loaded := load_rules(text)).rules.python:
            loaded.plans()[0].first_request()


def condition(text: str) -> None:
    with suppress(SettingError, ConversionError):
        Condition(clean_text(text), RECORD).holds(RECORD)


TARGETS = {
    "fields": Target(field_string, seeds.FIELDS, seeds.FIELD_WORDS),
    "curl": Target(curl_command, seeds.CURL, seeds.CURL_WORDS),
    "proxies": Target(proxy_list, seeds.PROXIES, seeds.PROXY_WORDS),
    "cookies": Target(cookie_file, seeds.COOKIES, seeds.COOKIE_WORDS),
    "placeholders": Target(placeholders, seeds.PLACEHOLDERS, seeds.PLACEHOLDER_WORDS),
    "urls": Target(url_list, seeds.URLS, seeds.URL_WORDS),
    "rules": Target(rules_file, seeds.RULES, seeds.RULE_WORDS),
    "conditions": Target(condition, seeds.CONDITIONS, seeds.CONDITION_WORDS),
}
