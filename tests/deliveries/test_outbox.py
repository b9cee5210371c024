import json
import random
import sys
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from tests.support.deliveries import forget_progress, send_all
from tests.support.install import wait_until
from tests.support.postgres import free_port
from tests.support.site import Reply, redirect
from webcrawl.errors import Conflict
from webcrawl_crawling.accepting import accept_run
from webcrawl_crawling.deleting import delete_runs
from webcrawl_deliveries import outbox, sending
from webcrawl_deliveries.models import Delivery
from webcrawl_deliveries.pruning import prune_deliveries
from webcrawl_deliveries.senders.base import Entry
from webcrawl_deliveries.upkeep import start_due_deliveries

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


@pytest.fixture
def hook(other_site):
    return {"type": "webhook", "url": other_site.serve("/hook", "ok")}


def received(site):
    return [(one["kind"], *one["data"].values()) for asked in site.asked for one in asked.json["data"]["records"]]


def test_a_webhook_is_signed_and_a_repeat_has_the_same_id(shop, hook, other_site):
    other_site.serve("/hook", Reply(status=503, headers={"Retry-After": "900"}), "ok")
    delivery = shop.deliver([(1, "é")], hook | {"secret": SECRET}, state="waiting")
    assert (delivery.error, (delivery.due_at - delivery.created_at).total_seconds() > 890) == (
        "The server answered 503.",
        True,
    )
    send_all()
    first, second = other_site.asked
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert Webhook(SECRET).verify(second.body, dict(second.headers))["data"]["records"][0]["data"] == {
        "id": 1,
        "v": "é",
    }
    assert SECRET not in shop.spider.latest_version().text


def test_deliveries_go_in_order_resume_and_outlive_their_runs(shop, hook, other_site):
    other_site.serve("/hook", "ok", Reply(status=500), Reply(status=500), "ok")
    output = hook | {"batch_size": 1}
    first = shop.deliver([(1, "a"), (2, "a")], output, state="waiting")
    second = shop.deliver([(1, "b")], output, state="waiting")
    delete_runs(shop.spider, [first.run, second.run])
    send_all()
    assert [row[1:] for row in received(other_site)] == [(1, "a"), *[(2, "a")] * 3, (1, "b")]


def test_only_an_accepted_run_is_delivered(shop, hook):
    run = shop.crawl([(1, "a")], hook, checks={"min_items": 2})
    assert (run.state, run.deliveries.count()) == ("held", 0)
    assert accept_run(run.pk, "ann").deliveries.count() == 1


def test_a_run_that_was_cut_short_sends_only_what_it_saw(shop, hook, other_site):
    shop.crawl([(1, "a"), (2, "a"), (3, "a")], [])
    for first in (1, 2):
        shop.crawl([(first, "a"), (9, "a")], hook, runtime={"max_items": 1})
    send_all()
    assert received(other_site) == [("item", 1, "a"), ("item", 2, "a")]


@pytest.mark.parametrize("seed", range(3))
def test_changes_add_up_to_the_dataset_whatever_fails(shop, hook, other_site, seed):
    chance, copy = random.Random(seed), {}

    def receive(asked):
        if is_failing and chance.random() < 0.3:
            return Reply(status=chance.choice([410, 500]))
        for one in asked.json["data"]["records"]:
            copy[one["data"]["id"]] = None if one["kind"] == "removed" else one["data"]["v"]
        return "ok"

    other_site.serve("/hook", receive)
    for turn in range(5):
        is_failing = turn < 4
        rows = {key: chance.choice("ab") for key in chance.sample(range(6), 4)}
        shop.crawl(list(rows.items()), hook | {"send": "changes", "batch_size": 2})
        send_all()
    assert {key: value for key, value in copy.items() if value} == rows


