"""schemathesis, on a real server with real data. FUZZ_EXAMPLES makes it longer."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.configuration import set_hypothesis_home_dir
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.support.install import wait_until
from tests.support.rules import rules_for
from tests.support.site import Reply

set_hypothesis_home_dir(Path(__file__).parents[2] / ".tools/hypothesis")
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "2"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
FIELDS = {"name": "a", "price": "b | float", "file": "a::attr(href) | abs_url | download"}


def listing(price):
    return "".join(f"<li><a href='/file'>Lamp {n}</a><b>{price + n}</b></li>" for n in range(5))


def rules_of(site, **keys):
    return rules_for(site.url("/"), FIELDS, selector="li", key=["name"], **keys)


def fill(server, site):
    """Makes one of everything, and gives each path argument's value."""

    def made(path, body=None):
        answer = server.api("POST", path, body)
        assert answer.ok, answer.text
        return answer.json()

    site.serve("/", listing(10), listing(20))
    site.serve("/file", Reply(b"%PDF", headers={"Content-Type": "application/pdf"}))
    hook = site.serve("/hook", "ok")
    made("channels/", {"name": "test", "type": "webhook", "settings": {"url": hook}})
    made("destinations/", {"name": "test", "type": "webhook", "uri": hook})
    made("spiders/", {"rules": rules_of(site, output=[{"type": "webhook", "uri": hook}, {"type": "file"}])})
    made("alerts/", {"spider": "test", "when": "rose", "field": "price"})
    run = [made("spiders/test/runs/?wait=60", {"full": True})["id"] for _ in range(2)][-1]
    made("templates/", {"spider": "test", "name": "test"})
    made("schedules/", {"spider": "test", "cron": "0 0 1 1 *"})
    made("secrets/", {"name": "test", "value": "a long secret value", "hosts": ["127.0.0.1"]})
    made("proxy-pools/", {"name": "test", "proxies": [urlsplit(hook).netloc]})
    made("agent-pools/", {"name": "test", "agents": ["Agent/1"]})
    made("hosts/", {"host": "example.com", "workers": 1})
    made("users/", {"name": "test", "role": "viewer"})
    made("mutes/", {"kind": "backlog"})
    [item, *_] = server.get(f"runs/{run}/items/")["results"]
    [file, *_] = wait_until(lambda: [one for one in server.every("deliveries/") if one["download"]])
    return {
        "name": "test",
        "host": "example.com",
        "run_id": run,
        "page_id": server.get(f"runs/{run}/pages/")["results"][0]["id"],
        "item": {"runs": item["id"], "spiders": server.get("spiders/test/items/")["results"][0]["id"]},
        "sha256": item["data"]["file"]["sha256"],
        "delivery_id": file["id"],
        "token_id": 99,  # Not the one in use.
    }


def confine(case, site):
    """Nothing that is generated may be contacted, so whatever names another server names the test's own site."""
    if not isinstance(body := case.body, dict):
        return
    hook = site.url("/hook")
    own = dict.fromkeys(("url", "token_url", "list_url", "check_url"), site.url("/"))
    own |= {"uri": hook, "settings": {"url": hook}, "rules": rules_of(site), "proxies": urlsplit(hook).netloc}
    if "/proxies/" in case.path:
        own |= {"host": "127.0.0.1", "port": urlsplit(hook).port}
    if case.path.startswith(("/channels/", "/destinations/")) or "/outputs/" in case.path:
        own["type"] = "webhook"
    case.body = {key: own.get(key, value) for key, value in body.items()}


def aim(case, known):
    """Generated names and numbers are never found, and a built-in template would name a real site."""
    for name in case.path_parameters or ():
        value = known.get(name, 1)
        case.path_parameters[name] = value[case.path.split("/")[1]] if isinstance(value, dict) else value
    if case.query and "wait" in case.query:
        case.query["wait"] = 0.01
    if isinstance(case.body, dict) and "spider" in case.body:
        case.body["spider"] = "test"


def in_order(schema):
    """Reads first, while the data is whole, and deletions last, parts before what holds them."""
    listed = [result.ok() for result in schema.get_all_operations()]
    turn = {"get": 0, "delete": 2}
    return sorted(listed, key=lambda one: (turn.get(one.method, 1), one.path == "/spiders/{name}/", -len(one.path)))


def fuzz(operation, send):
    has_input = list(operation.body) or list(operation.query)

    @seed(8)
    @settings(
        max_examples=EXAMPLES if has_input else 1,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy())
    def each(case):
        send(case)

    each()


@pytest.mark.timeout(120 * EXAMPLES)
def test_generated_calls_meet_no_fault_and_every_answer_is_as_documented(install, site):
    server = install.serve()
    server.token = install.run("token", "root", "--role", "admin").stdout.strip()
    known, document = fill(server, site), server.get("schema/")
    schemathesis.openapi.from_dict(document).validate()
    document["components"]["schemas"]["Rules"] = {"type": "object"}  # `confine` replaces them.
    schema, answered = schemathesis.openapi.from_dict(document), set()

    def send(case):
        aim(case, known)
        confine(case, site)
        headers = {"Authorization": f"Bearer {server.token}", "Idempotency-Key": os.urandom(8).hex()}
        answer = case.call(f"{server.url}/api/v1", session=session, headers=headers)
        case.validate_response(answer, checks=CHECKS)
        if answer.status_code < 300:
            answered.add(case.operation.label)

    with requests.Session() as session:
        for operation in (operations := in_order(schema)):
            fuzz(operation, send)
    assert len(answered) > 0.7 * len(operations)
    assert "Traceback" not in server.log.read_text()
