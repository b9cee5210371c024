import random

import jsonpath
import pytest

from tests.support.rules import read, value
from webcrawl.rules.errors import PageError
from webcrawl.rules.paths.json import JsonPath


@pytest.mark.parametrize(
    ("body", "inner"),
    [('cb_1({"a":"x);"});', "x);"), ('/**/cb({"a":1})', 1), (')]}\',\n{"a":1}', 1), ('\ufeff {"a":1}', 1)],
)
@pytest.mark.parametrize("content_type", ["text/javascript", "text/html"])
def test_j2_wrappers_are_taken_off(body, inner, content_type):
    assert value(body, "$.a", content_type=content_type) == inner


@pytest.mark.parametrize("keys", [{}, {"root": "$"}, {"root": "$[*]"}])
def test_j3_nulls_keep_their_rows_and_only_they_take_the_default(keys):
    page = [{"p": 1}, {"p": None}, {}, {"p": 0}, {"p": False}]
    found = read(page, {"p": "p", "d": {"path": "p", "default": 9}}, **keys)
    assert repr([(item["p"], item["d"]) for item in found]) == "[(1, 1), (None, 9), (None, 9), (0, 0), (False, False)]"


@pytest.mark.parametrize(
    ("field", "result"),
    [
        ("tags", ["a", "b"]),
        ("$.tags[*]", "a"),
        ("$.tags[*] | list", ["a", "b"]),
        ("tags | list | upper", ["A", "B"]),
        ("tags | join(',')", "a,b"),
        ("tags[-1]", "b"),
        ("tags.0", "a"),
        ("$['odd key'].名", 1),
        ("missing | list", []),
        ("offers[?(@.p > 1)].p | list", [2, 3]),
        ("$..p | list", [1, 2, 3]),
        ("$.text[?(@.a)]", None),
        ("page:$.total", 7),
        ({"selector": "offers", "fields": {"p": "p"}}, [{"p": 1}, {"p": 2}, {"p": 3}]),
    ],
)
def test_json_paths(field, result):
    item = {"tags": ["a", "b"], "odd key": {"名": 1}, "offers": [{"p": 1}, {"p": 2}, {"p": 3}], "text": '[{"a":1}]'}
    assert value({"data": {"items": [item]}, "total": 7}, field, root="data.items") == result


@pytest.mark.parametrize("root", ["data.items", "$.data.items[*]"])
def test_an_empty_root_is_no_rows_and_a_missing_one_an_error(root):
    assert read({"data": {"items": []}}, {"a": "a"}, root=root) == []
    with pytest.raises(PageError, match=r"has no .*quota exceeded"):
        read({"error": "quota exceeded"}, {"a": "a"}, root=root)


@pytest.mark.parametrize(
    ("page", "keys", "words"),
    [
        ("<html>Sign in", {"root": "items"}, "answered with a web page"),
        ('{"items": [1, ', {"root": "items"}, "not valid JSON"),
        ("[" * 100_000, {"root": "items"}, "nested too deeply"),
        ({"a": 1}, {"selector": ".card"}, "answered with JSON"),
        (b"%PDF-1.7", {}, "This is a file"),
        ("<rss><item><title>cut", {}, "not valid XML"),
        ("", {"type": "xml"}, "not valid XML"),
    ],
    ids=range(7),
)
def test_a_page_of_the_wrong_kind_is_named(page, keys, words):
    with pytest.raises(PageError, match=words):
        read(page, {"a": "a"}, **keys)


def test_plain_steps_agree_with_the_jsonpath_library():
    chance = random.Random(3)

    def tree(depth):
        kind = chance.random() if depth else 1
        if kind < 0.4:
            return {key: tree(depth - 1) for key in chance.sample("abc", 2)}
        return [tree(depth - 1) for _ in range(chance.randint(0, 3))] if kind < 0.8 else chance.randint(0, 9)

    for _ in range(1000):
        data = {"a": tree(3), "b": tree(3)}
        path = "$" + "".join(chance.choices([".a", ".b", "['c']", "[0]", "[-1]", "[2]", "[*]"], k=chance.randint(1, 4)))
        assert JsonPath(path).first(None, data) == next(iter(jsonpath.findall(path, data)), None), path


ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Feed</title>
<entry><title>One</title><link rel="edit" href="/e"/><link href="/post"/></entry></feed>"""


def test_j6_namespaces_need_no_declaring():
    assert value(ATOM, "//entry/title") == "One"
    fields = {"a": "link", "b": "link::attr(href) | abs_url", "c": "./link/@href | abs_url"}
    assert read(ATOM, fields, selector="entry") == [dict.fromkeys("abc", "http://example.com/post")]
    rss = """<rss xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:m="urn:m"><item><dc:creator>Ann</dc:creator>
    <m:title m:kind="k">other</m:title><title>own</title><pubDate>x</pubDate><g:id>7</g:id></item></rss>"""
    fields = {
        "a": "dc:creator",
        "b": "./dc:creator",
        "c": "title",
        "d": "m:title::attr(m:kind)",
        "e": "pubDate",
        "f": "g:id",
        "g": "no:such",
    }
    assert read(rss, fields, selector="item") == [
        {"a": "Ann", "b": "Ann", "c": "own", "d": "k", "e": "x", "f": "7", "g": None}
    ]


def test_j7_a_feed_is_xml_whatever_it_is_served_as():
    rss = "<rss><item><title><![CDATA[A & B]]></title><link>https://example.com/1</link></item></rss>"
    assert read(rss, {"t": "title", "l": "link"}, selector="item") == [{"t": "A & B", "l": "https://example.com/1"}]
    assert value('<?xml version="1.0" encoding="gbk"?><rss><title>中文</title></rss>'.encode("gbk"), "title") == "中文"


def test_j8_a_sloppy_feed_loses_nothing():
    rss = (
        '\n<?xml version="1.0"?><rss><title>A&nbsp;B & C</title><link>https://example.com/?a=1&b=2&copy=3</link></rss>'
    )
    assert read(rss, {"t": "title", "l": "link"}) == [{"t": "A B & C", "l": "https://example.com/?a=1&b=2&copy=3"}]


def test_declared_entities_stay_text(tmp_path):
    (secret := tmp_path / "secret").write_text("private")
    xml = f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]><r><t>&e;</t></r>'
    assert value(xml, "t") == "&e;"


def test_older_and_odder_atom():
    entry = '<entry xml:base="/blog/"><link href="post"/><content><div><p>one</p><p>two</p></div></content></entry>'
    feed = f'<feed xmlns="http://purl.org/atom/ns#">{entry}</feed>'
    assert read(feed, {"l": "link", "c": "content"}, selector="entry") == [
        {"l": "http://example.com/blog/post", "c": "one two"}
    ]


@pytest.mark.parametrize("seed", range(12))
def test_a_long_list_gives_what_its_records_give_one_by_one(seed):
    chance, deep = random.Random(seed), 1
    for _ in range(chance.choice([49, 50, 51, 52])):
        deep = [deep]
    kinds = [["a", "é"], ["a\0b", "\ud83d", "\ude00"], [1, True], [1.5, float("inf")], [None, "a"], [["x\0"], deep]]
    columns = {name: chance.choice(kinds) for name in "abc"}
    page = [{name: chance.choice(values) for name, values in columns.items()} for _ in range(40)]
    page += chance.choice([[], [{}], [7]])
    fields = {"a": "a", "b": "b", "c": "c", "d": {"path": "a", "default": 9}, "e": "b | list"}
    assert read(page, fields) == [item for one in page for item in read([one], fields)]
