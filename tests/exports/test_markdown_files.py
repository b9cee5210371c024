import io
import json
import zipfile
from types import SimpleNamespace

from ruamel.yaml import YAML

from webcrawl_items.exports import export


def files_of(*records):
    rows = [SimpleNamespace(json=json.dumps(one), data=one) for one in records]
    columns = list(dict.fromkeys(name for one in records for name in one))
    with zipfile.ZipFile(io.BytesIO(b"".join(export(iter([rows]), columns, "zip")))) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_a_record_is_its_text_under_front_matter():
    fields = {"title": 'A: "b"\n---', "url": "https://a.example/guide/intro.html?v=1", "two words": [1, None]}
    _, front, body = files_of(fields | {"content": "# Intro"})["guide/intro.md"].split("---\n")
    assert (YAML(typ="safe").load(front), body) == (fields, "\n# Intro\n")


def test_every_record_gets_a_file_of_its_own_inside_the_folder():
    paths = ["", "/a/", "/A/index.html", "/../%2e%2e/..%5Cx", "/" + "长" * 300]
    records = [{"url": f"http://a.example{path}"} for path in paths]
    names = list(files_of(*records, {"url": 7}, {"url": "http://a.example/6"}))
    assert names == ["index.md", "a/index.md", "A/index~3.md", "x.md", "长" * 60 + ".md", "6.md", "6~7.md"]
