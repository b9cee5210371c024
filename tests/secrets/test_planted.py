"""A secret of every kind is used, with success and without. Then all that can be read is searched for them."""

import base64
import gzip
import io
import logging
import re
import warnings
import zipfile
from pathlib import Path
from urllib.parse import quote

from django.db import connection
from django.test import Client
from django.urls import get_resolver

from tests.secrets.test_sending import everything_stored
from tests.support.deliveries import send_all
from tests.support.proxies import RealProxy
from tests.support.rules import rules_for
from tests.support.site import Reply, redirect
from webcrawl.engine.unpacking import zstd
from webcrawl_accounts.services import ensure_user, issue_token
from webcrawl_alerts.models import Channel
from webcrawl_alerts.sending import send_waiting
from webcrawl_alerts.upkeep import watch_troubles
from webcrawl_deliveries.models import Delivery
from webcrawl_items.exports import FORMATS
from webcrawl_runs.models import Page, Run
from webcrawl_runs.services import start_run
from webcrawl_spiders.models import Spider
from webcrawl_storage.backups.saving import save_backup

KINDS = ["named", "header", "cookie", "proxy", "vendor", "hook", "inline", "channel", "password", "session"]
PLANTED = {kind: f"{kind}7Qx4Zk9Wm2Vb" for kind in KINDS}
FORM = '<form method="post"><input name="u"><input type="password" name="p"></form>'


def spellings(value):
    yield from (value.encode(), value.encode().hex().encode(), value.encode("utf-16-le"))
    for shift in range(3):
        yield base64.b64encode(bytes(shift) + value.encode())[4:-4]


def found_in(content):
    return {kind for kind, value in PLANTED.items() if any(one in content for one in spellings(value))}


def opened(content):
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    if content.startswith(b"PAR1"):
        from pyarrow import parquet

        return repr(parquet.read_table(io.BytesIO(content)).to_pylist()).encode()
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def echo(asked):
    return f"{asked.target} {asked.headers} {asked.body.decode()}"


def echoing_page(asked):
    said = echo(asked)
    return f"<h1>Lamp</h1><p>{said} {quote(said)} {base64.b64encode(said.encode()).decode()}</p>"


def routes(patterns=None, before="/"):
    for one in patterns or get_resolver().url_patterns:
        route = before + str(one.pattern)
        yield from routes(one.url_patterns, route) if getattr(one, "url_patterns", None) else [route]


def addresses():
    """Each route, for the objects that there are."""
    for route in routes():
        name = next(
            (name for part, name in (("secrets", "KEY"), ("pools", "main"), ("destinations", "hook")) if part in route),
            "shop",
        )
        for run in Run.objects.order_by("pk") if "run_id" in route else [Run.objects.earliest("pk")]:
            known = {
                "name": name,
                "run_id": run.pk,
                "page_id": Page.objects.filter(run=run).last().pk,
                "side": "before",
            }
            path = re.sub(r"<(?:\w+:)?(\w+)>", lambda part, known=known: str(known.get(part[1], 1)), route)
            yield path
            if path.endswith("download/") or (path.startswith("/api/") and path.endswith("/items/")):
                yield from (f"{path}?format={kind}" for kind in FORMATS)


