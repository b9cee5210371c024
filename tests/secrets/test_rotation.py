import re
import shutil
from pathlib import Path

import pytest
from django.apps import apps
from django.conf import settings
from django.db.models.functions import Now
from django.test import override_settings

from tests.support.install import Install, json_lines
from tests.support.rules import rules_for
from tests.support.runs import column, start
from tests.support.site import Reply
from webcrawl import config, keys
from webcrawl.db.encryption import TOKEN_START, decrypt, encrypt, mark_of
from webcrawl.errors import Conflict
from webcrawl.rules.markers import marker
from webcrawl_accounts.models import Secret, SiteSession
from webcrawl_accounts.secrets import create_secret
from webcrawl_deliveries.connecting import default_signing_secret
from webcrawl_runs.models import Node, Worker
from webcrawl_storage import reencrypting
from webcrawl_storage.reencrypting import encrypted_columns, reencrypt, refuse_if_nodes_lag

ROOT = Path(__file__).parents[2]
WRITERS_OF_THE_OTHERWISE_NAMED = {
    "webcrawl_crawling/memory.py",
    "webcrawl_network/models.py",
    "webcrawl_network/settings.py",
}


@pytest.fixture
def use_keys(monkeypatch):
    def use(key, *fallbacks):
        monkeypatch.setenv("WEBCRAWL_SECRET_KEY", key)
        monkeypatch.setattr(settings, "SECRET_KEY", key)
        monkeypatch.setattr(settings, "SECRET_KEY_FALLBACKS", list(fallbacks))
        marker.cache_clear()

    yield use
    marker.cache_clear()


def tokens():
    """Wherever they are, declared or not."""
    rows = (row for model in apps.get_models() for row in model._base_manager.values_list())
    return {value for row in rows for value in row if isinstance(value, str) and value.startswith(TOKEN_START)}


def test_all_code_that_encrypts_writes_to_a_column_that_a_rotation_finds():
    sources = [*(ROOT / "apps").rglob("*.py"), *(ROOT / "webcrawl").rglob("*.py")]
    found = {f"{model._meta.label}.{name}" for model, name in encrypted_columns()}
    names = {name for _, name in encrypted_columns() if name.startswith("encrypted")}
    undeclared = {
        "/".join(file.parts[-2:])
        for file in sources
        for line in re.findall(r"(?m)^.*(?<![\w.])(?<!def )encrypt\(.*", file.read_text())
        if names.isdisjoint(re.findall(r"\w+", line))
    }
    assert undeclared == WRITERS_OF_THE_OTHERWISE_NAMED, "Store it, on that line, in a column named `encrypted…`."
    assert found >= reencrypting.OTHERWISE_NAMED


def test_everything_works_without_the_old_key(site, api, crawl, work, use_keys):
    old, new = settings.SECRET_KEY, keys.successor(keys.successor(settings.SECRET_KEY))
    create_secret("KEY", "s3cr3tXk29", [site.origin])
    site.serve("/", lambda asked: Reply({"echo": asked.query["k"]}, headers={"Set-Cookie": "a=b"}))
    url, pool = site.url("/?k={secret.KEY}"), {"proxies": "a.example:80:ada:pw"}
    before = crawl(url, {"echo": "echo"})
    crawl(url, {"echo": "echo"}, auth={"type": "token", "token": "t0ken4header"})
    waiting, signing_secret = start(url, {"echo": "echo"}), default_signing_secret(before.spider)
    api("POST", "proxy-pools/", {"name": "main", "list_url": site.url(), "check_url": site.url(), **pool})
    api("POST", "destinations/", {"name": "hook", "type": "webhook", "uri": site.url(), "secret": "signs-it"})
    api("POST", "channels/", {"type": "webhook", "settings": {"url": site.url()}})
    plain = sorted(map(decrypt, tokens()))
    assert len(plain) >= 10 and SiteSession.objects.exists()

    use_keys(new, old)
    assert sorted(map(decrypt, tokens())) == plain
    assert (reencrypt([new, old]).moved, reencrypt([new, old]).moved) == (len(plain), 0)
    use_keys(new)
    assert sorted(map(decrypt, tokens())) == plain
    assert column(work(waiting), "echo") == column(before, "echo") == [marker("KEY")]
    assert default_signing_secret(before.spider) == signing_secret
    assert api("POST", "proxy-pools/main/proxies/", pool).json()["added"] == 0


