from django.db import connection

from webcrawl_crawling import history
from webcrawl_crawling.deleting import delete_runs


def prices(**named):
    return [{"id": name, "price": price, "stock": 1} for name, price in named.items()]


def brief(changes):
    return sorted((one["kind"], one["key"]["id"]) for one in changes)


def test_the_feed_is_filtered_by_run_kind_and_field(shelf):
    first, second = shelf.run(prices(a=1, b=2, c=3)), shelf.run(prices(a=1, b=5, d=4))
    feed = "spiders/test/changes/"
    assert brief(shelf.every(feed, {"run": second.pk, "limit": 1})) == [
        ("added", "d"),
        ("changed", "b"),
        ("removed", "c"),
    ]
    assert len(shelf.every(feed, {"run": first.pk})) == 3
    assert [one["fields"] for one in shelf.every(feed, {"kind": "changed", "field": "price"})] == [["price"]]
    assert shelf.every(feed, {"kind": "changed", "field": "stock"}) == []
    assert [one["added"] for one in shelf.every("spiders/test/updates/")] == [3, 1]
    assert "added 1, changed 1 and removed 1" in shelf.ask(f"/runs/{second.pk}/").text
    assert "+150.0%" in shelf.ask("/spiders/test/changes/").text


def test_a_held_run_is_compared_with_any_other(shelf):
    first, held = shelf.run(prices(a=1, b=2, c=3)), shelf.run(prices(b=5, d=4), checks={"min_items": 9})
    assert held.state == "held"
    found = shelf.every("spiders/test/compare/", {"from": first.pk, "to": held.pk, "limit": 1})
    assert brief(found) == [("added", "d"), ("changed", "b"), ("removed", "a"), ("removed", "c")]
    assert f"Compare its items with run {first.pk}" in shelf.ask(f"/runs/{held.pk}/").text
    assert shelf.ask("spiders/test/compare/", {"from": first.pk, "to": 10**9}).json()["errors"][0]["field"] == "to"


def test_records_without_a_key_are_compared_with_their_repeats(shelf):
    runs = [shelf.run([{"id": "a"}] * count + [{"id": "b"}], key=[]) for count in (1, 4)]
    found = shelf.every("spiders/test/compare/", {"from": runs[0].pk, "to": runs[1].pk, "limit": 1})
    assert [(one["kind"], one["after"]) for one in found] == [("added", {"id": "a"})] * 3


def test_a_records_history_outlives_its_runs_and_its_removal(shelf):
    runs = [shelf.run(prices(a=price, b=0)) for price in (1, 2, 2)]
    path = f"spiders/test/items/{shelf.every('spiders/test/items/')[0]['id']}/"
    delete_runs(shelf.spider, runs[:2])
    record = shelf.get(path, {"source": "price"})
    assert [(one["kind"], one["after"]["price"]) for one in record["history"]] == [("changed", 2), ("added", 1)]
    assert record["source"]["url"] == shelf.site.url("/rows")
    shelf.run(prices(b=0))
    removed = shelf.get(path, {"source": "price"})
    assert (removed["removed"], removed["history"][0]["kind"]) == (True, "removed")
    assert removed["first_seen_at"] < removed["last_seen_at"] == record["last_seen_at"]
    assert "no longer stored" in removed["source"]["note"]


def test_each_set_of_params_has_its_own_data(shelf):
    for name in "xy":
        shelf.run(prices(**{name: 1}), overrides={"q": name}, params={"q": "default"})
    listed = shelf.every("spiders/test/datasets/")
    assert [shelf.ids("spiders/test/items/", {"dataset": one["id"]}) for one in listed] == [["x"], ["y"]]
    assert shelf.ids("spiders/test/items/", {"param.q": "x"}) == ["x"]
    assert shelf.ask("/spiders/test/data/").url.endswith(listed[1]["id"])


def test_records_are_found_by_key_without_a_pass_over_the_dataset(shelf):
    run = shelf.run(prices(a=1, b=2))
    first = shelf.every("spiders/test/items/")[0]["id"]
    if connection.vendor != "sqlite":  # Postgres chooses by statistics, and may read so small a table whole.
        return
    connection.connection.set_trace_callback((statements := []).append)
    shelf.get(f"spiders/test/items/{first}/")
    shelf.get(f"runs/{run.pk}/items/{run.items.first().pk}/")
    history.SQL["known_keys"]([(bytes([n]),) for n in range(8)], dataset=1, generation=1)
    connection.connection.set_trace_callback(None)
    asked = [one for one in statements if "datasets_revision" in one]
    plans = [step[3] for one in asked for step in connection.connection.execute(f"EXPLAIN QUERY PLAN {one}")]
    assert any("revision_by_key" in step for step in plans)
    assert not [step for step in plans if "revision_by_birth" in step]
