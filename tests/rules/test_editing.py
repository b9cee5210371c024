import random
from contextlib import suppress

import pytest
from selectolax.lexbor import LexborHTMLParser

from webcrawl import demo
from webcrawl.demo import shop
from webcrawl.rules import schema
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.editing import forms
from webcrawl.rules.editing.draft import Draft, EditError
from webcrawl.rules.editing.field_edits import FieldEdits
from webcrawl.rules.editing.picking import Picker, Selection
from webcrawl.rules.editing.scene import Scene, surface_of
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.proposing import open_as_it_is
from webcrawl.rules.schema.output import KEYS
from webcrawl.rules.yaml_text import parse_yaml

RULES = """# Top
name: 12:30
params: {zip: 010, v: 1.10, answer: NO}
source:
  url: 'https://example.com/'  # where
extract:
  fields:
    a: h1  # first
    # about b
    b: p | int
    c: {path: i, required: true}
  follow: {url: '/x/{b}', extract: {fields: {d: h2}}}
transform:
  - {type: filter, condition: "b > 1 and a != 'b'"}
key: [b]
"""


def edits_for(text):
    steps = load_rules(text).spider().steps
    return FieldEdits(Draft(text), steps, steps[0])


def test_an_untouched_draft_is_its_text():
    assert Draft(RULES).text == RULES


def test_a_rename_reaches_every_mention_and_no_text():
    edits = edits_for(RULES)
    edits.rename("b", "n")
    rules = load_rules(edits.draft.text).spider().rules
    assert (list(rules.extract.fields), rules.key, rules.extract.follow[0].url) == (["a", "n", "c"], ["n"], "/x/{n}")
    assert rules.transform[0].condition == "n > 1 and a != 'b'"
    with pytest.raises(EditError, match="already"):
        edits.rename("a", "d")


def test_a_rename_reaches_requests_checks_and_outputs_too():
    text = """
source: {url: "http://e.com/?s={since}"}
extract:
  fields: {was: id}
  follow:
    url: /details
    params: {id: "{was}"}
    json: {ids: [{id: "{was}"}], kind: was}  # a comment
    extract: {fields: {title: title}}
incremental: {field: was}
checks: {fill: {was: 0.9}}
output: {type: sql, upsert_keys: [was]}
"""
    edits = edits_for(text)
    edits.rename("was", "now")
    expected = text.replace("was", "now").replace("kind: now", "kind: was")
    assert load_rules(edits.draft.text).rules == load_rules(expected).rules
    assert "# a comment" in edits.draft.text


@pytest.mark.parametrize("seed", range(20))
def test_each_comment_stays_with_its_key_through_any_edits(seed):
    chance = random.Random(seed)
    fields = "".join(
        f"    # about {name}\n    {name}:\n      path: p  # path of {name}\n      type: int\n" for name in "abcde"
    )
    text = f"# about source\nsource:\n  url: http://e.com/\n  pagination: {{param: p}}\n\n# about extract\nextract:\n  fields:\n{fields}# about runtime\nruntime: {{}}\n# the end\n"
    first_names = {name: name for name in "abcde"}
    for turn in range(6):
        edits = edits_for(text)
        name = chance.choice(list(first_names))
        match chance.randrange(5):
            case 0:
                edits.change(name, "h1 | float")
            case 1:
                edits.move(name, chance.randrange(5))
            case 2:
                edits.rename(name, f"n{turn}")
                first_names[f"n{turn}"] = first_names.pop(name)
            case 3 if len(first_names) > 1:
                edits.remove(name)
                del first_names[name]
            case _:
                edits.draft.remove(("source", "pagination"))
                edits.draft.append(("extract", "follow"), {"url": "/x", "extract": {"fields": {f"f{turn}": "p"}}})
        text = edits.draft.text
    pairs = [(f"    # about {first}\n    {name}:\n", f"# path of {first}") for name, first in first_names.items()]
    assert all(above in text and beside in text for above, beside in pairs), text
    assert all(
        part in text
        for part in ("# about source\nsource:", "\n\n# about extract\nextract:", "# about runtime\nruntime:")
    )
    assert (text.count("    # about"), text.endswith("# the end\n")) == (len(first_names), True)


def test_a_hash_inside_a_text_is_no_comment():
    text = "description: |\n  one\n  # two\nname: x\n"
    assert Draft(text).text == text


