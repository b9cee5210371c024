import json
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from webcrawl.rules.importers import NotImportable, import_rules
from webcrawl.rules.yaml_text import parse_yaml

SCHEMA = {
    "name": "Lamps",
    "baseSelector": "li",
    "fields": [
        {"name": "a", "selector": "a", "type": ["attribute", "regex"], "attribute": "href", "pattern": "(x)", "group": 1},
        {"name": "b", "selector": "b", "type": "list", "source": "+ li", "fields": [{"name": "c", "default": "-"}]},
    ],
}  # fmt: skip
SITEMAP = {
    "_id": "lamps",
    "startUrl": ["https://example.com/[1-3]"],
    "selectors": [
        {"id": "row", "type": "SelectorElement", "selector": "li", "parentSelectors": ["_root", "next"], "multiple": True},
        {"id": "next", "type": "SelectorLink", "selector": "a:last", "parentSelectors": ["_root", "next"], "multiple": True},
        {"id": "link", "type": "SelectorLink", "selector": "a", "parentSelectors": ["row"]},
        {"id": "text", "type": "SelectorText", "selector": "p", "parentSelectors": ["link"], "regex": "x"},
        {"id": "table", "type": "SelectorTable", "selector": "table", "parentSelectors": ["link"], "columns": [{"header": "A"}]},
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("curl 'https://example.com/' \\\n  -H 'A: b'\n", "cURL command"),
        ('curl ^"https://example.com/^" ^\n  -H ^"A: b^"\n', "cURL command"),
        (json.dumps(SITEMAP, indent=2), "Web Scraper sitemap"),
        (json.dumps(SCHEMA, indent=2), "Crawl4AI schema"),
    ],
)
def test_the_format_is_told_and_a_file_saved_on_windows_reads_the_same(text, kind):
    assert import_rules(text).kind == kind
    assert import_rules("\ufeff" + text.replace("\n", "\r\n")) == import_rules(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "nothing to import"),
        ('$session = New-Object X\nInvoke-WebRequest -Uri "https://example.com/"', "PowerShell.*Copy as cURL"),
        ('await fetch("https://example.com/", {});', "Copy as fetch.*Copy as cURL"),
        ('{\n"baseSelector": "li",\n"fields": [}', "Line 3.*not valid JSON"),
        ('{"log": {}}', "neither a Web Scraper sitemap"),
        ("[1]", "neither a Web Scraper sitemap"),
        ("https://example.com/", "only an address"),
        ("<urlset></urlset>", "HTML or XML"),
        ("name: a\nsource:\n  url: https://example.com/", "rules already"),
        ("hello", "not in a known format"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("curl " + "é" * 500_001, "larger than 1 MB", id="large"),
    ],
)
def test_anything_else_is_refused_with_its_cause(text, message):
    with pytest.raises(NotImportable, match=message):
        import_rules(text)


def damaged(value, chance):
    if chance.random() < 0.06:
        return chance.choice([None, "", 0, True, [], {}, [[]], [{}], "_root", "_parent_", "link", "a[", ":eq(", "a|b", "\ud800", "/", "x::y", ",", "$x", "column:a", "jsonld:a"])  # fmt: skip
    if isinstance(value, dict):
        return {name: damaged(element, chance) for name, element in value.items()}
    return [damaged(element, chance) for element in value] if isinstance(value, list) else value


@pytest.mark.parametrize("export", [SCHEMA, SITEMAP], ids=["schema", "sitemap"])
def test_a_damaged_export_is_imported_or_refused(export):
    for seed in range(300):
        with suppress(NotImportable):
            assert import_rules(json.dumps(damaged(export, random.Random(seed)))).rules["name"]


def test_the_example_in_the_manual_gives_the_rules_that_it_shows():
    manual = (Path(__file__).parents[2] / "docs" / "importing.md").read_text()
    command, rules = re.search(r"```bash\n(curl .*?)```.*?```yaml\n(.*?)```", manual, re.DOTALL).groups()
    assert import_rules(command).rules == parse_yaml(rules).data
