import json

import pytest

from webcrawl.rules.importers import NotImportable, import_rules

PAGE = """<table>
<tr class="item" id="r1"><td><a href="/p/17">Big <b>lamp</b></a><i>red</i><i>tall</i></td></tr>
<tr class="gap"></tr><tr class="sub"><td><span>It's 12 | 5</span></td></tr>
<tr class="item" id="r2"><td><a href="/p/18">Desk</a></td></tr></table>"""


def field(name, selector=None, type="text", **more):
    return {"name": name, "selector": selector, "type": type, **more}


def schema(*fields, base="tr.item", url=None, **more):
    return import_rules(json.dumps({"name": "My Shop", "baseSelector": base, "fields": fields, **more}), url=url)


def test_a_css_schema_gives_its_records(site, records):
    imported = schema(
        field("title", "a", transform="uppercase"),
        field("link", "a", "attribute", attribute="href"),
        field("number", "a", ["attribute", "regex"], attribute="href", pattern=r"/(p)/(\d+)", group=2),
        field("bold", "b", "html", default="none"),
        field("tags", "i", "list", fields=[field("tag")]),
        field("score", "span", "regex", pattern=r"It's (\d+) \|", source="+ tr.sub"),
        baseFields=[field("_id", None, "attribute", attribute="id")],
        url=site.serve("/", PAGE),
    )
    assert imported.rules["name"] == "my-shop"
    assert records(imported) == [
        {"id": "r1", "title": "BIG LAMP", "link": "/p/17", "number": "17", "bold": "<b>lamp</b>", "tags": [{"tag": "red"}, {"tag": "tall"}], "score": "12"},
        {"id": "r2", "title": "DESK", "link": "/p/18", "number": "18", "bold": "none", "tags": [], "score": None},
    ]  # fmt: skip


def test_an_xpath_schema_gives_its_records(site, records):
    imported = schema(
        field("id", ".", "attribute", attribute="id"),
        field("link", "//a | .//area", "attribute", attribute="href"),
        field("cell", "td/a", "nested_list", fields=[field("bold", ".//b")]),
        field("score", ".//span", source="+ tr.sub"),
        base="//tr[@class='item']",
        url=site.serve("/", PAGE),
    )
    assert records(imported) == [
        {"id": "r1", "link": "/p/17", "cell": [{"bold": "lamp"}], "score": "It's 12 | 5"},
        {"id": "r2", "link": "/p/18", "cell": [{"bold": None}], "score": None},
    ]


def test_without_a_url_a_stand_in_is_named():
    imported = schema(field("a", "a"))
    assert imported.rules["source"] == {"url": "https://example.com/"}
    assert "has no URL" in imported.left_out[0]


@pytest.mark.parametrize(
    ("entry", "note"),
    [
        (field("x", None, "computed", expression="1 / 0"), "never run"),
        (field("x", "a >> b[=]"), "not valid CSS"),
        (field("x", "//a[matches(., 'b')]"), "not valid XPath"),
        (field("x", "a", "regex", pattern="("), "'x' was left out"),
        (field("x", "a", "attribute"), "no attribute"),
        (field("x", "a", "magic"), "not known"),
        (field("x", "a", "list"), "no usable fields"),
    ],
)
def test_a_field_that_cannot_run_is_left_out_and_listed(entry, note):
    imported = schema(field("a", "a"), entry)
    assert imported.rules["extract"]["fields"] == {"a": "a"}
    assert note in "\n".join(imported.left_out)


def test_a_nested_object_is_said_to_become_a_list():
    assert "'x' is a list" in "\n".join(schema(field("x", "a", "nested", fields=[field("b", "b")])).left_out)


def test_a_schema_that_leaves_nothing_to_run_is_refused():
    with pytest.raises(NotImportable, match="baseSelector"):
        schema(field("a", "a"), base="li[=]")
    with pytest.raises(NotImportable, match="no usable"):
        schema()
    with pytest.raises(NotImportable, match="not a web address"):
        schema(field("a", "a"), url="shop")
