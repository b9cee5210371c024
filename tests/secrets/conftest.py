import json

import pytest


@pytest.fixture
def api(db):
    from django.test import Client

    from webcrawl_accounts.services import ensure_user, issue_token

    def call(method, path, body=None, *, role="admin"):
        if role not in tokens:
            tokens[role] = issue_token(ensure_user(role, role))
        headers = {"Authorization": f"Bearer {tokens[role]}"}
        response = client.generic(method, f"/api/v1/{path}", json.dumps(body or {}), headers=headers)
        call.answers.append(response.content)
        return response

    client, tokens, call.answers = Client(), {}, []
    return call
