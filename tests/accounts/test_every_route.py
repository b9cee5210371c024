"""Every route and method, for every kind of caller, against the table in routes.txt."""

import asyncio
import re
from pathlib import Path
from urllib.parse import urlsplit

import lxml.html
import pytest
from django.core.handlers.base import BaseHandler
from django.db import connection, transaction
from django.http import HttpResponse
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver
from rest_framework.exceptions import APIException
from rest_framework.views import APIView

from tests.accounts.people import bearer, client_for, headers_of, opens, person, send
from tests.support.runs import start
from webcrawl import asgi
from webcrawl_accounts import policy
from webcrawl_accounts.models import Event
from webcrawl_accounts.services import issue_token

ROLES = ["viewer", "editor", "admin"]
REACHED = 418
_LINES = Path(__file__).with_name("routes.txt").read_text().splitlines()
TABLE = {route: rest for route, *rest in (line.split() for line in _LINES if line and not line.startswith("#"))}


def routes(patterns=None, prefix="/"):
    for one in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + re.sub(r"<\w+:", "<", str(one.pattern))
        yield from routes(one.url_patterns, route) if isinstance(one, URLResolver) else [(route, one.callback)]


def socket_routes():
    patterns = (str(one.pattern).strip("^$") for one in asgi.sockets)
    return ["/" + re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", pattern) for pattern in patterns if pattern]


def filled(route, values):
    return re.sub(r"<(\w+)>", lambda found: str(values.get(found[1], 1)), route)


@pytest.fixture
def subject(site, crawl):
    """A spider with a run and a delivery, and another spider."""
    other = start(site.serve("/", "<h1>Lamp</h1>"), {"title": "h1"}).spider
    run = crawl(site.url(), {"title": "h1"}, output={"type": "webhook", "url": site.url("/hook")})
    values = {"name": run.spider.name, "run_id": run.pk, "delivery_id": run.deliveries.get().pk, "action": "cancel"}
    return values | {"other": other.name}


@pytest.fixture
def callers(subject):
    """Each with its role, and what narrows it."""
    people = {role: person(role, role) for role in ROLES}
    narrowed = {
        "reading": {"read_only": True},
        "own": {"spider": subject["name"]},
        "other": {"spider": subject["other"]},
    }
    return [
        (None, "", Client()),
        *((role, "", client_for(user)) for role, user in people.items()),
        *(("admin", how, bearer(issue_token(people["admin"], **keys))) for how, keys in narrowed.items()),
    ]


def is_expected(expectation, role, narrowing, *, is_change, takes_token):
    least, _, tokens = expectation.partition("+")
    if least == "public":
        return True
    if not role or ROLES.index(role) < ROLES.index(least):
        return False
    reach = {"": True, "reading": not is_change, "own": bool(tokens), "other": tokens == "any"}[narrowing]
    return reach and (takes_token or not narrowing)


@pytest.fixture
def stopped_at_the_view(monkeypatch):
    """A request that gets through is answered here, so that the walk changes nothing."""
    checks, reached = APIView.initial, type("Reached", (APIException,), {"status_code": REACHED})

    def initial(*args, **kwargs):
        checks(*args, **kwargs)
        raise reached

    def stand_in(_, view):
        return view if hasattr(view, "cls") else lambda *_, **__: HttpResponse(status=REACHED)

    monkeypatch.setattr(APIView, "initial", initial)
    monkeypatch.setattr(BaseHandler, "make_view_atomic", stand_in)


def test_the_table_has_every_route_and_no_other():
    assert {*dict(routes()), *socket_routes()} ^ set(TABLE) == set(), "Say in routes.txt who may use each route."


@pytest.mark.usefixtures("stopped_at_the_view")
def test_each_caller_reaches_what_the_table_says_and_each_change_is_logged(subject, callers):
    wrong = []
    with transaction.atomic():
        for route, view in routes():
            is_api = hasattr(view, "cls")
            methods = view.cls().allowed_methods if is_api else ["GET", "POST"]
            for method in (one for one in methods if one not in ("HEAD", "OPTIONS")):
                expectation = TABLE[route][is_change := method != "GET"]
                for role, narrowing, client in callers if is_api else callers[:5]:
                    status = client.generic(method, filled(route, subject)).status_code
                    allowed = is_expected(expectation, role, narrowing, is_change=is_change, takes_token=is_api)
                    is_known = role and (is_api or not narrowing)
                    if status != (REACHED if allowed else 403 if is_known else 401 if is_api else 302):
                        wrong.append(f"{method} {route} as {role} {narrowing}: {status}")
    assert not wrong, "\n".join(wrong)
    unworded = Event.objects.filter(kind="other").exclude(via="browser")
    assert set(unworded.values_list("action", flat=True)) == set(), "Add words in audit/wording.py."


def test_each_caller_opens_the_websockets_that_the_table_says(subject, callers):
    for route in socket_routes():
        for role, narrowing, client in callers:
            expected = is_expected(TABLE[route][0], role, narrowing, is_change=False, takes_token=True)
            for name, text in headers_of(client).items():
                if text or not role:
                    assert asyncio.run(opens(filled(route, subject), {name: text})) == expected, (route, role, name)


def unusable_controls(page, path, user):
    for element in lxml.html.fromstring(page).xpath("//a[@href] | //form[@method='post']//button[not(@type)]"):
        if element.xpath("ancestor-or-self::*[@hidden or @disabled or contains(concat(' ', @class, ' '), ' edits ')]"):
            continue
        target = element.xpath("string(@href | @formaction)") or element.xpath("string(ancestor::form/@action)") or path
        method, route = "GET" if element.tag == "a" else "POST", urlsplit(target).path
        if target.startswith("/") and route not in ("/sign-out/", "/demo/") and policy.refusal(user, method, route):
            yield f"{path} offers {target}"


def test_a_viewers_pages_write_nothing_and_offer_only_what_a_viewer_can_use(subject, admin):
    schedule = send(admin, "POST", "schedules/", {"spider": subject["name"], "every": 3600})["id"]
    send(admin, "POST", "alerts/", {"spider": subject["name"], "when": "added"})
    client, wrong = client_for(viewer := person("cy", "viewer")), []
    for route, view in routes():
        if TABLE[route][0] == "viewer" and not hasattr(view, "cls"):
            name = "wordpress" if route.startswith("/templates/") else subject["name"]
            with CaptureQueriesContext(connection) as queries:
                page = client.get(path := filled(route, subject | {"schedule_id": schedule, "name": name}))
            wrong += [f"{path} writes" for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
            assert "default-src" in page["Content-Security-Policy"]
            if page.status_code == 200 and page["Content-Type"].startswith("text/html"):
                wrong += unusable_controls(page.text, path, viewer)
    assert not wrong, "\n".join(wrong)


def test_what_is_not_listed_is_for_admins_and_any_odd_method_is_a_change(db):
    editor, viewer = person("bo"), person("cy", "viewer")
    assert all(policy.refusal(editor, "GET", path) for path in ("/gadgets/", "/api/v1/gadgets/", "/ws/gadgets/"))
    assert [bool(policy.refusal(viewer, how, "/spiders/")) for how in ("HEAD", "PUT", "PURGE")] == [False, True, True]
