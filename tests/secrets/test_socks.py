import socket
import ssl

import pytest
import trustme

from tests.support.proxies import RealProxy
from tests.support.site import Site


@pytest.mark.parametrize(("certified", "items"), [("shop.test", 2), ("127.0.0.1", 0)])
def test_a_proxy_gets_the_checked_address_and_tls_still_checks_the_name(
    api, crawl, tmp_path, monkeypatch, certified, items
):
    """The proxy's own resolver does not know the name."""
    authority, server, look_up = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), socket.getaddrinfo
    authority.issue_cert(certified).configure_cert(server)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: look_up("127.0.0.1", *rest, **more))
    proxy = RealProxy("microsocks", tmp_path, "127.0.0.1").start()
    try:
        with Site(server) as site:
            api("POST", "proxy-pools/", {"name": "main", "proxies": proxy.line})
            urls = [site.serve(path, f"<h1>{path}</h1>").replace("127.0.0.1", "shop.test") for path in ("/a", "/b")]
            run = crawl(None, {"a": "h1"}, urls=urls, runtime={"proxy_pool": "main", "retry_times": 0, "workers": 1})
    finally:
        proxy.stop()
    assert run.item_count == items and (items or "certificate" in run.reason)
