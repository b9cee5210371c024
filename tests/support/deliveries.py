"""A spider whose site a test stocks, and the promises that every database among the destinations keeps."""

import json

from tests.support.rules import rules_for
from webcrawl_deliveries.leases import next_in_turn
from webcrawl_deliveries.sending import attempt
from webcrawl_runs.services import start_run
from webcrawl_spiders.services import save_spider


def rules_of(url, output, fields=("id", "v"), **keys):
    paths = {name: f"$.f{at}" for at, name in enumerate(fields)}
    return rules_for(url, paths, **{"name": "shop", "root": "items", "key": ["id"], **keys}, output=output)


def stock(site, rows):
    return site.serve("/shop", {"items": [{f"f{at}": value for at, value in enumerate(row)} for row in rows]})


def send_all():
    """Tries each delivery that has its turn, once, whether or not it is due."""
    tried = set()
    while waiting := set(next_in_turn().values_list("pk", flat=True)) - tried:
        for delivery_id in sorted(waiting):
            attempt(delivery_id, only_if_due=False)
        tried |= waiting


class Shop:
    def __init__(self, site, work):
        self.site, self.work, self.spider = site, work, None

    def crawl(self, rows, output, fields=("id", "v"), **keys):
        rules = rules_of(stock(self.site, rows), output, fields, **keys)
        version = save_spider(json.dumps(rules), None, self.spider)
        self.spider = version.spider
        return self.work(start_run(version, {}, None))

    def deliver(self, *arguments, state="delivered", **keys):
        run = self.crawl(*arguments, **keys)
        send_all()
        delivery = run.deliveries.get()
        assert delivery.state == state, (delivery.error, delivery.refusals)
        return delivery


def forget_progress(delivery):
    """As if its sender had died before it could note anything."""
    type(delivery).objects.filter(pk=delivery.pk).update(state="waiting", cursor=None, sent=0)


def check_modes(shop, output, place, read):
    """`read` gives the documents in a table, collection or index."""

    def rows(name):
        return sorted((one["id"], one["v"], *filter(None, [one.get("_change")])) for one in read(name))

    ways = {
        "upserted": {},
        "inserted": {"mode": "insert"},
        "replaced": {"mode": "replace"},
        "mirrored": {"send": "changes"},
        "logged": {"send": "changes", "mode": "insert"},
    }
    outputs = [{**output, place: name, "batch_size": 2, **way} for name, way in ways.items()]
    first, second = [(1, "a"), (2, "b"), (3, "c")], [(1, "a"), (2, "B"), (4, "d")]
    for stocked in (first, second):
        run = shop.crawl(stocked, outputs)
        for _ in range(2):
            send_all()
            assert {(one.state, one.error) for one in run.deliveries.all()} == {("delivered", "")}
            list(map(forget_progress, run.deliveries.all()))
        run.deliveries.update(state="delivered")
    assert rows("upserted") == [(1, "a"), (2, "B"), (3, "c"), (4, "d")]
    assert rows("inserted") == sorted(first + second)
    assert rows("replaced") == rows("mirrored") == second
    changes = [(2, "B", "changed"), (3, "c", "removed"), (4, "d", "added")]
    assert rows("logged") == sorted([(*row, "added") for row in first] + changes)


HOSTILE = ['a"; DROP TABLE shop; --', "b`) VALUES (%s) ?", "100%", "select", "$set.x", "价格"]


def check_columns(shop, output, query):
    """`query` gives a statement's rows as dicts."""
    fields = ["id", "price", "code", "ok", "tags", "late", *HOSTILE, "Size", "size", "x" * 80, "😀"]
    rest = [*HOSTILE, "L", "s", "long", "🙂"]
    shop.deliver([(1, 5, 7, True, ["a"], None, *rest)], output, fields)
    [row] = query("SELECT * FROM shop")
    assert (row["price"], row["code"], row["ok"], "late" in row) == (5, 7, True, False)
    assert row["tags"] in (["a"], '["a"]')
    assert [row[name] for name in HOSTILE] == HOSTILE
    assert {"L", "s", "long", "🙂"} <= set(map(str, row.values()))
    shop.deliver([(2, 2.5, "007", False, [], 10**30, *rest)], output, fields, checks={"fill": 0})
    rows = query("SELECT price, code, late FROM shop ORDER BY id")
    assert [tuple(row.values()) for row in rows] == [(5, "7", None), (2.5, "007", str(10**30))]


def check_own_table(shop, output, query):
    query("CREATE TABLE shop (id bigint PRIMARY KEY, v bigint CHECK (v > 0), note varchar(9))")
    query("INSERT INTO shop VALUES (1, 1, 'mine')")
    delivery = shop.deliver([(1, 10), (2, -5), (3, 30)], output, state="partial")
    assert (delivery.sent, delivery.refused, delivery.refusals[0]["record"]) == (2, 1, '{"id":2}')
    rows = query("SELECT id, v, note FROM shop ORDER BY id")
    assert [tuple(row.values()) for row in rows] == [(1, 10, "mine"), (3, 30, None)]
