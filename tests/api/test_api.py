import json
import select
import socket
from contextlib import suppress

import pytest
import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.install import json_lines, wait_until
from tests.support.rules import cards, rules_for
from tests.support.site import Reply

ROW = {"name": "a", "_url": "a::attr(href)"}
LINKS = {"selector": "li", "follow": {"field": "_url", "extract": {"fields": {"title": "h1"}}}}


@pytest.fixture
def server(shared_server):
    yield shared_server
    for spider in shared_server.every("spiders/"):
        assert shared_server.api("DELETE", f"spiders/{spider['name']}/").status_code == 204
    assert "Traceback" not in shared_server.log.read_text()


def shop(site, size, **keys):
    site.serve("/p", lambda asked: f"<h1>{asked.query['n']}</h1>")
    return rules_for(site.serve("/", cards(*range(size), link="/p?n={}")), ROW, **LINKS, **keys)


def test_spiders_are_created_read_versioned_and_deleted(server):
    text = "name: shop.v2  # mine\nsource: {url: 'https://example.com/'}\nextract: {fields: {z: h1, a: h2}}\n"
    assert server.api("POST", "spiders/", {"rules": text}).status_code == 201
    assert server.api("POST", "spiders/", {"rules": text}).status_code == 409
    spider = server.get("spiders/shop.v2/")
    assert (spider["yaml"], list(spider["rules"]["extract"]["fields"])) == (text, ["z", "a"])
    assert server.api("PUT", "spiders/shop.v2/", {"rules": spider["rules"] | {"key": ["z"]}}).json()["version"] == 2
    assert server.api("DELETE", "spiders/shop.v2/").status_code == 204
    assert server.api("GET", "spiders/shop.v2/").status_code == 404


def test_a_run_gives_its_counts_items_and_pages(site, server):
    site.serve("/p?n=3", Reply(status=403), "<h1>3</h1>")
    run = server.run_rules(shop(site, 250))
    assert run["state"] == "partial"
    assert run["counts"] == {"items": 250, "discovered": 251, "done": 250, "failed": 1, "skipped": 0, "waiting": 0}
    assert len({page["id"] for page in server.every(f"runs/{run['id']}/pages/")}) == 251
    [failed] = server.every(f"runs/{run['id']}/pages/?state=failed")
    assert (failed["url"], failed["cause"], failed["status"]) == (site.url("/p?n=3"), "HTTP 403", 403)
    assert server.api("POST", f"runs/{run['id']}/retry/?wait=60").json()["state"] == "succeeded"
    right = [{"name": str(n), "title": str(n)} for n in range(250)]
    listed = server.every(f"runs/{run['id']}/items/")
    assert ([item["data"] for item in listed], listed[0]["url"]) == (right, site.url("/p?n=0"))
    assert json_lines(server.api("GET", f"runs/{run['id']}/items/?format=jsonl").text) == right
    assert server.api("GET", f"runs/{run['id']}/items/?format=csv").text.startswith("\ufeffname,title\r\n0,0\r\n")
    assert "Ended as succeeded" in server.every(f"runs/{run['id']}/log/")[-1]["text"]


def test_pause_resume_and_cancel(site, server):
    path = f"runs/{server.run_rules(shop(site, 500, runtime={'rate_limit': 20}), wait=0)['id']}/"
    wait_until(lambda: server.get(path)["counts"]["items"])
    paused = server.api("POST", f"{path}pause/").json()
    assert (paused["state"], server.api("POST", f"{path}pause/").status_code) == ("paused", 409)
    server.api("POST", f"{path}resume/")
    wait_until(lambda: server.get(path)["counts"]["items"] > paused["counts"]["items"])
    cancelled = server.api("POST", f"{path}cancel/").json()
    assert (cancelled["state"], cancelled["counts"]["waiting"]) == ("cancelled", 0)
    assert len(server.every(f"{path}items/")) == cancelled["counts"]["items"] > 0
    assert server.api("POST", f"{path}resume/").status_code == 409


def test_a_held_run_can_be_accepted(site, server):
    run = server.run_rules(shop(site, 0))
    assert (run["state"], server.api("POST", f"runs/{run['id']}/accept/").json()["state"]) == ("held", "succeeded")


def test_params_idempotency_and_the_order_of_runs(site, server):
    url = site.serve("/", lambda asked: cards(asked.query["q"]))
    first = server.run_rules(rules_for(url + "?q={q}", ROW, params={"q": "a"}))
    path, key = "spiders/test/runs/?wait=60", {"Idempotency-Key": "k"}
    chunked = iter([b'{"params":', b' {"q": "b"}}'])
    second = server.api("POST", path, data=chunked, headers=key).json()
    assert server.api("POST", path, {"params": {"q": "b"}}, headers=key).json()["id"] == second["id"]
    assert server.api("POST", path, {"params": {"q": "c"}}, headers=key).status_code == 409
    assert [run["id"] for run in server.every("spiders/test/runs/?limit=1")] == [second["id"], first["id"]]
    assert site.targets == ["/?q=a", "/?q=b"]


