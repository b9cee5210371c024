import json
import random
from itertools import islice
from urllib.parse import urlencode

import pytest
from django.db import transaction
from django.http import QueryDict

from webcrawl.rules.interface import Record
from webcrawl_datasets.browsing import finding, lookups, tables
from webcrawl_datasets.browsing.selection import selection_of
from webcrawl_items.storing import ItemWriter
from webcrawl_runs.models import Run

DATA = "spiders/test/items/"
BIG = 123456789012345678901234
ROWS = [
    {"id": 1, "title": "Red KETTLE", "price": 9.5, "tags": ["new", "水壶"], "day": "2025-01-31T10:00:00"},
    {"id": 2, "title": "不锈钢水壶 100%", "price": 10, "tags": [], "day": "2025-02-01"},
    {"id": 3, "title": 'Чайник "Éte"', "price": None, "tags": [{"price": 77, "by": "Oak"}], "day": None},
    {"id": BIG, "title": "a title", "price": 120, "tags": ["new"], "day": "soon"},
]
ASKED = [
    ({"q": "kettle"}, [1]),
    ({"q": "水壶"}, [1, 2]),
    ({"q": "чАЙНИК éTE"}, [3]),
    ({"q": "title"}, [BIG]),
    ({"q": "price"}, []),
    ({"q": "by"}, []),
    ({"q": "oak"}, [3]),
    ({"q": "%"}, [2]),
    ({"q": '"kettle red"'}, []),
    ({"q": "kettle red"}, [1]),
    ({"filter.price.min": "10"}, [2, BIG]),
    ({"filter.price.min": "9.5", "filter.price.max": "100"}, [1, 2]),
    ({"filter.price.is": "10.0"}, [2]),
    ({"filter.price.empty": "true"}, [3]),
    ({"filter.tags.empty": "false"}, [1, 3, BIG]),
    ({"filter.tags.is": "new"}, [1, BIG]),
    ({"filter.tags.not": "new"}, [2, 3]),
    ({"filter.title.contains": "水壶"}, [2]),
    ({"filter.day.max": "2025-01-31"}, [1]),
    ({"filter.day.min": "2025-02"}, [2]),
    ({"filter.id.is": [BIG, 2]}, [2, BIG]),
    ({"filter.id.is": BIG + 1}, []),
    ({"sort": "price"}, [1, 2, BIG, 3]),
    ({"sort": "-price"}, [BIG, 2, 1, 3]),
    ({"sort": "title", "q": "e"}, [BIG, 1, 3]),
]


@pytest.fixture(params=[10**6, 0], ids=["as small", "as large"])
def scanning(request, monkeypatch):
    """So that a few rows take the paths that a million do."""
    monkeypatch.setattr(finding, "CHUNK", 2)
    for module in (finding, tables):
        monkeypatch.setattr(module, "LARGE", request.param)


def exported(table, query):
    return [row.data for chunk in finding.chunks(table, selection_of(query, table.fields)) for row in chunk]


def test_a_run_and_a_dataset_are_searched_filtered_and_sorted_alike(shelf, scanning):
    run = shelf.run(ROWS)
    for query, right in ASKED:
        for path in (DATA, f"runs/{run.pk}/items/"):
            assert shelf.ids(path, query | {"limit": 1}) == right, query
    assert shelf.every(DATA, {"columns": "price,id"})[3]["data"] == {"price": 120, "id": BIG}


def test_the_database_never_leaves_out_what_a_filter_passes(shelf, scanning):
    rng, names = random.Random(1), ["a", 'b "c', "价.格"]
    plain = [
        None,
        "",
        0,
        5,
        -5.5,
        5.0,
        1e-7,
        1e22,
        BIG,
        True,
        False,
        "5",
        "a",
        "A\\b",
        "Σς",
        "x[*",
        "2025-03-04",
        "_\n",
    ]
    values = [*plain, [], {}, *([one, "q"] for one in plain), *({"a": one} for one in plain)]
    rows = [{"id": n} | {name: rng.choice(values) for name in names} for n in range(120)]
    run = shelf.run(rows)
    texts = [*(one if isinstance(one, str) else json.dumps(one) for one in plain[2:]), "σ", "e", "1e-7", "\\"]
    for _ in range(80):
        name, test = rng.choice(names), rng.choice(["is", "not", "contains", "min", "max", "empty", "q"])
        bounds = ["5", "-5.5", str(BIG), "0", "2025-03"]
        text = rng.choice(["true", "false"] if test == "empty" else bounds if test in ("min", "max") else texts)
        asked = {"q" if test == "q" else f"filter.{name}.{test}": text, "sort": rng.choice(["", name, f"-{name}"])}
        query = QueryDict(urlencode(asked))
        table = lookups.table_of(query, **rng.choice([{"name": "test"}, {"run_id": run.pk}]))
        selection = selection_of(query, table.fields)
        right = [row.data["id"] for row in table.after(b"", 0, 999) if selection.passes(row.data)]
        whole = [data["id"] for data in exported(table, query)]
        assert sorted(whole) == right, asked
        if rng.random() < 0.2:
            assert shelf.ids(DATA, asked | {"limit": 17}) == whole, asked


