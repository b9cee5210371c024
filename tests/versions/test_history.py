import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from webcrawl import demo
from webcrawl_accounts.models import User
from webcrawl_spiders.services import save_spider

RULES = demo.spider_rules()
PAGE = "/spiders/demo-shop/versions/"


@pytest.fixture
def spider(db):
    return save_spider(RULES, None).spider


def test_versions_say_who_when_and_why(spider, call):
    call("", {"rules": RULES + "locale: de\n", "note": "German\0  prices"})
    newest, first = call()["results"]
    assert (newest["number"], newest["current"], newest["created_by"]) == (2, True, "ann")
    assert "German" in newest["note"]
    assert (first["current"], first["note"]) == (False, None)
    assert call("2/diff/")["diff"].endswith("\n+locale: de\n")
    assert call("1/diff/?from=2")["diff"].endswith("\n-locale: de\n")


def test_a_rollback_is_a_new_version_with_the_old_text(spider, call):
    call("", {"rules": RULES + "locale: de\n"})
    assert "meanwhile" in call("1/rollback/", {"based_on": 1}, 409)["detail"]
    assert call("1/rollback/", {"note": "Too soon."})["note"] == "Restored version 1. Too soon."
    assert (spider.latest_version().number, spider.latest_version().text) == (3, RULES)
    assert "already has" in call("1/rollback/", {}, 409)["detail"]


def test_no_secret_shows_in_a_diff(spider, call, client):
    for token in ("9f8e7d6c5b4a", "1a2b3c4d5e6f"):
        spider.versions.create(
            number=spider.versions.count() + 1, text=RULES + f"auth: {{type: token, token: {token}}}\n"
        )
    shown = [client.get(PAGE + query).text for query in ("", "?from=1&to=3", "?to=2")]
    shown += [str(call(path)) for path in ("2/", "2/diff/", "3/diff/?from=1")]
    assert "values that are hidden" in shown[0]
    assert all("auth: {type: token" in text for text in shown[1:])
    assert not any("9f8e7d" in text or "1a2b3c" in text for text in shown)


def test_bad_input_is_named(spider, call, client):
    assert call("", {"rules": RULES + "#", "note": "x" * 3000}, 400)["errors"][0]["field"] == "note"
    assert call("replay/", {"rules": RULES, "run": 10**30}, 400)["errors"][0]["field"] == "run"
    assert "no version" in call("999999999999999999/", status=404)["detail"]
    assert [client.get(PAGE + query).status_code for query in ("?to=7", "?from=x", "?cursor=1")] == [404, 400, 200]


def test_a_viewer_looks_but_does_not_restore(spider, client):
    save_spider(RULES + "#", None, spider)
    User.objects.update(role="viewer")
    assert (client.get(PAGE).status_code, client.post(PAGE + "1/rollback/").status_code) == (200, 403)


def test_the_list_takes_a_constant_number_of_queries(spider, client):
    def queries_with_more(count):
        for _ in range(count):
            spider.versions.create(number=spider.versions.count() + 1, text=RULES, created_by=User.objects.get())
        with CaptureQueriesContext(connection) as queries:
            client.get(PAGE)
        return len(queries)

    assert queries_with_more(2) >= queries_with_more(40)
    assert "?cursor=14" in client.get(PAGE).text
