import pytest

from tests.support.changing_shop import ChangingShop


@pytest.fixture
def shop(site):
    return ChangingShop(site)


@pytest.fixture
def run_rules(work):
    from tests.support.runs import assert_accounted_for
    from webcrawl_runs.services import start_run
    from webcrawl_spiders.services import save_spider

    def run_rules(text, spider=None, **manner):
        run = work(start_run(save_spider(text, None, spider), {}, None, **manner))
        assert_accounted_for(run)
        return run

    return run_rules


@pytest.fixture
def client(db):
    """Signed in as an editor, for pages and the API."""
    from django.test import Client

    from webcrawl_accounts.services import ensure_user, issue_token

    client = Client(headers={"Authorization": f"Bearer {issue_token(user := ensure_user('ann', 'editor'))}"})
    client.force_login(user)
    return client


@pytest.fixture
def call(client):
    """POSTs to the API of the demo shop's versions, or GETs without a body."""

    def call(path="", body=None, status=None):
        url = f"/api/v1/spiders/demo-shop/versions/{path}"
        answer = client.get(url) if body is None else client.post(url, body, "application/json")
        assert answer.status_code == status if status else answer.status_code < 300, answer.content
        return answer.json()

    return call
