import random
from collections import Counter

import pytest
from django.db.models import F

from webcrawl_datasets.browsing import finding, sampling
from webcrawl_items.models import Item

ROWS = [{"id": n, "half": n % 2 or None, "price": n // 4} for n in range(3000)]


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    for name, value in {"EXACT": 300, "SAMPLE": 200, "HUGE": 2000, "ENOUGH": 40, "ROWS_PER_GUESS": 1}.items():
        monkeypatch.setattr(sampling, name, value)


def test_a_huge_table_is_judged_from_all_over_it_without_a_pass(shelf, monkeypatch):
    shelf.run([{"id": -n, "half": 7, "price": -1} for n in range(1, 500)] + ROWS[:2500])
    run = shelf.run(ROWS)
    monkeypatch.delattr(finding, "candidates")
    for path in ("spiders/test/fields/", f"runs/{run.pk}/fields/"):
        stats = shelf.get(path)
        half, price = stats["fields"]["half"], stats["fields"]["price"]
        assert (stats["count"], 150 < stats["sampled"] < 250, 0.4 < half["fill"] < 0.6) == (3000, True, True)
        assert ([one["value"] for one in half["top"]], price["top"]) == (["1"], [])
        assert (0 <= price["min"] < 30, price["max"] > 720) == (True, True)
        narrowed = shelf.get(path, {"filter.id.min": 1000})
        assert (1700 < narrowed["count"] < 2300, bool(narrowed["sampled"])) == (True, True)
        assert narrowed["fields"]["id"]["min"] >= 1000


def test_a_few_matches_in_a_huge_table_are_counted_exactly_and_more_are_sampled(shelf):
    run = shelf.run(ROWS)
    few, more = (shelf.get(f"runs/{run.pk}/fields/", {"filter.id.max": last}) for last in (299, 399))
    assert (few["count"], few["sampled"], few["fields"]["half"]["top"]) == (300, None, [{"value": "1", "count": 150}])
    assert (more["count"], more["sampled"], more["fields"]["id"]["max"] > 390) == (400, 200, True)
    assert shelf.ask("/spiders/test/data/count/").json() == {"count": 3000, "sampled": None, "fields": {}}


def test_a_few_matches_are_counted_exactly_however_many_records_look_like_them(shelf):
    run = shelf.run([{"id": n, "title": "lamp", "tags": ["lamp" if n < 7 else "new"]} for n in range(1000)])
    stats = shelf.get(f"runs/{run.pk}/fields/", {"filter.tags.is": "lamp"})
    assert (stats["count"], stats["sampled"]) == (7, None)


def test_items_that_lie_apart_from_the_rest_of_their_run_are_not_overlooked(shelf):
    run = shelf.run(ROWS)
    ids = list(Item.objects.filter(run=run).order_by("position").values_list("pk", flat=True))
    Item.objects.filter(pk__range=(ids[1000], ids[1599])).update(id=F("id") + 10**6, key=b"\xff" * 16)
    stats = shelf.get(f"runs/{run.pk}/fields/")
    assert all(bar["count"] for bar in stats["fields"]["id"]["histogram"])
    assert 2200 < shelf.get(f"runs/{run.pk}/fields/", {"unique": "true"})["count"] < 2600


def test_values_are_counted_as_they_are_spelled(shelf):
    values = [0, 0.0, 1, 1.5, True, False, "1", "", None, [], {}, [1, "1", None, [2]], {"a": 1}, "2025-13-01"]
    drawn = random.Random(1).choices(values, k=200)
    shelf.run([{"id": n, "value": value} for n, value in enumerate(drawn)])
    field, met = shelf.get("spiders/test/fields/")["fields"]["value"], Counter(map(repr, drawn))
    assert field["fill"] == (200 - sum(met[blank] for blank in ("''", "None", "[]", "{}"))) / 200
    assert {one["value"]: one["count"] for one in field["top"]} == {
        **{text.lower().strip("'"): met[text] for text in ("0", "0.0", "1.5", "True", "False", "'2025-13-01'")},
        "1": met["1"] + met["'1'"] + met["[1, '1', None, [2]]"],
    }
