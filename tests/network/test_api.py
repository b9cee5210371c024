import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client, override_settings
from django.test.utils import CaptureQueriesContext

from tests.support.postgres import free_port
from webcrawl.db.encryption import decrypt
from webcrawl_accounts.models import User
from webcrawl_accounts.services import issue_token
from webcrawl_network import models
from webcrawl_network.masking import MASK
from webcrawl_network.models import PoolProxy, ProxyPool
from webcrawl_network.settings import shown_settings

SECRETS = ["a.example:80:ada:s3cr3t", "s3cr3t:@a.example:80", "s3cr3t-is-a-long-key:render=false@a.example:80"]
VENDOR = "https://vendor.example/s3cr3t/list?token=s3cr3t"


@pytest.fixture
def api(db):
    tokens = {role: issue_token(User.objects.create(username=role, role=role)) for role in ("admin", "editor")}

    def api(method, path, body=None, *, expect=200, role="admin"):
        headers = {"Authorization": f"Bearer {tokens[role]}"}
        response = Client().generic(method, f"/api/v1/{path}", json.dumps(body or {}), headers=headers)
        assert response.status_code == expect and "s3cr3t" not in response.text, response.text
        return response.content and response.json()

    return api


def test_a3_secrets_are_encrypted_masked_and_kept_when_sent_back(api, admin):
    body = {"name": "main", "proxies": [*SECRETS, "a.example:0:ada:s3cr3t"], "list_url": VENDOR, "check_url": VENDOR}
    made = api("POST", "proxy-pools/", body, expect=201)
    assert (made["added"], made["problems"][0]["line"], made["list_url"]) == (3, 4, f"https://vendor.example/{MASK}")
    before = [row.proxy for row in PoolProxy.objects.order_by("pk")]
    assert "s3cr3t" not in str([*PoolProxy.objects.values(), *ProxyPool.objects.values()])

    api("PUT", "proxy-pools/main/", api("GET", "proxy-pools/", role="editor")["results"][0] | {"sticky": True})
    form = {name: value or "" for name, value in shown_settings(ProxyPool.objects.get()).items()}
    assert admin.post("/admin/proxy-pools/main/settings/", form | {"ban_seconds": 5}).status_code == 302
    pages = ["", "main/", "main/settings/"]
    for shown in api("GET", "proxy-pools/main/proxies/", role="editor")["results"]:
        api("PUT", f"proxy-pools/main/proxies/{shown['id']}/", shown | {"port": 81})
        pages.append(f"main/proxies/{shown['id']}/")
    assert not any("s3cr3t" in admin.get(f"/admin/proxy-pools/{page}").text for page in pages)
    pool, after = ProxyPool.objects.get(), [row.proxy for row in PoolProxy.objects.order_by("pk")]
    assert (pool.sticky, pool.ban_seconds, decrypt(pool.list_url), decrypt(pool.check_url)) == (True, 5, VENDOR, VENDOR)
    assert [(one.port, one.user, one.password) for one in after] == [(81, one.user, one.password) for one in before]


def test_proxies_are_added_tested_replaced_and_removed(api, proxy, site):
    good, dead = proxy().line, f"127.0.0.1:{free_port()}:ada:s3cr3t"
    api("POST", "proxy-pools/", {"name": "main", "proxies": good}, expect=201)
    api("POST", "proxy-pools/", {"name": "main"}, expect=409)
    api("POST", "proxy-pools/main/test/", role="editor", expect=403)
    added = api("POST", "proxy-pools/main/proxies/", {"proxies": f"{good}\n{dead}"}, expect=201)
    assert (added["added"], added["known"]) == (1, 1)
    live, down = api("POST", "proxy-pools/main/test/")["tested"]
    assert (live["state"], down["state"]) == ("live", "down") and live["latency_ms"]
    assert api("POST", f"proxy-pools/main/proxies/{down['id']}/test/")["last_error"] == "refused the connection"
    assert api("DELETE", "proxy-pools/main/proxies/?state=down") == {"removed": 1}
    api("POST", "proxy-pools/main/proxies/", {"proxies": [dead], "replace": True}, expect=201)
    api("GET", f"proxy-pools/main/proxies/{live['id']}/", expect=404)
    api("POST", "proxy-pools/main/pull/", expect=409)
    api("PATCH", "proxy-pools/main/", {"list_url": site.serve("/", good)})
    assert api("POST", "proxy-pools/main/pull/")["counts"]["proxies"] == 2
    api("DELETE", "proxy-pools/main/bans/", expect=204)
    assert "Did you mean 'main'" in api("GET", "proxy-pools/mian/", expect=404)["detail"]
    api("DELETE", "proxy-pools/main/", expect=204)


@pytest.mark.parametrize(
    "change",
    [
        {"name": "a/b"},
        {"max_requests": 10**30},
        {"cooldown_seconds": 0},
        {"default_scheme": "ftp"},
        {"list_url": "file:///s3cr3t"},
        {"check_url": f"https://other.example/{MASK}"},
        {"proxies": [1]},
        {"proxies": "s3cr3t"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_bad_input_names_its_field_and_changes_nothing(api, change):
    assert [api("POST", "proxy-pools/", {"name": "main"} | change, expect=400)["errors"][0]["field"]] == list(change)
    assert not ProxyPool.objects.exists()


def test_agent_pools_are_edited_in_bulk_and_a_ready_set_can_be_reset(api):
    api("POST", "agent-pools/", {"name": "own", "agents": ["a/1", "b/2"]}, expect=201)
    assert "Line 2" in api("PUT", "agent-pools/own/", {"agents": "a/1\nb\x07"}, expect=400)["detail"]
    api("PUT", "agent-pools/mobile/", {"agents": "c/3"})
    listed = {pool["name"]: pool for pool in api("GET", "agent-pools/", role="editor")["results"]}
    assert [listed[name]["agents"] for name in ("own", "mobile")] == [["a/1", "b/2"], ["c/3"]]
    api("DELETE", "agent-pools/mobile/", expect=204)
    assert api("GET", "agent-pools/mobile/")["ready_made"]
    api("DELETE", "agent-pools/mobile/", expect=409)


def test_an_upload_is_added_and_its_bad_lines_come_back(admin, pool):
    made, file = pool(), SimpleUploadedFile("list.txt", "a.example:80\r\n<b>\0oops\r\n".encode("utf-16"))
    page = admin.post("/admin/proxy-pools/main/add/", {"file": file}).text
    assert (
        made.proxies.count() == 1
        and "Line 2 of your list: It is not a proxy" in page
        and "&lt;b&gt;oops</textarea>" in page
    )


def test_pages_make_as_many_queries_for_many_proxies_as_for_one(admin, api, pool):
    def count():
        with CaptureQueriesContext(connection) as queries:
            admin.get("/admin/proxy-pools/"), admin.get("/admin/proxy-pools/main/"), api("GET", "proxy-pools/")
        return len(queries)

    pool("a.example:1")
    count()  # A token's first use is written down.
    few = count()
    pool(name="other")
    api("POST", "proxy-pools/main/proxies/", {"proxies": [f"a.example:{n}" for n in range(1, 300)]}, expect=201)
    assert count() == few


def test_after_a_change_of_key_a_pool_can_still_be_seen_and_says_why_it_fails(api, pool):
    pool(*SECRETS, list_url=VENDOR)
    models._decrypt.cache_clear()
    with override_settings(SECRET_KEY="another"):
        assert len(api("GET", "proxy-pools/main/proxies/")["results"]) == 3
        assert "WEBCRAWL_SECRET_KEY" in api("POST", "proxy-pools/main/test/", expect=409)["detail"]
