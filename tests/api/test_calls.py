"""What holds for every call, since all are declared in one way."""

import json
import re
from collections import Counter

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.support.rules import cards, rules_for
from webcrawl.web import api_settings, rates
from webcrawl_accounts.services import ensure_user
from webcrawl_api.openapi.document import document
from webcrawl_api.openapi.routes import api_routes, handlers_of
from webcrawl_runs.models import Run
from webcrawl_schedules.models import Origin

RULES = rules_for("http://example.com/", {"a": "b"})


def all_operations():
    return [(method, path, one) for path, item in document()["paths"].items() for method, one in item.items()]


def test_every_route_is_declared():
    for route in api_routes():
        assert handlers_of(route), f"{route.pattern} is not an APIView"
        for method, handler in handlers_of(route).items():
            assert hasattr(handler, "call"), f"{method} {route.pattern} needs @call"


def test_the_document_names_and_describes_each_operation():
    ids = Counter(one["operationId"] for *_, one in all_operations())
    assert ids.most_common(1)[0][1] == 1
    assert all(re.fullmatch("[a-z]+([A-Z][a-z]+)+", name) for name in ids)
    assert [path for _, path, one in all_operations() if not one.get("summary") or "{" in one["summary"]] == []
    # Two shapes of one name would be told apart by their modules.
    assert [name for name in document()["components"]["schemas"] if not name.isalpha()] == []
    for kind, name in re.findall(r'"\$ref": "#/(?:components/)?([^/"]+)/([^"]+)"', json.dumps(document())):
        assert name in document()["components"][kind]


def test_every_list_is_paged_and_every_post_takes_a_key():
    for method, path, one in all_operations():
        names = {parameter["name"] for parameter in one.get("parameters", ())}
        if one["operationId"].startswith("list"):
            assert {"cursor", "limit"} <= names, path
        assert ("Idempotency-Key" in names) == (method == "post")


def test_the_documents_examples_work(api):
    found = {one["operationId"]: (method, path, one) for method, path, one in all_operations()}
    for name in ("createSpider", "previewRules", "suggestRules", "startRun", "createSchedule", "createOutput"):
        method, path, one = found[name]
        answer = api(
            method.upper(), path[1:].format(name="shop"), one["requestBody"]["content"]["application/json"]["example"]
        )
        assert answer.status_code < 300, answer.text


def test_a_list_that_is_worked_out_whole_is_paged_too(api):
    whole, path, paged = api("GET", "templates/").json()["results"], "templates/?limit=4", []
    while path:
        answer = api("GET", path.rpartition("/api/v1/")[2]).json()
        paged, path = paged + answer["results"], answer["next"]
    assert paged == whole
    assert len(whole) > 4


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "field", "words"),
    [
        ("POST", "spiders/", {}, 400, "rules", "rules is missing. Send a JSON object or a text."),
        ("POST", "hosts/", {"host": "a.example", "workers": True}, 400, "workers", "must be a whole number"),
        ("POST", "agent-pools/", {"agents": [1]}, 400, "agents", "must be a text or a list of texts"),
        ("POST", "alerts/", {"when": "fel"}, 400, "when", "Did you mean 'fell'?"),
        ("GET", "runs/?limit=0", None, 400, "limit", "from 1 to 1000"),
        ("GET", "nothing/", None, 404, None, "nothing at this address"),
        ("GET", "runs", None, 404, None, "ends with a slash"),
        ("PUT", "spiders/", None, 405, None, "Use GET, POST"),
        pytest.param("POST", "spiders/", " " * 10_000_001, 413, None, "10 MB", id="large"),
    ],
)
def test_errors_have_one_shape(api, method, path, body, status, field, words):
    answer = api(method, path, body)
    detail = answer.json()["detail"]
    assert (answer.status_code, answer.json()["errors"]) == (
        status,
        [{"field": field, "line": None, "message": detail}],
    )
    assert words in detail


