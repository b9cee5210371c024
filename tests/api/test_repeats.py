from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.rules import cards, rules_for
from webcrawl_api.models import KeyedCall
from webcrawl_api.pruning import prune_keyed_calls
from webcrawl_schedules.models import Schedule

HOURLY = {"spider": "test", "every": 3600}


@pytest.fixture(autouse=True)
def spider(api):
    api("POST", "spiders/", {"rules": rules_for("http://example.com/", {"a": "b"})})


def test_a_repeat_gives_the_first_answer_and_does_nothing(api, caller):
    first = api("POST", "schedules/", HOURLY, "k")
    again = caller()("POST", "schedules/", '{ "every": 3600, "spider": "test" }', "k")
    assert (again.status_code, again.content, again["Idempotent-Replayed"]) == (201, first.content, "true")
    assert Schedule.objects.count() == 1


def test_a_key_is_one_users_and_for_one_request(api, caller):
    api("POST", "schedules/", HOURLY, "k")
    for path, body in [("schedules/", HOURLY | {"every": 60}), ("schedules/preview/", HOURLY)]:
        refused = api("POST", path, body, "k")
        assert (refused.status_code, "Retry-After" in refused) == (409, False)
    assert caller("bob")("POST", "schedules/", HOURLY | {"every": 60}, "k").status_code == 201
    assert api("POST", "schedules/", HOURLY, "k" * 256).status_code == 400


def test_a_refused_call_leaves_its_key_free(api):
    assert api("POST", "schedules/", HOURLY | {"spider": "tset"}, "k").status_code == 400
    assert api("POST", "schedules/", HOURLY, "k").status_code == 201


def test_a_call_that_is_under_way_asks_for_patience(api, caller, site):
    asked, may_answer, other = Event(), Event(), caller()
    url = site.serve("/", lambda _: (asked.set(), may_answer.wait(30), cards("lamp"))[-1])
    body = {"rules": rules_for(url, {"name": "a"})}
    with ThreadPoolExecutor() as threads:
        first = threads.submit(lambda: (other("POST", "preview/", body, "k"), connection.close())[0])
        assert asked.wait(30)
        early = api("POST", "preview/", body, "k")
        may_answer.set()
    assert (early.status_code, early["Retry-After"]) == (409, "1")
    assert api("POST", "preview/", body, "k").json() == first.result().json()
    assert site.hits("/") == 1


def test_a_call_whose_process_died_is_not_done_twice(api):
    api("POST", "schedules/", HOURLY, "k")
    KeyedCall.objects.update(status=None, created_at=timezone.now() - timedelta(hours=1))
    answer = api("POST", "schedules/", HOURLY, "k")
    assert (answer.status_code, "Retry-After" in answer, "cut off" in answer.json()["detail"]) == (409, False, True)


def test_answers_are_kept_encrypted_and_for_a_day(api):
    for key in ("old", "new"):
        api("POST", "schedules/preview/", HOURLY, key)
    assert "next_times" not in str(list(KeyedCall.objects.values()))
    KeyedCall.objects.filter(pk=KeyedCall.objects.earliest("pk").pk).update(created_at=timezone.now() - timedelta(1))
    prune_keyed_calls()
    assert ["Idempotent-Replayed" in api("POST", "schedules/preview/", HOURLY, key) for key in ("old", "new")] == [
        False,
        True,
    ]
