import itertools
import ssl
import threading
from contextlib import ExitStack

import pytest
import trustme
from django.test import Client

from tests.support.proxies import RealProxy
from tests.support.site import Site
from webcrawl.engine import greeting, roster, rotation


@pytest.fixture(autouse=True)
def quick_news(monkeypatch):
    monkeypatch.setattr(roster, "SYNC_SECONDS", 0.05)
    monkeypatch.setattr(rotation, "_LOOK_AGAIN_SECONDS", 0.02)


@pytest.fixture
def running():
    with ExitStack() as stack:

        def running(server):
            stack.callback(server.stop)
            return server.start()

        yield running


@pytest.fixture
def proxy(running, tmp_path):
    exits = (f"127.0.0.{number}" for number in itertools.count(11))
    return lambda program="tinyproxy", *credentials: running(RealProxy(program, tmp_path, next(exits), *credentials))


@pytest.fixture
def pool(db):
    from webcrawl_network import services
    from webcrawl_network.lists import read_list
    from webcrawl_network.models import ProxyPool
    from webcrawl_network.settings import PoolSettings, shown_settings

    def pool(*proxies, **settings):
        made, found = ProxyPool(), read_list("\n".join(getattr(one, "line", one) for one in proxies))
        form = PoolSettings(made, shown_settings(made) | {"name": "main"} | settings)
        assert (form.errors, found.problems) == ({}, [])
        services.save_pool(made, form.cleaned_data, found.proxies)
        return made

    return pool


@pytest.fixture
def tls(monkeypatch, tmp_path):
    """A server's context, whose authority this process trusts."""
    authority, server = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "localhost").configure_cert(server)
    authority.configure_trust(client := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setattr(greeting, "_tls_context", lambda: client)
    return server


class WatchfulSite(Site):
    """Notes on each request the address that it came from."""

    def __init__(self, tls=None):
        super().__init__(tls)
        self.peer, finish = threading.local(), self.server.finish_request

        def note_peer(request, address):
            self.peer.address = address[0]
            finish(request, address)

        self.server.finish_request = note_peer

    def answer(self, asked):
        asked.peer = self.peer.address
        return super().answer(asked)

    @property
    def peers(self):
        return {asked.peer for asked in self.asked}


@pytest.fixture
def site(request):
    with WatchfulSite(request.getfixturevalue("tls") if getattr(request, "param", "") == "https" else None) as site:
        yield site


@pytest.fixture
def other_site():
    with WatchfulSite() as site:
        yield site


@pytest.fixture
def admin(db):
    from webcrawl_accounts.models import User

    client = Client()
    client.force_login(User.objects.create(username="ada", role="admin"))
    return client