def use_everything(site, receiver, api, work, proxy):
    site.fallback, receiver.fallback = echoing_page, lambda _: "ok"
    signed_in = redirect("/home", **{"Set-Cookie": f"sessionid={PLANTED['session']}"})
    site.serve("/home", "<h1>Welcome</h1>")
    site.serve("/login", lambda asked: signed_in if asked.body else FORM)
    receiver.serve("/list", proxy.line)
    rules = rules_for(
        site.url("/?k={secret.KEY}"),
        {"title": "h1", "said": "p"},
        name="shop",
        headers={"X-Api-Key": PLANTED["header"], "Cookie": f"token={PLANTED['cookie']}"},
        auth={"type": "form", "url": site.url("/login"), "username": "ada", "password": PLANTED["password"]},
        runtime={"proxy_pool": "main", "retry_times": 0},
        output=[
            {"type": "webhook", "destination": "hook"},
            {"type": "webhook", "url": receiver.url(f"/inline?token={PLANTED['inline']}")},
            {"type": "file"},
        ],
    )
    for path, body in {
        "secrets/": {"name": "KEY", "value": PLANTED["named"], "hosts": [site.origin]},
        "proxy-pools/": {"name": "main", "list_url": receiver.url(f"/list?key={PLANTED['vendor']}")},
        "proxy-pools/main/pull/": {},
        "destinations/": {"name": "hook", "type": "webhook", "uri": receiver.url(f"/{PLANTED['hook']}")},
        "channels/": {"type": "webhook", "settings": {"url": receiver.url(f"/alerts/{PLANTED['channel']}")}},
        "spiders/": {"rules": rules},
    }.items():
        assert (answer := api("POST", path, body)).status_code < 300, answer.text
    version = Spider.objects.get().versions.get()

    def round_():
        run = work(start_run(version, {}, None))
        api("POST", "preview/", {"rules": version.text}, role="editor")
        send_all()
        watch_troubles()
        send_waiting(Channel.objects.get().pk)
        for path in (
            "proxy-pools/main/pull/",
            "destinations/hook/test/",
            "channels/1/test/",
            "spiders/shop/outputs/1/test/",
        ):
            api("POST", path)
        return run.state

    assert round_() == "succeeded"
    receiver.routes.clear()
    receiver.fallback = lambda asked: Reply(echo(asked), 500)
    round_()
    assert Delivery.objects.exclude(error="").exists()
    site.fallback = lambda asked: redirect(f"mailto:{quote(echo(asked))}")
    site.serve("/login", lambda asked: f"<p class=error>Wrong: {echo(asked)}</p>{FORM}" if asked.body else FORM)
    assert round_() != "succeeded"
    proxy.stop()
    api("POST", "proxy-pools/main/test/")


def test_a3_a_planted_secret_appears_nowhere(site, other_site, api, work, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    proxy = RealProxy("tinyproxy", tmp_path, "127.0.0.1", "ada", PLANTED["proxy"]).start()
    try:
        use_everything(site, other_site, api, work, proxy)
    finally:
        proxy.stop()
    # The search finds them where they belong. The proxy would have refused a wrong password.
    assert found_in(" ".join(map(echo, site.asked + other_site.asked)).encode()) == set(KINDS) - {"proxy"}

    places, user = {}, ensure_user("admin", "admin")
    client = Client(headers={"Authorization": f"Bearer {issue_token(user)}"})
    client.force_login(user)
    for path in addresses():
        answer = client.get(path)
        with warnings.catch_warnings(action="ignore"):  # Of a stream that is read without an event loop.
            places[f"{answer.status_code} {path}"] = opened(b"".join(answer))
    read = {place[4:] for place in places if place.startswith("200")}
    exports = {f"/runs/1/download/?format={kind}" for kind in FORMATS}
    assert {"/metrics", "/runs/1/warc/", "/runs/1/pages/1/", "/api/v1/runs/3/log/", *exports} <= read
    assert b"secret.KEY" in places["200 /runs/1/warc/"]

    save_backup(backup := tmp_path / "backup")
    places["backup"] = zstd.decompress(backup.read_bytes().partition(b"\n")[2])
    places["answers to changes"] = b" ".join(api.answers)
    places["alerts and deliveries"] = b" ".join(asked.body for asked in other_site.asked)
    places["server log"], places["rows"] = caplog.text.encode(), everything_stored().encode()
    if connection.vendor == "sqlite":
        file = Path(connection.settings_dict["NAME"])
        places |= {one.name: one.read_bytes() for one in file.parent.glob(f"{file.name}*")}
    assert {place: kinds for place, content in places.items() if (kinds := found_in(content))} == {}