def test_a_null_and_an_empty_choice_count_as_left_out(api):
    made = api("POST", "proxy-pools/", {"name": "a", "default_scheme": "", "sticky": None}).json()
    assert (made["default_scheme"], made["sticky"]) == ("http", False)


def test_a_fault_of_ours_has_that_shape_too(db, monkeypatch):
    monkeypatch.setattr("webcrawl_api.api.document", lambda: 1 / 0)
    (client := Client(raise_request_exception=False)).force_login(ensure_user("ann", "viewer"))
    answer = client.get("/api/v1/schema/")
    assert (answer.status_code, list(answer.json())) == (500, ["detail", "errors"])


def test_the_document_needs_a_token_or_a_session(caller):
    person = Client(headers={"Accept": "text/html"})
    assert person.get("/api/v1/schema/").status_code == 401
    assert person.get("/api/v1/docs/").url.startswith("/sign-in/?next=")
    person.force_login(ensure_user("vic", "viewer"))
    for path in ("schema/", "docs/"):
        assert person.get(f"/api/v1/{path}").status_code == caller("vic", "viewer")("GET", path).status_code == 200
    assert person.get("/api/v1/spiders/").status_code == 401


def test_a_run_names_who_or_what_started_it_with_no_query_for_each(api):
    api("POST", "spiders/", {"rules": RULES})
    schedule = api("POST", "schedules/", {"spider": "test", "every": 3600}).json()["id"]
    counts = []
    for _ in range(3):
        run = api("POST", "spiders/test/runs/").json()
        assert (run["started_by"], run["schedule"]) == ("ann", None)
        Origin.objects.create(run_id=run["id"], schedule_id=schedule)
        Run.objects.update(state="cancelled")
        with CaptureQueriesContext(connection) as queries:
            assert {one["schedule"] for one in api("GET", "runs/").json()["results"]} == {schedule}
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_a_stored_page_is_given_as_text(api, site, crawl):
    run = crawl(site.serve("/", cards("lamp")), {"name": "a"})
    [page] = api("GET", f"runs/{run.pk}/pages/").json()["results"]
    source = api("GET", f"runs/{run.pk}/pages/{page['id']}/source/")
    assert (source["Content-Type"], source.text) == ("text/plain; charset=utf-8", cards("lamp"))
    assert api("GET", f"runs/{run.pk}/evidence/after/").status_code == 404


def test_spiders_are_found_by_name(api):
    api("POST", "spiders/", {"rules": RULES})
    demo = api("POST", "demo-spider/").json()["name"]
    assert [one["name"] for one in api("GET", f"spiders/?q={demo[1:].upper()}").json()["results"]] == [demo]


def test_each_token_has_its_own_rate_limits_and_they_write_nothing(caller, monkeypatch):
    monkeypatch.setitem(api_settings.RATE_LIMITS, "WEBCRAWL_API_RATE_LIMIT", 4)
    monkeypatch.setitem(api_settings.RATE_LIMITS, "WEBCRAWL_API_FETCH_RATE_LIMIT", 1)
    api, other = caller(), caller()
    assert [api("POST", "preview/", {}).status_code for _ in range(2)] == [400, 429]
    with CaptureQueriesContext(connection) as queries:
        answers = [api("GET", "runs/") for _ in range(3)]
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert [one.status_code for one in answers] == [200, 200, 429]
    assert 1 <= int(answers[-1]["Retry-After"]) <= 15
    assert "WEBCRAWL_API_RATE_LIMIT" in answers[-1].json()["errors"][0]["message"]
    assert other("GET", "runs/").status_code == 200


def test_an_allowance_comes_back_evenly_and_idle_callers_are_forgotten():
    allowance = rates.Allowance()
    assert [allowance.take("a", 3, now=100) for _ in range(5)] == [0, 0, 0, 20, 20]
    assert [allowance.take("a", 3, now=120) for _ in range(2)] == [0, 20]
    allowance.take("b", 3, now=300)
    assert list(allowance.whole_at) == ["b"]