def test_the_form_reaches_every_setting_and_gives_back_what_it_shows():
    data = parse_yaml(RULES).data
    groups = forms.groups(data, ("extract", "follow", 0, "extract"), "d") + forms.groups(data, ("extract",), "c")
    sections = [one for one in vars(schema).values() if isinstance(one, type) and issubclass(one, schema.Section)]
    keys = {info.alias or name for section in sections for name, info in section.model_fields.items()}
    for kind in ("map", "dedupe"):
        groups += [
            group
            for group in forms.groups({"transform": {"type": kind}}, ("extract",), None)
            if group.at[:1] == ("transform",)
        ]
    outputs = forms.groups({"output": [{"type": kind} for kind in [*KEYS, "plug-in"]]}, ("extract",), None)
    queue = forms.groups({"source": {"queue": "urls", "actions": ["scroll"]}}, ("extract",), None)
    shown = {part for group in groups + queue + outputs for control in group.controls for part in control.at}
    assert keys - shown == set()
    draft = Draft(RULES)
    for control in (
        control
        for group in groups
        for control in group.controls
        if control.value and control.value not in ("map", "dedupe")
    ):
        forms.set_from_form(draft, control.at, control.kind, control.value)
    assert load_rules(draft.text).rules == load_rules(RULES).rules
    assert str(load_rules(draft.text).rules.params["v"]) == "1.10"


PAGES = {
    "html": shop.render("").text,
    "json": '{"a":{"items":[{"id":1,"x y":{"z":[1,2]},"u":"/1"},{"id":2,"it\'s":null}]},"next":"/2","c":"k"}',
    "xml": '<rss xmlns:d="urn:d"><item><t>1</t><d:c k="v">a</d:c><g>x</g><g>y</g></item><item><t>2</t></item></rss>',
}


@pytest.mark.parametrize("kind", PAGES)
@pytest.mark.parametrize("seed", range(4))
def test_any_clicks_leave_rules_that_compile_and_read_what_was_clicked(kind, seed):
    chance, selection = random.Random(seed), Selection()
    text = (
        demo.spider_rules()
        if kind == "html"
        else "source: {url: 'http://e.com/'}\nextract: {fields: {page: 'page:url'}}"
    )
    surface = surface_of(open_as_it_is(Response(shop.URL, PAGES[kind].encode(), "", 0)))
    for _ in range(25):
        edits, part = edits_for(text), chance.randrange(8 if kind == "html" else 0, surface.size)
        picker, turn = Picker(Scene(edits.step, surface), edits, selection), chance.random()
        name = chance.choice(list(edits.step.extract.fields))
        with suppress(EditError):
            if turn < 0.6:
                selection = picker.pick_field(part)
            elif turn < 0.7:
                picker.selection, selection = Selection(), Selection()
                picker.pick_record(part)
            elif turn < 0.8:
                picker.pick_next(part)
            elif turn < 0.9:
                picker.selection = Selection()
                selection = picker.step_field(name, up=chance.random() < 0.5)
            else:
                edits.remove(name)
                selection = Selection()
            text = edits.draft.text
            if turn < 0.6 and selection.include:
                assert set(selection.include) <= set(Scene(edits_for(text).step, surface).parts_of(selection.field)), (
                    text
                )


def test_no_mix_of_markup_leaves_anything_active_in_a_snapshot():
    pieces = [
        "<script>x()</script>", "<img src=//e.com/i onerror=x()>", "<svg>", "</svg>", "<style>", "</style>", "<math>", "<table>",
        "<noscript>", "<p title='</noscript><img src=x onerror=x()>'>", "<a href=javascript:x()>", "<iframe srcdoc=x>", "<!--", "-->",
        "<meta http-equiv=refresh content=0>", "<form action=//e.com>", "<textarea>", "</textarea>", "<title>", "<template>", "<desc>",
        "<link rel=preconnect href=//e.com>", "<link rel='stylesheet preconnect' href=s>", "<select>", "&lt;script&gt;", "<b data-wc=1>",
    ]  # fmt: skip
    chance = random.Random(8)
    for _ in range(1500):
        page = "<html>" + "".join(chance.choices(pieces, k=chance.randint(1, 8)))
        document = HtmlDocument(Response("http://e.com/", page.encode(), "text/html", 0), Reading())
        shown = LexborHTMLParser(surface_of(document).render(lambda _: "/asset"), scripting=True)
        for element in shown.css("*"):
            assert element.tag not in ("script", "iframe", "meta", "base", "object"), page
            for name, value in element.attributes.items():
                assert not name.startswith("on"), page
                assert name not in ("src", "href", "action", "srcdoc") or value in ("/asset", "#"), page


def test_the_settings_have_one_group_for_signing_in():
    assert [group.title for group in forms.groups({}, ("extract",), None)].count("Sign-in") == 1
