"""Each limit of docs/limits.md on rules and pages, passed by far, through the real command and under its caps."""

import gzip
import json
import zlib
from functools import cache

import pytest

from tests.limits.capped import Capped
from tests.support.rules import rules_for
from tests.support.site import Reply

RULES = "name: a\nsource: {url: 'http://example.com/'}\nextract: {fields: {a: b}}\n"
LAUGHS = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(10))
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
SLOW, SLOW_TEXT = "(a|aa)+$", "a" * 60 + "!"
HURRIED = {"runtime": {"max_parse_seconds": 0.2}}


@pytest.fixture(scope="module")
def capped():
    with Capped() as capped:
        yield capped


def field(text, **keys):
    return {"fields": {"x": text}, **keys}


def as_rules(**keys):
    return json.dumps(rules_for("http://example.com/", **keys))


BAD_RULES = {
    "1,000,000 characters": lambda: RULES + "#" * 1_100_000,
    "limit of 20 MB": lambda: "#" * 21_000_000,
    "40 levels": lambda: RULES + "params: " + "[" * 100_000,
    "more than 40 levels": lambda: RULES + "params: &a {a: *a}",
    "100,000 values": lambda: f"{RULES}params:\n  a0: &a0 [x]\n{LAUGHS}",
    "Aliases make": lambda: f"{RULES}params:\n  a: &a {'x' * 50_000}\n  b: [{'*a,' * 2000}]",
    "params filled in": lambda: as_rules(**field({"value": "{q}" * 10_000}), params={"q": "x" * 20_000}),
    "1 to 100,000": lambda: as_rules(**field("p"), params={name: [*range(99)] for name in "abcd"}, json={"q": "{a}{b}{c}{d}"}),
    "4,000 characters": lambda: as_rules(**field("p " * 3000)),
    "100,000 times": lambda: as_rules(**field("p | re('((a{1000}){1000}){1000}')")),
    "2,000 characters": lambda: as_rules(**field("p"), transform=[{"type": "filter", "condition": "x or " * 999 + "x"}]),
    "no methods": lambda: as_rules(**field("p"), transform=[{"type": "filter", "condition": "9 ** 9 ** 9"}]),
}  # fmt: skip


@pytest.mark.parametrize("message", BAD_RULES)
def test_rules_past_a_limit_are_refused(capped, tmp_path, message):
    (tmp_path / "rules.yaml").write_text(BAD_RULES[message]())
    (tmp_path / "page.html").write_text("<p>")
    code, printed = capped.run("preview", tmp_path / "rules.yaml", "--file", tmp_path / "page.html")
    assert code == 2 and message in printed


@cache
def gigabyte(start=b""):
    """Of empty elements, gzipped. Each block is packed on its own, so one can stand for all."""
    packer = zlib.compressobj(wbits=31)
    head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    return head + (packer.compress((b" " * 1020 + b"<a/>") * 1024) + packer.flush(zlib.Z_FULL_FLUSH)) * 1100


