import threading
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network

import pytest
from django.db import connection
from django.test import override_settings
from django.utils import timezone

from tests.support.install import wait_until
from tests.support.postgres import free_port
from tests.support.proxies import Front, answering
from tests.support.site import Reply
from webcrawl.db.background import sole_threads
from webcrawl.engine import greeting
from webcrawl.errors import Conflict
from webcrawl_network import upkeep
from webcrawl_network.checking import check_now
from webcrawl_network.pulling import pull_list


def states(pool):
    return [(row.state, row.last_error) for row in pool.proxies.order_by("pk")]


def ports(pool):
    return sorted(pool.proxies.values_list("port", flat=True))


def tick():
    upkeep.start_due_work()
    for thread in sole_threads.values():
        thread.join()


def test_a_check_needs_no_site_and_says_what_is_wrong(proxy, running, tls, pool, monkeypatch):
    monkeypatch.setattr(greeting, "PATIENCE_SECONDS", 1)
    http, socks = proxy("tinyproxy", "ada", "right"), proxy("microsocks", "ada", "right")
    cases = {
        http.line: "",
        socks.line: "",
        running(Front(http.port, tls=tls)).line + ":ada:right": "",
        http.line.replace("right", "wrong"): "password",
        socks.line.replace("right", "wrong"): "password",
        f"127.0.0.1:{http.port}": "password",
        f"socks5://127.0.0.1:{socks.port}": "password",
        f"127.0.0.1:{free_port()}": "refused the connection",
        f"https://127.0.0.1:{http.port}": "does not speak TLS",
        f"127.0.0.1:{socks.port}": "does not answer as http://",
        running(answering(405)).line: "not an HTTP proxy",
        running(Front(answer=b"")).line: "does not answer",
    }
    made = pool(*cases)
    tick()
    for (state, error), (line, cause) in zip(states(made), cases.items(), strict=True):
        assert state == ("down" if cause else "live") and cause in error, line


def test_a_check_brings_a_proxy_back(proxy, pool):
    made = pool(one := proxy())
    one.stop()
    tick()
    row = made.proxies.get()
    assert row.state == "down" and row.next_check_at < row.resting_until
    one.start()
    made.proxies.update(next_check_at=timezone.now())
    tick()
    assert states(made) == [("live", "")]


def test_a_check_url_finds_a_proxy_that_leads_nowhere(site, proxy, running, pool):
    made = pool(good := proxy(), running(answering(502)), check_url=site.serve("/ip", "ok"))
    check_now(made)
    assert states(made) == [("live", ""), ("down", "did not reach the check URL (HTTP 502)")]
    made.proxies.filter(strikes__gt=0).update(next_check_at=timezone.now())
    tick()
    assert (states(made)[1][0], site.peers) == ("down", {good.exit})


def test_a_check_url_that_is_down_or_private_marks_no_proxy_down(site, proxy, pool):
    made = pool(proxy(), proxy("microsocks"), check_url=site.serve("/", Reply(status=503)))
    for allowed, cause in (([ip_network("127.0.0.1")], "503"), ([], "WEBCRAWL_ALLOW_NETWORKS")):
        with override_settings(ALLOW_NETWORKS=allowed):
            assert [row.state for row in check_now(made)] == ["failing"] * 2
        made.refresh_from_db()
        assert cause in made.check_error and len(site.asked) == 2


def test_a_pull_follows_the_vendor_and_keeps_figures_and_own_proxies(site, pool):
    url = site.serve("/list", "127.0.0.1:1\n127.0.0.1:2", "127.0.0.1:2\n127.0.0.1:3\noops")
    made = pool("127.0.0.1:9", list_url=url, check_seconds=0)
    tick()
    tick()
    assert (ports(made), site.hits("/list")) == ([1, 2, 9], 1)
    made.proxies.update(successes=5)
    assert pull_list(made) == 1
    made.refresh_from_db()
    assert (ports(made), made.proxies.get(port=2).successes) == ([2, 3, 9], 5) and "Line 3" in made.pull_error


@pytest.mark.parametrize(
    "answer",
    [{"error": "s3cr3t is spent"}, {"errors": ["bad key"]}, "", "<h1>Sign in", Reply(status=401), "10.0.0.1:80"],
)
def test_a_failed_pull_keeps_the_old_list_and_the_token_to_itself(site, answer, pool):
    made = pool(list_url=site.serve("/list", "127.0.0.1:1", answer) + "?key=s3cr3t", check_seconds=0)
    pull_list(made)
    with pytest.raises(Conflict, match="the old one stays"):
        pull_list(made)
    made.refresh_from_db()
    assert ports(made) == [1] and made.pull_error and "s3cr3t" not in made.pull_error


def test_the_guard_covers_the_vendors_url(site, pool):
    with override_settings(ALLOW_NETWORKS=[]), pytest.raises(Conflict, match="WEBCRAWL_ALLOW_NETWORKS"):
        pull_list(pool(list_url=site.url()))
    assert site.asked == []


def test_the_tick_does_not_wait_for_a_slow_vendor(site, pool):
    may_answer = threading.Event()
    made = pool(list_url=site.serve("/", lambda _: may_answer.wait(30) and "127.0.0.1:1"), check_seconds=0)
    upkeep.start_due_work()
    wait_until(lambda: site.asked)
    assert ports(made) == []
    may_answer.set()
    tick()
    assert ports(made) == [1]


def test_several_schedulers_do_each_job_once(site, running, pool):
    front = running(answering(200))
    pool(*(f"{front.line}:user{n}:x" for n in range(20)), list_url=site.serve("/", ""))

    def schedule(step):
        step()
        connection.close()

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(schedule, [upkeep.pull_next, upkeep.check_next] * 4))
    assert (len(site.asked), len(front.heads)) == (1, 20)
