import json
import random
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.accounts.people import client_for, logged, person, send
from tests.support.rules import rules_for
from webcrawl_accounts import policy, upkeep
from webcrawl_accounts.audit.wording import KINDS, describe
from webcrawl_accounts.models import Event, Token, User
from webcrawl_crawling.controls import CONTROLS


def test_changes_through_pages_and_the_api_read_as_sentences(admin, site):
    rules = rules_for(site.serve("/", "<h1>x"), {"title": "h1"}, name="shop")
    send(admin, "POST", "spiders/", {"rules": rules})
    send(admin, "POST", "preview/", {"rules": rules})
    run = send(admin, "POST", "spiders/shop/runs/")["id"]
    admin.post(f"/runs/{run}/cancel/", {"preview": "1"})
    admin.post(f"/runs/{run}/pause/")
    send(client_for(person("bo", "viewer")), "DELETE", "spiders/shop/", expect=403)
    admin.post("/new/", {"rules": json.dumps(rules | {"name": "news"})})
    send(admin, "PATCH", "users/bo/", {"role": "editor"})
    admin.post("/spiders/shop/delete/")
    assert logged() == [
        ("ada", "Add a spider: shop", "done"),
        ("ada", f"Run the spider shop: run {run}", "done"),
        ("ada", f"Cancel run {run}", "done"),
        ("ada", f"Pause run {run}", "failed"),
        ("bo", "Delete the spider shop", "refused"),
        ("ada", "Add a spider: news", "done"),
        ("ada", "Change the user bo: role from viewer to editor", "done"),
        ("ada", "Delete the spider shop", "done"),
    ]

    def found(query):
        entries = send(admin, "GET", f"audit/?{query}")["results"]
        assert admin.get(f"/admin/audit/?{query}").text.count('class="badge') == len(entries)
        return [entry["via"] for entry in entries]

    assert found("spider=shop&kind=runs") == ["browser", "browser", "token test"]
    queries = ("user=bo", "outcome=refused", "q=CANCEL", "until=2001-01-01", "since=2001-01-01", "q=%25%00")
    assert [len(found(query)) for query in queries] == [1, 1, 1, 0, 8, 0]
    for query in ("since=May", "kind=x", "cursor=-1"):
        assert {admin.get(f"{root}/audit/?{query}").status_code for root in ("/admin", "/api/v1")} == {400}
    assert "like 2027-01-31" in admin.get("/api/v1/audit/?since=May").json()["detail"]


def test_no_secret_token_or_link_is_logged(admin):
    send(admin, "POST", "secrets/", {"name": "KEY", "value": "s3cr3t-value", "hosts": ["a.test"]})
    admin.post("/admin/secrets/KEY/edit/?value=s3cr3t-value", {"value": "s3cr3t-value", "hosts": "a.test"})
    token = send(admin, "POST", "tokens/", {"name": "Mine"})["token"]
    code = send(admin, "POST", "users/", {"name": "bo", "role": "viewer"})["link"].split("/")[-3]
    everything = str(list(Event.objects.values()))
    assert (len(logged()), [one for one in ("s3cr3t", token, code) if one in everything]) == (4, [])


def test_a_route_without_words_is_logged_too_and_any_path_can_be_described():
    assert describe("POST", "/api/v1/gadgets/1/", {}) == ("other", "POST /api/v1/gadgets/1/")
    chance, parts = random.Random(8), ["spiders", "runs", "admin", "account", "new", "7", "{}", "²", "", "delete"]
    for _ in range(2000):
        kind, action = describe("POST", "/" + "/".join(chance.choices(parts, k=chance.randrange(6))), {})
        assert kind in KINDS
        assert action


def test_old_and_surplus_entries_are_pruned(db, monkeypatch):
    Event.objects.bulk_create(Event(action=str(days), at=timezone.now() - timedelta(days)) for days in (400, 3, 2, 1))
    upkeep.prune_accounts()
    assert [entry[1] for entry in logged()] == ["3", "2", "1"]
    monkeypatch.setattr(upkeep, "MAX_EVENTS", 2)
    upkeep.prune_accounts()
    assert [entry[1] for entry in logged()] == ["2", "1"]


@pytest.mark.parametrize("control", CONTROLS)
def test_each_control_of_a_run_has_words_and_is_open_to_its_spiders_token(control, monkeypatch):
    path = f"/api/v1/runs/7/{control}/"
    assert describe("POST", path, {}) == ("runs", f"{control.title()} run 7")
    monkeypatch.setattr(policy, "spider_at", lambda _: (1, "shop"))
    (user := User(role="editor")).token = Token(spider_id=1)
    assert policy.refusal(user, "POST", path) is None