def test_it_can_be_cut_off_and_keeps_newer_and_foreign_values(db, use_keys, monkeypatch):
    old, new, opens, seen = settings.SECRET_KEY, keys.successor(settings.SECRET_KEY), reencrypting._opens, []
    for name in "abcde":
        create_secret(name, name * 8, ["a.example"])
    with override_settings(SECRET_KEY="lost"):
        Secret.objects.filter(name="e").update(encrypted=encrypt("gone"))
    use_keys(new, old)

    def interfering(key, token):
        seen.append(token)
        if len(seen) == 1:
            Secret.objects.filter(name="a").update(encrypted=encrypt("newer"))
        if len(seen) == 4:
            raise KeyboardInterrupt
        return opens(key, token)

    monkeypatch.setattr(reencrypting, "_BATCH", 2)
    monkeypatch.setattr(reencrypting, "_opens", interfering)
    with pytest.raises(KeyboardInterrupt):
        reencrypt([new, old])
    assert reencrypt([new, old]).unreadable == {"accounts_secret": 1}
    use_keys(new)
    values = [decrypt(one.encrypted) for one in Secret.objects.order_by("name")[:4]]
    assert values == ["newer", "b" * 8, "c" * 8, "d" * 8]


def test_a_node_that_writes_with_the_old_key_is_named(db):
    node = Node.objects.create(
        pk="n", hostname="late", pools=[], key_mark=mark_of("old"), started_at=Now(), seen_at=Now()
    )
    Worker.objects.create(pk="w", node=node, pid=1, seen_at=Now(), cpu_percent=0, memory_bytes=0)
    refuse_if_nodes_lag("old")
    with pytest.raises(Conflict, match="another key: late"):
        refuse_if_nodes_lag("new")


def test_a_key_that_would_change_the_signatures_is_refused_at_start(monkeypatch):
    monkeypatch.setenv(keys.FALLBACKS, " old ,")
    assert keys.fallbacks(keys.successor("old")) == ["old"]
    with pytest.raises(config.ConfigError, match="webcrawl new-key"):
        keys.fallbacks("made up")


def test_the_commands_rotate_and_older_backups_still_load(site, tmp_path):
    site.serve("/", lambda asked: {"ok": asked.query["k"] == "s3cr3tXk29"})
    with Install(tmp_path) as install:
        home, rules = tmp_path / "home", install.write_rules(rules_for(site.url("/?k={secret.KEY}"), {"ok": "ok"}))
        install.run("secret", "KEY", "--host", site.origin, typed="s3cr3tXk29")
        assert install.run("crawl", rules).returncode == install.run("backup", "old.backup").returncode == 0
        first = (home / "secret-key").read_text().strip()
        # As a rotation leaves it that was killed before it encrypted anything.
        shutil.copy(home / "secret-key", home / "outgoing-keys")
        (home / "secret-key").write_text(keys.successor(first))
        assert "anew: 1." in install.run("new-key").stderr
        assert not (home / "outgoing-keys").exists() and (home / "secret-key").stat().st_mode & 0o077 == 0
        assert install.run("restore", "old.backup", "--replace").returncode == 0
        (home / "retired-keys").unlink()

        install.env["WEBCRAWL_SECRET_KEY"] = old = (home / "secret-key").read_text().strip()
        install.env |= {"WEBCRAWL_SECRET_KEY": install.run("new-key").stdout.strip(), keys.FALLBACKS: old}
        assert "anew: 1.\nNo stored value needs the old key" in install.run("reencrypt").stderr
        del install.env[keys.FALLBACKS]
        assert json_lines(install.run("crawl", rules).stdout) == [{"ok": True}]