def test_a_redelivery_is_exact_and_never_overwrites_newer_data(shop, hook, other_site, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBCRAWL_DESTINATION_SQL", f"sqlite:///{tmp_path}/out.db")
    runs = [shop.crawl([(1, value)], [hook | {"send": "changes"}, {"type": "sql"}]) for value in "abc"]
    send_all()
    to_hook, to_table = runs[1].deliveries.order_by("pk")
    outbox.redeliver(to_hook)
    send_all()
    assert other_site.asked[-1].json["data"] == other_site.asked[1].json["data"]
    assert other_site.asked[-1].json["data"]["records"][0]["before"] == {"id": 1, "v": "a"}
    with pytest.raises(Conflict, match="newer data"):
        outbox.redeliver(to_table)


def test_a_cancelled_delivery_stops_at_its_next_batch(shop, hook, other_site):
    from django.db import connection

    other_site.serve("/hook", lambda _: (outbox.cancel(Delivery.objects.get()), connection.close(), "ok")[-1])
    shop.deliver([(1, "a"), (2, "b")], hook | {"batch_size": 1}, state="cancelled")
    assert len(other_site.asked) == 1


def test_a_dead_destination_blocks_no_other(shop, hook, other_site):
    run = shop.crawl([(1, "a")], [{"type": "webhook", "url": f"http://127.0.0.1:{free_port()}/"}, hook])
    start_due_deliveries()
    start_due_deliveries()
    states = run.deliveries.order_by("pk").values_list("state", "failures")
    wait_until(lambda: list(states.all()) == [("waiting", 1), ("delivered", 0)])
    assert len(other_site.asked) == 1


def test_a_record_that_is_too_large_is_refused_alone(shop, hook, other_site):
    other_site.serve("/hook", lambda asked: Reply(status=413 if len(asked.body) > 5000 else 200))
    delivery = shop.deliver([(1, "a"), (2, "b" * 6000), (3, "c")], hook, state="partial")
    assert (delivery.sent, delivery.refused, "413" in delivery.refusals[0]["error"]) == (2, 1, True)


def test_a_redirect_is_not_followed(shop, hook, other_site):
    other_site.serve("/hook", redirect("/elsewhere", 307))
    assert "final address" in shop.deliver([(1, "a")], hook, state="waiting").error
    assert other_site.targets == ["/hook"]


def test_redis_gets_each_record_once_although_a_batch_is_repeated(shop, redis, monkeypatch):
    from webcrawl_deliveries.senders.queues import Redis

    with monkeypatch.context() as dying:
        dying.setattr(Redis, "finish", lambda _: 1 / 0)
        forget_progress(shop.deliver([(1, "a"), (2, "b")], {"type": "queue", "uri": redis.url}, state="waiting"))
    send_all()
    assert [json.loads(one)["data"]["id"] for one in redis.client.lrange("shop", 0, -1)] == [1, 2]
    assert redis.client.keys() == [b"shop"]


def test_a_missing_driver_says_how_to_add_it(shop, other_site, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymongo", None)
    output = {"type": "mongodb", "uri": other_site.origin.replace("http", "mongodb")}
    assert "pip install 'webcrawl[mongodb]'" in shop.deliver([(1, "a")], output, state="failed").error


@pytest.mark.parametrize("seed", range(10))
def test_batches_keep_their_limits_and_lose_nothing(seed):
    chance = random.Random(seed)
    placed = [(["record", n], Entry(str(n), "", "item", {"v": "x" * chance.randrange(400)}, "")) for n in range(60)]
    made = list(sending.batches(iter(placed), 4, 400))
    assert [entry for _, batch in made for entry in batch] == [entry for _, entry in placed]
    for cursor, batch in made:
        assert cursor[1] == int(batch[-1].id)
        assert len(batch) == 1 or (len(batch) <= 4 and sum(entry.size for entry in batch) <= 400)


def test_waits_double_up_to_a_limit():
    assert [sending.wait_seconds(failures, 0, 1) for failures in (1, 2, 3, 999)] == [2, 4, 8, 300]


@pytest.mark.parametrize(("mode", "values"), [("insert", "acb"), ("upsert", "ac")])
def test_only_insert_sends_items_that_share_a_key(shop, hook, other_site, mode, values):
    shop.deliver([(1, "a"), (1, "b"), (2, "c")], hook | {"mode": mode})
    assert "".join(row[2] for row in received(other_site)) == values


@pytest.mark.parametrize(
    ("states", "kept", "missed"),
    [
        (["failed", "delivered", "partial", "failed", "cancelled"], [2, 4], [3, 4, 5]),
        (["failed", "failed", "failed"], [0, 2], [0, 1, 2, 3]),
    ],
)
def test_pruning_the_log_leaves_no_gap_in_the_changes(shop, hook, other_site, states, kept, missed):
    def crawl(last):
        return shop.crawl([(at, "a") for at in range(last + 1)], hook | {"send": "changes"})

    runs = [crawl(at) for at in range(len(states))]
    for run, state in zip(runs, states, strict=True):
        run.deliveries.update(state=state, finished_at=datetime(2020, 1, 1, tzinfo=UTC))
    prune_deliveries()
    assert [at for at, run in enumerate(runs) if run.deliveries.exists()] == kept
    crawl(len(states))
    send_all()
    assert received(other_site) == [("added", at, "a") for at in missed]
