import pytest
from django.test import Client


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    """Its `free` can be set. The tests do not depend on how full the real one is."""
    usage = type("Usage", (), {"free": 100e9, "total": 200e9})
    monkeypatch.setattr("shutil.disk_usage", lambda _: usage)
    return usage


@pytest.fixture
def viewer(db):
    """Signed in, and with a token."""
    from webcrawl_accounts.services import ensure_user, issue_token

    user = ensure_user("viewer", "viewer")
    client = Client(headers={"Authorization": f"Bearer {issue_token(user)}"})
    client.force_login(user)
    return client
