"""The examples of the reference pages, as they are printed."""

import json
import re
import zipfile

import pytest

from tests.whole.test_how_tos import DOCS, block, shell
from webcrawl.rules.loading import load_rules
from webcrawl.rules.yaml_text import dump_yaml, parse_yaml

RULES = {
    "name": "shop",
    "source": {"url": "http://shop.webcrawl.example/"},
    "extract": {"selector": ".product", "fields": {"title": "h2", "url": "h2 a | abs_url"}},
}


@pytest.mark.parametrize(("page", "place"), [("destinations.md", None), ("proxies.md", None), ("limits.md", "source")])
def test_a_part_of_rules_compiles_in_its_place(page, place):
    part = parse_yaml(block(page, "yaml")).data
    whole = RULES | ({place: RULES[place] | part} if place else part)
    assert list(load_rules(dump_yaml(whole)).spider().start())


def test_the_json_is_json():
    blocks = [
        one for page in DOCS.glob("*.md") for one in re.findall(r"```json\n(.*?)```", page.read_text(), re.DOTALL)
    ]
    assert len(list(map(json.loads, blocks))) >= 5


def test_the_commands_work_one_after_another(install):
    server = install.serve()
    install.write_rules(dump_yaml(RULES), "shop.yaml")
    swaps = {
        "http://127.0.0.1:8000": server.url,
        "https://crawl.example.com WEBCRAWL_TOKEN=...": f"{server.url} WEBCRAWL_TOKEN=$TOKEN",
        "webcrawl secret": "echo a-long-value | webcrawl secret",
    }
    pages = ("api", "schedules", "accounts", "exports", "secrets", "client", "storage")
    shell(install, "".join(block(f"{page}.md", "sh", swaps) for page in pages))

    assert server.get("runs/1/")["state"] == "succeeded"
    assert len(server.every("schedules/?spider=shop")) == 2
    assert [one["hosts"] for one in server.every("secrets/")] == [["api.example.com"]]
    assert zipfile.is_zipfile(install.folder / "shop.xlsx")
    assert (install.folder / "shop.parquet").read_bytes().startswith(b"PAR1")
    assert load_rules((install.folder / "spiders/shop.yaml").read_text()).rules.name == "shop"
    assert (install.folder / "webcrawl.backup").stat().st_size
