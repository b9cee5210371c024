import json

import pytest

from tests.support.install import json_lines
from tests.support.rules import cards, rules_for

ROW = {"name": "a", "url": "a | abs_url", "n": "a | int"}
LINKS = {"selector": "li", "follow": {"field": "url", "extract": {"fields": {"title": "h1"}}}}
NEXT = {"selector": "a.next"}


def test_the_preview_is_the_first_page_of_the_run(site, install):
    site.serve("/", cards("1", "x", after="<a class=next href=/more></a>"))
    for name in ("1", "x", "more"):
        site.serve(f"/{name}", f"<h1>{name}</h1>")
    name = install.write_rules(rules_for(site.url(), ROW, pagination=NEXT, **LINKS))
    shown = json.loads(install.run("preview", name).stdout)
    assert (shown["next"], site.hits("/more")) == ([site.url("/more")], 0)
    assert shown["fields"]["n"] == {"fill": 0.5, "errors": 1, "error": "'x' holds no number."}
    assert shown["items"] == json_lines(install.run("crawl", name).stdout)


def test_a_saved_page_needs_no_network(site, install):
    (install.folder / "page.html").write_text(cards("1", after="<a class=next href=2></a>"))
    name = install.write_rules(rules_for(site.url(), ROW, pagination=NEXT, **LINKS))
    shown = json.loads(install.run("preview", name, "--file", "page.html", "--url", site.url("/list/1")).stdout)
    assert shown["items"] == [{"name": "1", "url": site.url("/1"), "n": 1, "title": None}]
    assert (shown["next"], shown["unopened"], site.asked) == ([site.url("/list/2")], [site.url("/1")], [])


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_rules_file_is_read_as_editors_save_it(site, install, codec):
    url = site.serve("/", "<h1>x</h1>")
    text = f"# Preise für Küchengeräte\r\nsource: {{url: '{url}'}}\r\nextract:\r\n  fields:\r\n    größe: h1\r\n"
    (install.folder / "rules.yaml").write_bytes(text.encode(codec))
    assert json.loads(install.run("preview", "rules.yaml").stdout)["items"] == [{"größe": "x"}]


def test_a_page_that_cannot_be_read_exits_1(site, install):
    done = install.run("preview", install.write_rules(rules_for(site.url("/gone"), ROW)))
    assert (done.returncode, done.stdout) == (1, "")
    assert "404 Not Found. Check the URL" in done.stderr
