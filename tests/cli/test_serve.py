import os
import signal
import socket
from pathlib import Path

import pytest
import requests

from tests.support.install import wait_until
from tests.support.rules import cards, rules_for

LINKS = {"selector": "li", "follow": {"field": "_url", "extract": {"fields": {"title": "h1"}}}}


def start_long_run(site, server):
    site.serve("/p", lambda asked: f"<h1>{asked.query['n']}</h1>")
    url = site.serve("/", cards(*range(300), link="/p?n={}"))
    run = server.run_rules(rules_for(url, {"_url": "a::attr(href)"}, runtime={"rate_limit": 100}, **LINKS), wait=0)
    wait_until(lambda: len(site.pages) > 50)
    return run["id"]


def assert_whole(server, run_id):
    assert server.get(f"runs/{run_id}/?wait=15")["state"] == "succeeded"  # Sooner than a lease runs out.
    assert [item["data"]["title"] for item in server.every(f"runs/{run_id}/items/")] == list(map(str, range(300)))


def is_closed(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(server.url.rpartition(":")[2]))) != 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_goes_on_after_the_server_is_stopped(site, install, how):
    server = install.serve()
    run_id = start_long_run(site, server)
    server.process.send_signal(how)
    server.process.wait()
    wait_until(lambda: is_closed(server))
    assert "Traceback" not in server.log.read_text()
    assert_whole(install.serve("--workers", 2), run_id)


def test_killed_children_are_replaced(site, install):
    server = install.serve()
    listing = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
    if not listing.exists():
        pytest.skip("this system has no /proc")
    run_id = start_long_run(site, server)
    for child in listing.read_text().split():
        os.kill(int(child), signal.SIGKILL)
    assert_whole(server, run_id)


def test_a_port_in_use_is_named(site, install):
    done = install.run("serve", "--port", site.server.server_port)
    assert done.returncode == 1
    assert "Choose another --port" in done.stderr


def test_a_crawl_leaves_the_servers_spider_of_that_name_alone(site, install):
    server, url = install.serve(), site.serve("/", "<h1>a</h1><h2>b</h2>")
    server.run_rules(rules_for(url, {"t": "h1"}))
    assert install.run("crawl", install.write_rules(rules_for(url, {"t": "h2"}))).stdout == '{"t":"b"}\n'
    assert (
        server.get("spiders/test/")["version"],
        len(server.every("spiders/")),
        len(server.every("spiders/test/runs/")),
    ) == (1, 1, 1)
    assert requests.get(f"{server.url}/healthz", timeout=10).json() == {"status": "ok"}