def test_preview_and_the_rules_schema(site, server):
    assert server.api("POST", "preview/", {"rules": shop(site, 1)}).json()["items"] == [{"name": "0", "title": "0"}]
    assert server.api("POST", "preview/", {"rules": rules_for(site.url("/gone"), ROW)}).status_code == 422
    assert "while" in server.get("rules-schema/")["$defs"]["Pagination"]["properties"]


def test_errors_name_the_field_and_the_cause(site, server):
    run = server.run_rules(shop(site, 1))["id"]
    bad_rules = "name: x\nsource: {url: 'http://example.com'}\nextract: {fields: {a: 'b | flaot'}}"
    for method, path, body, status, field, words in [
        ("POST", "spiders/", {"rules": bad_rules}, 400, "extract.fields.a", "Did you mean 'float'?"),
        ("POST", "spiders/", {"rules": shop(site, 1) | {"name": None}}, 400, "name", "needs a name"),
        ("POST", "spiders/", {"rules": 5}, 400, "rules", "must be"),
        ("POST", "spiders/", {"rule": {}}, 400, "rule", "Did you mean 'rules'?"),
        ("POST", "spiders/", [], 400, None, "JSON object"),
        ("POST", "spiders/test/runs/", {"params": {"q": 1}}, 400, "params", "no param 'q'"),
        ("POST", "spiders/test/runs/?wait=nan", None, 400, "wait", "from 0 to 600"),
        ("GET", f"runs/{run}/items/?format=pdf", None, 400, "format", "csv"),
        ("GET", f"runs/{run}/items/?cursor=x", None, 400, "cursor", "not valid"),
        ("POST", f"runs/{run}/stop/", None, 404, None, "cancel"),
        ("GET", "runs/99999/", None, 404, None, "no run 99999"),
        ("GET", f"runs/{10**30}/", None, 404, None, "nothing at this address"),
        ("GET", "spiders/a%00b/", None, 404, None, "nothing at this address"),
        ("POST", "spiders", {}, 404, None, "ends with a slash"),
        ("PATCH", "spiders/test/", None, 405, None, "not allowed"),
    ]:
        response = server.api(method, path, body)
        [error] = response.json()["errors"]
        assert (response.status_code, error["field"], words in error["message"]) == (status, field, True), error
    assert len(server.every("runs/")) == 1


def test_a_token_is_needed_and_a_viewer_only_reads(site, server):
    run = server.run_rules(shop(site, 1))["id"]
    viewer = server.install.run("token", "reader", "--role", "viewer").stdout.strip()
    assert requests.get(f"{server.url}/api/v1/spiders/", timeout=10).status_code == 401
    assert server.api("GET", "spiders/", token="wrong").status_code == 401
    assert server.api("GET", f"runs/{run}/items/", token=viewer).status_code == 200
    for method, path in [
        ("POST", "spiders/test/runs/"),
        ("DELETE", "spiders/test/"),
        ("POST", "preview/"),
        ("DELETE", f"runs/{run}/"),
    ]:
        assert server.api(method, path, token=viewer).status_code == 403


def test_the_websocket_sends_snapshots_to_those_who_may_watch(site, server):
    run = server.run_rules(shop(site, 20, runtime={"rate_limit": 10}), wait=0)["id"]
    address = f"ws{server.url[4:]}/ws/runs/{run}/"
    with pytest.raises(InvalidStatus), connect(address):
        pass
    with connect(address, additional_headers={"Authorization": f"Bearer {server.token}"}) as socket:
        seen = [json.loads(socket.recv(30))]
        while seen[-1]["state"] != "succeeded":
            seen.append(json.loads(socket.recv(30)))
    counts = [snapshot["counts"]["items"] for snapshot in seen]
    assert (counts, counts[-1], len(set(counts)) > 2) == (sorted(counts), 20, True)


def test_a_preview_does_not_sit_out_a_slow_sites_pace(site, server):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 2")
    shown = server.api("POST", "preview/", {"rules": shop(site, 5)}).json()
    assert ([item["title"] for item in shown["items"]][::4], len(shown["unopened"]) >= 3) == (["0", None], True)


@pytest.mark.parametrize("path", ["/sign-in/", "/api/v1/spiders/"])
def test_an_endless_upload_from_a_stranger_is_cut_off(shared_server, path):
    with socket.create_connection(("127.0.0.1", int(shared_server.url.rpartition(":")[2]))) as sender:
        sender.sendall(f"POST {path} HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n".encode())
        megabytes = 0
        with suppress(ConnectionError):
            while megabytes < 200 and not select.select([sender], [], [], 0)[0]:
                sender.sendall(b"f4240\r\n" + b"x" * 1_000_000 + b"\r\n")
                megabytes += 1
    assert 40 <= megabytes < 100
    assert "Traceback" not in shared_server.log.read_text()
