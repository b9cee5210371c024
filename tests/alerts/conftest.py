import json

import pytest

from tests.support.mail import Mailbox


@pytest.fixture
def mailbox():
    with Mailbox() as mailbox:
        yield mailbox


@pytest.fixture
def shop(site, work):
    from tests.support.deliveries import Shop

    return Shop(site, work)


@pytest.fixture
def api(db):
    from django.test import Client

    from webcrawl_accounts.services import ensure_user, issue_token

    tokens = {}

    def call(method, path, body=None, *, role="admin", expect=None):
        tokens[role] = tokens.get(role) or issue_token(ensure_user(role, role))
        headers = {"Authorization": f"Bearer {tokens[role]}", "Host": f"{role}.test"}
        response = Client().generic(method, f"/api/v1/{path}", json.dumps(body or {}), headers=headers)
        assert response.status_code == expect if expect else response.status_code < 300, response.content
        return response.json() if response.content else None

    return call


@pytest.fixture
def channel(api):
    def add(kind, name="", least_severity="", **settings):
        return api(
            "POST", "channels/", {"type": kind, "name": name, "least_severity": least_severity, "settings": settings}
        )

    return add


@pytest.fixture
def send(db):
    """Lets each channel try once, whether or not it is due."""
    from django.db.models.functions import Now

    from webcrawl_alerts.models import Channel
    from webcrawl_alerts.sending import send_waiting

    def send():
        Channel.objects.update(due_at=Now())
        for pk in Channel.objects.order_by("pk").values_list("pk", flat=True):
            send_waiting(pk)

    return send


@pytest.fixture
def heard(channel, other_site, send):
    """The letters that a webhook has been sent since the last call."""
    channel("webhook", url=other_site.serve("/hook", "ok"))

    def heard():
        send()
        letters, other_site.asked = [one.json for one in other_site.asked if one.path == "/hook"], []
        return letters

    return heard


@pytest.fixture
def wrong(db, monkeypatch):
    """Says what is wrong now. What is no longer wrong is over at once."""
    from datetime import timedelta

    from webcrawl_alerts import incidents
    from webcrawl_alerts.health import channel_troubles
    from webcrawl_monitoring.troubles.base import Trouble

    monkeypatch.setattr(incidents, "SETTLE", timedelta(0))

    def wrong(*titles, kind="run_held", severity="warning", text="Why.", spider=None):
        troubles = [Trouble(kind, title, severity, title, text, "Mend it", "/runs/1/", spider) for title in titles]
        incidents.follow_troubles(troubles + channel_troubles())

    return wrong
