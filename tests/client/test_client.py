import re
from pathlib import Path

import pytest
import requests

from tests.support.changing_shop import ChangingShop
from tests.support.postgres import free_port
from tests.support.site import Reply
from webcrawl.client import ApiError, Client


@pytest.fixture
def client(shared_server):
    return Client(shared_server.url, shared_server.token)


def add(client, shop, name):
    client.call("POST", "spiders/", {"rules": shop.rules.replace("demo-shop", name)})


def test_the_manuals_example_runs(shared_server, client, site, monkeypatch, capsys):
    add(client, shop := ChangingShop(site), "shop")
    monkeypatch.setenv("WEBCRAWL_URL", shared_server.url)
    monkeypatch.setenv("WEBCRAWL_TOKEN", shared_server.token)
    exec(re.search(r"(?s)```python\n(.*?)```", (Path(__file__).parents[2] / "docs/client.md").read_text())[1], {})
    assert shop.truth[-1]["title"] in capsys.readouterr().out


def test_items_and_changes_are_read_across_pages_and_runs(client, site):
    add(client, shop := ChangingShop(site), "a shop?")
    run = client.run("a shop?")
    assert run.is_accepted and list(client.items(run, limit=7)) == list(client.items("a shop?")) == shop.truth
    *_, last = client.changes("a shop?")
    gone = shop.truth[0]
    del shop.products[0]
    client.run("a shop?")
    assert [(one.kind, one.before) for one in client.changes("a shop?", cursor=last.cursor)] == [("removed", gone)]


def test_an_answer_that_is_lost_on_the_way_starts_no_second_run(shared_server, client, site, other_site):
    add(client, ChangingShop(site), "once")

    def relay(asked):
        answer = requests.request(
            asked.method, shared_server.url + asked.target, data=asked.body, headers=dict(asked.headers)
        )
        return Reply("Bad gateway", 502) if len(other_site.asked) < 3 else Reply(answer.content, answer.status_code)

    other_site.fallback = relay
    run = Client(other_site.url(), shared_server.token).run("once")
    assert [one["id"] for one in client.each("spiders/once/runs/")] == [run.id]


def test_errors_name_their_cause(shared_server, client, site):
    with pytest.raises(ApiError, match="Did you mean") as refused:
        client.call("POST", "spiders/", {"rules": "name: x\nsourse: {}"})
    assert (refused.value.status, refused.value.errors[-1]["line"]) == (400, 2)
    with pytest.raises(ApiError, match="could not be reached"):
        Client(f"http://127.0.0.1:{free_port()}", "t", retries=1).call("GET", "runs/")
    with pytest.raises(ApiError, match="not as webcrawl does"):
        Client(site.url(), "t").call("GET", "runs/")
    client.call("POST", "spiders/", {"rules": ChangingShop(site).rules + "  worker_pool: nobody\n"})
    with pytest.raises(TimeoutError, match=r"still queued.*nobody"):
        client.run("demo-shop", timeout=0.2)
