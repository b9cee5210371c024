from ipaddress import ip_network

import pytest
from django.test import override_settings

from tests.support.site import Site, redirect
from webcrawl.engine.guard import is_allowed

PRIVATE = [
    "127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.169.254", "100.64.0.1", "192.0.0.192",
    "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1%eth0", "fd00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1",
    "::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::", "2001::1",
]  # fmt: skip


@pytest.mark.parametrize("address", PRIVATE)
def test_private_addresses_are_refused_in_every_form(address):
    assert not is_allowed(address, [])


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
)
def test_public_addresses_are_allowed(address):
    assert is_allowed(address, [])


def test_an_allowed_network_opens_that_network_only():
    allowed = [ip_network("10.1.0.0/16"), ip_network("::1")]
    assert [is_allowed(a, allowed) for a in ("10.1.2.3", "::ffff:10.1.2.3", "::1", "10.2.0.1")] == [
        True,
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_by_default_and_the_setting_is_named(site, crawl, host):
    with override_settings(ALLOW_NETWORKS=[]):
        run = crawl(f"http://{host}:{site.server.server_port}/", {"t": "h1"})
    assert (run.state, site.asked) == ("failed", [])
    assert "WEBCRAWL_ALLOW_NETWORKS" in run.reason


def test_a_redirect_does_not_lead_past_the_guard(site, crawl):
    with Site(address="127.0.0.2") as inner, override_settings(ALLOW_NETWORKS=[ip_network("127.0.0.1")]):
        run = crawl(site.serve("/", redirect(inner.url())), {"t": "h1"})
    assert inner.asked == []
    assert "WEBCRAWL_ALLOW_NETWORKS=127.0.0.2" in run.reason
