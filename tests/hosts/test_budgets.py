import time

import pytest

from tests.support.cluster import LINKS
from tests.support.rules import cards
from tests.support.runs import start, work_together
from tests.support.site import Reply
from webcrawl.web.query import BadInput
from webcrawl_hosts.ledger import covering_names
from webcrawl_hosts.models import HostCap
from webcrawl_hosts.services import host_name, set_cap


def start_spiders(site, count, pages, **runtime):
    url = site.serve("/", cards(*range(pages), link="/p?n={}"))
    return [start(url, {"_url": "a::attr(href)"}, runtime={"robots": False, **runtime}, **LINKS) for _ in range(count)]


def counting(site):
    active, peaks = [], []

    def page(_):
        active.append(1)
        peaks.append(len(active))
        time.sleep(0.03)
        active.pop()
        return "<h1>x</h1>"

    site.serve("/p", page)
    return peaks


def test_spiders_share_a_hosts_requests_at_once(site, db):
    peaks = counting(site)
    runs = work_together(*start_spiders(site, 5, 20, workers=3))
    assert ([run.item_count for run in runs], max(peaks)) == ([20] * 5, 3)


def test_a_cap_binds_spiders_that_have_no_limit(site, db):
    peaks = counting(site)
    set_cap("127.0.0.1", rate_limit=25, workers=1)
    runs = work_together(*start_spiders(site, 2, 12))
    assert ([run.item_count for run in runs], max(peaks)) == ([12] * 2, 1)
    assert site.pages[-1].at - site.pages[0].at >= 24 / 25


def test_a_pause_that_one_spider_is_asked_for_binds_the_next(site, db):
    site.serve("/p", "<h1>x</h1>")
    limited = start(
        site.serve("/429", Reply(status=429, headers={"Retry-After": "2"})), {"t": "h1"}, runtime={"retry_times": 0}
    )
    work_together(limited)
    work_together(*start_spiders(site, 1, 1))
    assert site.pages[1].at - site.pages[0].at >= 1.9


def test_requests_do_not_crowd_when_a_pause_ends(site, db):
    site.serve("/p", "<h1>x</h1>", Reply(status=503, headers={"Retry-After": "1"}), "<h1>x</h1>")
    work_together(*start_spiders(site, 6, 2, rate_limit=10))
    times = [asked.at for asked in site.pages]
    assert max(sum(at <= other < at + 0.1 for other in times) for at in times) <= 4  # A crowd would be all six.


def test_a_cap_that_is_lifted_frees_a_run_that_waits_under_it(site, db):
    def lift():
        if site.pages and time.time() - site.pages[0].at > 0.5:
            HostCap.objects.all().delete()
        return len(site.pages) == 4

    set_cap("127.0.0.1", rate_limit=0.001, workers=None)
    work_together(*start_spiders(site, 1, 3), until=lift)
    assert site.pages[1].at - site.pages[0].at > 0.5


@pytest.mark.parametrize(
    ("host", "names"),
    [
        ("www.example.com:8080", ["www.example.com:8080", "www.example.com", "example.com", "com"]),
        ("[::1]:81", ["[::1]:81", "[::1]"]),
        ("example.com.", ["example.com.", "example.com", "com"]),
    ],
)
def test_a_cap_covers_subdomains_and_ports(host, names):
    assert list(covering_names(host)) == names


def test_a_host_is_read_as_people_type_it():
    typed = [" Example.COM ", "https://u:p@example.com/a?b", "*.example.com", "example.com.", "bücher.example:81"]
    assert list(map(host_name, typed)) == ["example.com"] * 4 + ["xn--bcher-kva.example:81"]
    for bad in ("", "a b", "ftp://example.com", "a,b", "a..b", "example.com:99999"):
        with pytest.raises(BadInput, match="is not a host"):
            host_name(bad)