BAD_PAGES = {
    "too large: over 20 MB": (lambda: Reply(gigabyte(), headers={"Content-Encoding": "gzip"}), field("p")),
    "over 20 MB": (lambda: Reply(iter(lambda: b" " * 2**20, None)), field("p")),
    "sitemap unpacks to over 100 MB": (lambda: gzip.compress(gigabyte(b"<urlset>")), field("p", source={"type": "sitemap"})),
    "10,000 levels": (lambda: "<div>" * 1_000_000, field("p")),
    "limit of 10,000 levels": (lambda: "<span>" * 100_000 + "</x>" * 100_000, field("p")),
    "256 levels": (lambda: "<a>" * 100_000, field("p", type="xml")),
    "nested too deeply": (lambda: "[" * 100_000, field("p", type="json")),
    "50 levels": (lambda: '{"a":' * 99 + "1" + "}" * 99, field("a")),
    "1,000,000 elements": (lambda: "<p>" * 6_000_000, field("p")),
    "limit of 1,000,000 elements": (lambda: "<r>" + "<a/>" * 4_000_000 + "</r>", field("p", type="xml")),
    "500,000 records": (lambda: "<li>" * 500_001, field("p", selector="li")),
    "limit of 500,000 records": (lambda: "[" + "{}," * 999_999 + "{}]", field("p")),
    "200,000 links": (lambda: "".join(f"<area href=/{n}>" for n in range(200_001)), field("p", links={})),
    "&e10;": (lambda: f'<!DOCTYPE r [<!ENTITY e0 "ha">{ENTITIES}]><r><p>&e10;</p></r>', field("p", type="xml")),
    "&file;": (lambda: f'<!DOCTYPE r [<!ENTITY file SYSTEM "{__file__}">]><r><p>&file;</p></r>', field("p", type="xml")),
    "100 MB of data": (lambda: f"<p>{'x' * 1_000_000}</p>" + "<li>" * 20_000, field("page:p", selector="li")),
    "limit of 100 MB of data": (lambda: "<li>x" * 30_000, field("page:li | list", selector="li")),
    "gives more than": (lambda: "<li>" * 30_000, field({"value": "x" * 100_000}, selector="li")),
    "page gives more": (lambda: f"<p>{'x' * 500_000}</p>" + "<a href=/a></a>" * 9000, {"fields": {"x": "p", "y": "a | abs_url | list"}, "follow": {"field": "y", "extract": field("b")}}),
    "processors add more": (lambda: "<p>a", field("p" + " | replace('a', 'aaaaaaaaaa')" * 12)),
    "The processors add": (lambda: "<p>a" * 50_000, field(f"p | join('{'-' * 50_000}')")),
    "more than 1 s": (lambda: f"<p>{SLOW_TEXT}", field(f"p | re('{SLOW}')")),
    "took more than 1 s": (lambda: {"a": [SLOW_TEXT]}, field(f"$.a[?(@ =~ /{SLOW}/)]")),
    '"items": []': (lambda: {"a": 10**4000}, field("a", transform=[{"type": "filter", "condition": "*".join("x" * 999)}])),
    "of processor time": (lambda: '{"a":' * 45 + "1" + "}" * 45, field("$" + "..*" * 12, **HURRIED)),
    "runtime.max_parse_seconds": (lambda: "<li>" * 3000, field("//li[count(//li[count(//li) > 0]) > 0]", **HURRIED)),
    "limit of 800 MB": (lambda: "<p>" + "x" * 9_000_000, field("p", transform=[{"type": "filter", "condition": f"[{'upper(x),' * 200}]"}])),
    '"x": null': (lambda: "<div>" * 60, field("p " + "div " * 14)),
}  # fmt: skip


@pytest.mark.parametrize("message", BAD_PAGES)
def test_a_page_past_a_limit_is_refused(capped, site, tmp_path, message):
    page, keys = BAD_PAGES[message]
    (tmp_path / "rules.json").write_text(json.dumps(rules_for(site.serve("/page.xml", page()), **keys)))
    assert message in capped.run("preview", tmp_path / "rules.json")[1]


@pytest.mark.parametrize(
    "filling",
    ["<li><font><span>x" * 3000, "<p>x<br><img>" * 30_000, "<script>'" + "<div>x<\\/div>" * 50_000 + "'</script>"],
    ids=["open tags", "flat", "script"],
)
def test_a_large_and_sloppy_page_is_read(capped, site, tmp_path, filling):
    (tmp_path / "rules.json").write_text(
        json.dumps(rules_for(site.serve("/", f"{filling}{' ' * 200_000}<h1>Lamp"), {"x": "h1"}))
    )
    assert '"x": "Lamp"' in capped.run("preview", tmp_path / "rules.json")[1]


@pytest.mark.parametrize(("text", "message"), [("curl x -d ", "than 1 MB"), ("https://example.com/\n", "than 10 MB")])
def test_an_import_past_its_limit_is_refused(capped, tmp_path, text, message):
    (tmp_path / "text").write_text(text * 700_000)
    assert message in capped.run("import", tmp_path / "text")[1]
