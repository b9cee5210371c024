import json

import pytest
from django.test import Client


@pytest.fixture
def caller(db):
    """Gives a function that calls the API in this process, with a new token of that user's."""
    from webcrawl_accounts.services import ensure_user, issue_token

    def caller(name="ann", role="admin"):
        client = Client(headers={"Authorization": f"Bearer {issue_token(ensure_user(name, role))}"})

        def call(method, path, body=None, key=None):
            text = body if isinstance(body, str) else json.dumps(body) if body is not None else ""
            headers = {"Idempotency-Key": key} if key else {}
            return client.generic(method, f"/api/v1/{path}", text, "application/json", headers=headers)

        return call

    return caller


@pytest.fixture
def api(caller):
    return caller()
