"""Every way out, against one loopback address that is allowed and one that is not."""

import re
import select
import socket
from ipaddress import ip_network
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.test import Client

from tests.support.proxies import RealProxy
from tests.support.rules import rules_for
from tests.support.runs import failures, start
from tests.support.site import Reply, redirect
from webcrawl import config
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.interface import Response
from webcrawl.rules.schema.output import Output
from webcrawl_accounts.services import ensure_user
from webcrawl_deliveries.connecting import try_output
from webcrawl_deliveries.senders import mongodb
from webcrawl_hosts.models import HostBudget
from webcrawl_spiders.editor import frames

SPELLINGS = ["127.0.0.2", "inner.test", "0x7f.2", "[::ffff:7f00:2]"]
FIELDS = {"a": "h1"}


@pytest.fixture
def world(site, api, work, tmp_path, monkeypatch):
    """`turning.test` is the allowed address when it is first looked up, and the other from then on."""
    look_up, turns, port, proxies = socket.getaddrinfo, ["127.0.0.1"], site.server.server_port, []

    def resolver(host, port, family=0, type=0, proto=0, flags=0):
        if host == "turning.test":
            host = turns.pop() if turns else "127.0.0.2"
        host = "127.0.0.2" if host == "inner.test" else host
        return look_up(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)

    def pool(program):
        if not proxies:
            proxies.append(RealProxy(program, tmp_path, "127.0.0.1").start())
            api("POST", "proxy-pools/", {"name": "main", "proxies": proxies[0].line})
        return "main"

    def run(url, fields=FIELDS, runtime=None, **keys):
        ended = work(start(url, fields, runtime={"robots": False, "retry_times": 0, **(runtime or {})}, **keys))
        return f"{ended.reason} {failures(ended)}"

    client = Client()
    client.force_login(ensure_user("editor", "editor"))
    monkeypatch.setattr(mongodb, "CONNECT_SECONDS", 0.3)
    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    monkeypatch.setattr(settings, "ALLOW_NETWORKS", [ip_network("127.0.0.1")])
    with socket.create_server(("127.0.0.2", port)) as inner:
        yield SimpleNamespace(site=site, api=api, run=run, pool=pool, get=client.get, port=port, inner=inner)
    for proxy in proxies:
        proxy.stop()


def asset(world, url):
    page = frames.show(Response(world.site.url(), b"<p>", "text/html", 0), Reading())
    assert world.get(frames._asset_url(page.key, url)).status_code == 404


def picture(world, url):
    assert world.get(frames.picture_url(url, {})).status_code == 404


def browser(world, url):
    if not config.chromium():
        pytest.skip("chromium is not installed")
    if url.endswith("/away"):  # One page tries it all, since each takes a second.
        urls = [url, *(f"http://{host}:{world.port}/" for host in SPELLINGS)]
        page = (
            f"<link rel=stylesheet href={one}><script>fetch('{one}'); new WebSocket('ws{one[4:]}')</script>"
            for one in urls
        )
        world.run(world.site.serve("/", "".join(page)), source={"render": "always"})


def channel(world, kind, url):
    made = world.api("POST", "channels/", {"type": kind, "name": url[-60:], "settings": {"url": url}})
    return made.text if made.status_code == 400 else world.api("POST", f"channels/{made.json()['id']}/test/").text


def vendor(world, url):
    world.api("DELETE", "proxy-pools/sold/")
    world.api("POST", "proxy-pools/", {"name": "sold", "list_url": url})
    return world.api("POST", "proxy-pools/sold/pull/").text


def proxy_check(world, url):
    world.api("PATCH", f"proxy-pools/{world.pool('tinyproxy')}/", {"check_url": url})
    world.api("POST", "proxy-pools/main/test/")
    return world.api("GET", "proxy-pools/main/").text


def output(kind, scheme="http", **keys):
    return lambda _, url: try_output(Output(type=kind, uri=scheme + url[4:], **keys), None)[1]


FOLLOWING = {
    "crawl": lambda w, url: w.run(url),
    "link": lambda w, url: w.run(
        w.site.serve("/", "<h1>a</h1>"), follow={"url": url, "extract": {"fields": {"b": "p"}}}
    ),
    "download": lambda w, url: w.run(w.site.serve("/", f'<img src="{url}">'), {"a": "img | download"}),
    "sitemap": lambda w, url: w.run(url, source={"type": "sitemap"}),
    "preview": lambda w, url: w.api("POST", "preview/", {"rules": rules_for(url, FIELDS)}, role="editor").text,
    "suggest": lambda w, url: w.api("POST", "suggest/", {"url": url}, role="editor").text,
    "asset": asset,
    "picture": picture,
    "browser": browser,
    "oauth": lambda w, url: w.run(
        w.site.url(), auth={"type": "oauth", "token_url": url, "client_id": "a", "client_secret": "b"}
    ),
    "login": lambda w, url: w.run(w.site.url(), auth={"type": "form", "url": url, "username": "a", "password": "b"}),
    "http proxy": lambda w, url: w.run(url, runtime={"proxy_pool": w.pool("tinyproxy")}),
    "socks proxy": lambda w, url: w.run(url, runtime={"proxy_pool": w.pool("microsocks")}),
    "vendor list": vendor,
}
NOT_FOLLOWING = {
    "proxy check": proxy_check,
    "webhook": output("webhook"),
    "elasticsearch": output("elasticsearch"),
    "channel": lambda w, url: channel(w, "webhook", url),
    "apprise": lambda w, url: channel(w, "apprise", "json" + url[4:]),
}
NOT_HTTP = {
    "s3": output("s3", access_key="a", secret_key="b"),
    "postgres": output("sql", "postgresql"),
    "mysql": output("sql", "mysql"),
    "mongodb": output("mongodb", "mongodb"),
    "redis": output("queue", "redis"),
    "rabbitmq": output("queue", "amqp"),
    "queue source": lambda w, url: w.run(
        None, source={"type": "queue", "queue": {"key": "a", "uri": "redis" + url[4:]}}
    ),
}
PATHS = FOLLOWING | NOT_FOLLOWING | NOT_HTTP
SLOW = ("browser", "s3", "mongodb")


@pytest.mark.parametrize("name", PATHS)
def test_no_path_reaches_an_address_that_is_not_allowed(world, name):
    urls = [f"http://{host}:{world.port}/0" for host in (SPELLINGS[1:2] if name in SLOW else SPELLINGS)]
    away = world.site.serve("/away", redirect(urls[0], 307))
    for url in [*urls, *[away] * (name in FOLLOWING)]:
        said = PATHS[name](world, url)
        assert said is None or re.search("WEBCRAWL_ALLOW_NETWORKS=|may not get the credentials", said), url
    if name in NOT_FOLLOWING:
        PATHS[name](world, away)
    # An HTTP proxy looks the name up itself, with a resolver that is not this test's.
    if name not in (*NOT_HTTP, *SLOW, "http proxy", "proxy check"):
        PATHS[name](world, f"http://turning.test:{world.port}/0")
    assert not select.select([world.inner], [], [], 0)[0]
    assert name in NOT_HTTP or any(asked.path.startswith("/away") for asked in world.site.asked)


def test_kafka_cannot_be_named_in_rules(world):
    assert "guard cannot see" in output("queue", "kafka")(world, f"http://127.0.0.2:{world.port}")


def test_assets_count_against_the_hosts_shared_budget(world):
    url = world.site.serve("/a.png", Reply(b"picture", headers={"Content-Type": "image/png"}))
    assert world.get(frames.picture_url(url, {})).content == b"picture"
    assert HostBudget.objects.filter(pk=world.site.origin[7:]).exists()
