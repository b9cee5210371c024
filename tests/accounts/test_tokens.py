import asyncio
import html
import re
from datetime import timedelta

import pytest
from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import connection
from django.test import Client, override_settings
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.accounts.people import (
    bearer,
    client_for,
    headers_of,
    is_signed_in,
    open_socket,
    opens,
    person,
    send,
    shown_once,
)
from tests.support.rules import cards
from tests.support.runs import start
from webcrawl import keys
from webcrawl_accounts import sockets, users
from webcrawl_accounts.models import Token
from webcrawl_accounts.services import issue_token
from webcrawl_spiders.models import Spider


def test_a_token_is_shown_once_and_can_be_revoked_only_by_its_user_or_an_admin(admin):
    bo = client_for(person("bo"))
    text = shown_once(page := bo.post("/account/tokens/", {"name": "Nightly", "days": "7"}))
    assert "no-store" in page["Cache-Control"]
    assert text not in bo.get("/account/").text + bo.get("/api/v1/tokens/").text + str(list(Token.objects.values()))
    token = send(bearer(text), "GET", "account/")["token"]
    assert (token["name"], bool(token["expires_at"]), bool(token["last_used_at"])) == ("Nightly", True, True)
    send(client_for(person("cy")), "DELETE", f"tokens/{token['id']}/", expect=404)
    send(admin, "DELETE", f"users/bo/tokens/{token['id']}/")
    send(bearer(text), "GET", "account/", expect=401)


def test_a_token_expires_and_makes_none_that_outlives_it(db):
    short = bearer(issue_token(person("bo"), days=1))
    assert (
        send(short, "POST", "tokens/", {"name": "x"})["expires_at"]
        == (send(short, "GET", "account/")["token"]["expires_at"])
    )
    Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "expired" in send(short, "GET", "spiders/", expect=401)["detail"]


def test_bad_wishes_are_refused_and_what_was_typed_stays(admin):
    for wish in ({"name": " "}, {"name": "x" * 101}, {"days": -1}, {"days": 10**30}, {"spider": "none"}):
        send(admin, "POST", "tokens/", {"name": "Mine"} | wish, expect=400)
        page = admin.post("/account/tokens/", typed := {"name": "Mine"} | wish)
        assert (page.status_code, f'value="{typed["name"]}"' in page.text) == (400, True)


def test_using_a_token_costs_one_query_and_follows_the_present_role(admin):
    bo = bearer(issue_token(person("bo", "admin")))
    send(bo, "GET", "users/")
    with CaptureQueriesContext(connection) as queries:
        send(bo, "GET", "account/")
    assert [query["sql"].split()[0] for query in queries] == ["SELECT"]
    send(admin, "PATCH", "users/bo/", {"role": "viewer"})
    send(bo, "GET", "users/", expect=403)


def test_a_spiders_token_follows_the_spider_and_not_its_name(site, db):
    mine, other = start(site.url(), {"a": "a"}), start(site.url(), {"a": "a"})
    name = mine.spider.name
    client = bearer(issue_token(person("bo"), spider=name))
    send(client, "POST", f"runs/{mine.pk}/cancel/")
    send(client, "GET", f"spiders/{name}/compare/?from={other.pk}&to={mine.pk}", expect=400)
    refusals = [send(client, "GET", f"runs/{run}/", expect=403) for run in (other.pk, 99999)]
    assert refusals[0] == refusals[1]
    Spider.objects.filter(name=name).update(name="renamed")
    Spider.objects.filter(pk=other.spider_id).update(name=name)
    send(client, "GET", "spiders/renamed/")
    send(client, "GET", f"spiders/{name}/", expect=403)


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse")
def test_a_spreadsheet_fetches_the_view_that_its_link_was_made_for(site, crawl):
    name = crawl(site.serve("/", cards("lamp", "desk", "lantern")), {"title": "a"}, selector="li").spider.name
    viewer = client_for(user := person("bo", "viewer"))
    form = re.search(r'href="(/account/spreadsheet/[^"]+)"', viewer.get(f"/spiders/{name}/data/?q=la").text)[1]
    url = shown_once(viewer.post(html.unescape(form), {"days": "0"}))
    assert b"".join(Client().get(url)).decode("utf-8-sig").split() == ["title", "lamp", "lantern"]

    token = url.rpartition("token=")[2]
    first = Client().get(f"/api/v1/spiders/{name}/items/?limit=1&token={token}")
    assert ("cursor=" in first.json()["next"], token in first.text, first["Cache-Control"]) == (True, False, "no-store")
    assert token not in Client().get(f"/spiders/{name}/data/?token={token}").url
    for path, text in ((f"{name}/", token), (f"{name}/items/", issue_token(user)), (f"{name}/items/", "%00")):
        assert Client().get(f"/api/v1/spiders/{path}?token={text}").status_code == 401


@pytest.mark.parametrize("how", ["revoked", "deactivated", "signed out"])
def test_an_open_websocket_is_closed_when_its_caller_loses_access(db, monkeypatch, how):
    monkeypatch.setattr(sockets, "RECHECK_SECONDS", 0.02)
    headers = headers_of(client := client_for(user := person("bo")))
    kept = "authorization" if how == "revoked" else "cookie"
    end = {
        "revoked": lambda: Token.objects.all().delete(),
        "deactivated": lambda: users.change_user(user, is_active=False),
        "signed out": lambda: client.post("/sign-out/"),
    }

    async def watch():
        socket = await open_socket("/ws/wall/", {kept: headers[kept]})
        assert (await socket.receive_output(30))["type"] == "websocket.send"
        assert await socket.receive_nothing(0.1)
        await sync_to_async(end[how])()
        assert await socket.receive_output(30) == {"type": "websocket.close", "code": 1008}
        await socket.wait(30)

    asyncio.run(watch())


def test_a_session_opens_a_websocket_only_from_our_own_origin(admin):
    cookie = {"cookie": headers_of(admin)["cookie"]}
    origins = ["http://testserver", "http://testserver:81", "http://testserver.other.test", "null", ""]
    assert [one for one in origins if asyncio.run(opens("/ws/wall/", cookie | {"origin": one}))] == origins[:1]


def test_a_page_that_is_open_during_a_change_of_key_stays_signed_in(admin):
    old = settings.SECRET_KEY
    with override_settings(SECRET_KEY=keys.successor(old), SECRET_KEY_FALLBACKS=[old]):
        assert asyncio.run(opens("/ws/wall/", {"cookie": headers_of(admin)["cookie"]}))
        assert is_signed_in(admin)
