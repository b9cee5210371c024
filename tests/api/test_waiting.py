"""The server's own ASGI application, called in this process, where its threads can be counted."""

import asyncio
import json
import threading

import pytest
from asgiref.testing import ApplicationCommunicator
from django.core.asgi import get_asgi_application
from django.db import connection

from tests.support.rules import rules_for
from webcrawl_accounts.models import Token
from webcrawl_accounts.services import ensure_user, issue_token
from webcrawl_api.waiting import Waits
from webcrawl_runs.models import Run


@pytest.fixture
def waits(api):
    api("POST", "spiders/", {"rules": rules_for("http://example.com/", {"a": "b"})})
    waits = Waits(get_asgi_application())
    yield waits
    waits.hub.thread.submit(lambda: connection.close()).result()


@pytest.fixture
def ask(waits):
    headers = [(b"host", b"test"), (b"authorization", f"Bearer {issue_token(ensure_user('ann', None))}".encode())]

    async def ask(method, path, wait):
        scope = {"type": "http", "method": method, "path": f"/api/v1/{path}", "query_string": b"wait=%g" % wait}
        asking = ApplicationCommunicator(waits, scope | {"headers": headers})
        await asking.send_input({"type": "http.request"})
        return asking

    return ask


async def answer_of(asking):
    start, body = await asking.receive_output(30), await asking.receive_output(30)
    return start["status"], json.loads(body["body"])


async def until_waiting(waits, count):
    async with asyncio.timeout(30):
        while sum(len(one.watchers) for one in waits.hub.watched.values()) != count:
            await asyncio.sleep(0.01)


async def change(action):
    await asyncio.to_thread(lambda: (action(), connection.close()))


def test_waiting_calls_hold_no_thread_and_one_that_hangs_up_is_dropped(waits, ask):
    async def go():
        starting = await ask("POST", "spiders/test/runs/", 600)
        await until_waiting(waits, 1)
        threads = threading.active_count()
        [run] = waits.hub.watched
        leaving, *staying = [await ask("GET", f"runs/{run}/", 600) for _ in range(30)]
        await until_waiting(waits, 31)
        assert threading.active_count() < threads + 10

        await leaving.send_input({"type": "http.disconnect"})
        await until_waiting(waits, 30)
        await change(lambda: Run.objects.update(state="paused"))
        answers = [await answer_of(one) for one in (starting, *staying)]
        assert [(status, run["state"]) for status, run in answers] == [(201, "paused")] + [(200, "paused")] * 29
        assert not waits.hub.watched

    asyncio.run(go())


def test_when_the_time_is_up_the_run_is_given_as_it_is(ask):
    async def go():
        return await answer_of(await ask("POST", "spiders/test/runs/", 0.2))

    status, run = asyncio.run(go())
    assert (status, run["state"]) == (201, "queued")


@pytest.mark.parametrize(("gone", "status"), [("run", 404), ("token", 401)])
def test_what_goes_while_a_call_waits_is_noticed(api, waits, ask, gone, status):
    run = api("POST", "spiders/test/runs/").json()["id"]

    def remove():
        if gone == "token":
            Token.objects.all().delete()
            Run.objects.update(state="cancelled")
        else:
            assert api("DELETE", "spiders/test/").status_code == 204

    async def go():
        asking = await ask("GET", f"runs/{run}/", 600)
        await until_waiting(waits, 1)
        await change(remove)
        return await answer_of(asking)

    assert asyncio.run(go())[0] == status
