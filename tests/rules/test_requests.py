import json
import random
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from tests.support.rules import preview, read, spider_for, value
from webcrawl.rules.params import typed_params


def first_requests(url, **keys):
    return list(spider_for({"t": "h1"}, url, **keys).start())


def test_u2_links_are_read_as_a_browser_reads_them():
    links = ["\n  /a/\t1 \n", r"\a\1", "a//b", "/a b?x=c d", "/50%off"]
    page = "".join(f'<a href="{link}"></a>' for link in links)
    found = value(page, "a::attr(href) | abs_url | list", url="http://example.com/shop/")
    assert found == [
        f"http://example.com{path}" for path in ("/a/1", "/a/1", "/shop/a//b", "/a%20b?x=c%20d", "/50%off")
    ]


def test_placeholders_are_escaped_for_their_place_and_filled_once():
    chance = random.Random(2)
    for _ in range(60):
        text = "x" + "".join(chance.choices([*'&=/?#%+ "\\é\n', "{n}", "{q}"], k=6))
        [request] = first_requests(
            "https://example.com/{q}/?a={q}",
            params={"q": text, "n": 5},
            source={"params": {"b": "{q}"}},
            headers={"X-Q": "{q} {page}"},
            json={"q": "{q}", "n": "{n}", "text": "n={n}", "query": "{ items { id } } {other}"},
        )
        parts = urlsplit(request.url)
        assert unquote(parts.path[1:-1]) == text
        assert parse_qs(parts.query) == {"a": [text], "b": [text]}
        assert json.loads(request.body) == {"q": text, "n": 5, "text": "n=5", "query": "{ items { id } } {other}"}
        assert "\n" not in request.headers["X-Q"]
        assert request.method == "POST"


def test_list_params_fan_out_where_they_are_used():
    params = {"a": [1, 2], "b": ["x", "y"], "unused": [1, 2]}
    requests = first_requests("http://e.com/{a}/{b}", urls=["http://e.com/{a}", "", "http://e.com/"], params=params)
    assert [request.url[12:] for request in requests] == ["/1/x", "/1/y", "/2/x", "/2/y", "/1", "/2", "/"]


def test_an_unset_cursor_is_null_in_json_and_absent_from_a_query():
    paging = {"type": "cursor", "path": "next"}
    [request] = first_requests(
        "http://e.com/?c={cursor}&n=1", source={"params": {"d": "{cursor}"}}, json={"c": "{cursor}"}, pagination=paging
    )
    assert (request.url, request.body) == ("http://e.com/?n=1", '{"c":null}')


def test_a_form_is_encoded():
    [request] = first_requests("http://e.com/", form={"q": "a b&c", "tag": [1, 2]})
    assert request.body == "q=a+b%26c&tag=1&tag=2"
    assert request.headers == {"Content-Type": "application/x-www-form-urlencoded"}


def test_a_value_field_keeps_its_params_type():
    assert read("", {"a": {"value": "{n}"}, "b": {"value": "n={n}"}, "c": {"value": 0}}, params={"n": 5}) == [
        {"a": 5, "b": "n=5", "c": 0}
    ]


def test_typed_overrides_take_the_type_of_their_default():
    defaults = {"text": "a", "number": 1, "flag": True, "many": [1], "one": "a"}
    typed = [("text", "007"), ("number", "7"), ("flag", "false"), ("many", "2"), ("one", "x"), ("one", "y")]
    assert typed_params(defaults, typed) == {"text": "007", "number": 7, "flag": False, "many": [2], "one": ["x", "y"]}


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("p > 1", "b"), ("p <= 1", "a"), ("not p > 1", "ac"), ("p == null", "c"), ("p * 2 > 3 or t in ['c']", "bc"),
        ("'A' in upper(t)", "a"), ("p >= least", "b"), ("p is not None and p % 2 == 1", "a"),
    ],
)  # fmt: skip
def test_conditions(condition, kept):
    rows = [{"t": "a", "p": 1}, {"t": "b", "p": 2}, {"t": "c"}]
    found = read(rows, {"t": "t", "p": "p"}, params={"least": 2}, transform={"type": "filter", "condition": condition})
    assert "".join(item["t"] for item in found) == kept


@pytest.mark.parametrize("condition", ["t > 1", "t % 1", "t * 999999999"])
def test_a_condition_that_cannot_be_judged_rejects_and_loses_nothing(condition):
    shown = preview([{"t": "%999999999d"}], {"t": "t"}, transform={"type": "filter", "condition": condition})
    assert "add `| float`" in shown.rejects[0].rejected


def test_transforms_run_in_order():
    steps = [
        {"type": "map", "field": "t", "func": "strip | lower"},
        {"type": "dedupe", "keys": ["t"]},
        {"type": "filter", "condition": "p > 1"},
    ]
    rows = [{"t": " A", "p": 1}, {"t": "a", "p": 2}, {"t": "B ", "p": 3}]
    assert read(rows, {"t": "t", "p": "p"}, transform=steps) == [{"t": "b", "p": 3}]