def test_paging_stays_with_the_data_that_it_began_on(shelf):
    shelf.run([{"id": n, "price": n} for n in range(6)])
    first = shelf.get(DATA, {"sort": "price", "limit": 3})
    shelf.run([{"id": n, "price": -n} for n in range(6)])
    assert shelf.ids(first["next"]) == [3, 4, 5]


@pytest.mark.parametrize("asked", ["", "filter.odd.is=true", "filter.odd.is=true&sort=-id"])
def test_x6_an_export_gives_each_item_once_while_the_run_adds_more(shelf, scanning, asked):
    run = shelf.start([{"id": 0, "odd": False}])
    writer = ItemWriter(run.pk, run.spider_id, run.report, 0)

    def add(numbers):
        writer.add([(Record({"id": n, "odd": n % 2 == 1}, f"{n:04}", "u", None), 0, 0.0) for n in numbers], None)

    add(start := range(0, 90, 3))
    table, later, seen = lookups.table_of(QueryDict(), run_id=run.pk), iter(range(1, 900, 3)), []
    for chunk in finding.chunks(table, selection_of(QueryDict(asked), table.fields)):
        assert len(chunk) <= finding.CHUNK
        seen += [row.data["id"] for row in chunk]
        add([next(later)])
    assert len(seen) == len(set(seen))
    assert {n for n in seen if n % 3 == 0} == {n for n in start if n % 2 or not asked}


def test_x6_a_large_export_is_whole_and_its_memory_flat(shelf):
    run = shelf.start([{"id": 0, "odd": False}])
    writer, later, seen = ItemWriter(run.pk, run.spider_id, run.report, 0), iter(range(1, 400_000, 2000)), 0

    @transaction.atomic
    def add(numbers):
        writer.add(
            [(Record({"id": n, "odd": n % 2 == 1}, f"{n:06}", "u", n.to_bytes(16)), 0, 0.0) for n in numbers], None
        )

    for start in range(0, 400_000, 20_000):
        add(range(start, start + 20_000, 2))
    Run.objects.filter(pk=run.pk).update(item_count=writer.count)
    table = lookups.table_of(QueryDict(), run_id=run.pk)
    for chunk in finding.chunks(table, selection_of(QueryDict("filter.odd.is=false"), table.fields)):
        assert len(chunk) <= finding.CHUNK
        assert [row.data["id"] for row in chunk] == list(range(seen * 2, (seen := seen + len(chunk)) * 2, 2))
        add(islice(later, 1))
    assert seen == 200_000


def test_fields_are_summed_up(shelf):
    shelf.run(ROWS)
    stats = shelf.get("spiders/test/fields/")
    price, tags, day = (stats["fields"][name] for name in ("price", "tags", "day"))
    assert (stats["count"], stats["sampled"], price["type"], price["fill"]) == (4, None, "number", 0.75)
    assert [bar for bar in price["histogram"] if bar["count"]] == [
        {"min": 9.5, "max": 10, "count": 2},
        {"min": 120, "max": 120, "count": 1},
    ]
    assert (tags["top"][0], day["type"], day["max"]) == ({"value": "new", "count": 2}, "date", "2025-02-01")
    assert stats["fields"]["id"]["max"] == BIG
    assert shelf.get("spiders/test/fields/", {"q": "水壶"})["count"] == 2


def test_bad_input_is_named_and_odd_input_is_harmless(shelf):
    run = shelf.run(ROWS)
    for query, says in [
        ({"filter.prise.min": 1}, "price"),
        ({"filter.price.over": 1}, "filter.FIELD.TEST"),
        ({"filter.price.min": "cheap"}, "1299.5"),
        ({"sort": "x"}, "no field"),
        ({"columns": "id,x"}, "no field"),
        ({"cursor": "WzFd"}, "not valid"),
        ({"q": "a " * 99}, "at most"),
    ]:
        answer = shelf.ask(DATA, query)
        assert (answer.status_code, says in answer.json()["detail"]) == (400, True), query
        assert shelf.ask(f"/runs/{run.pk}/items/", query).status_code == 400
    for text in ("\0", "9" * 400, "'{}%s\\", "²"):
        for key in ("q", "filter.price.min", "filter.id.is", "dataset", "record", "field", "run", "cursor", "from"):
            for path in ("data/", "data/panel/", "data/count/", "changes/", "changes/compare/"):
                assert shelf.ask(f"/spiders/test/{path}", {key: text}).status_code < 500
