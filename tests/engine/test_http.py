import gzip
import itertools
import ssl
import time
import tracemalloc
import zlib
from email.utils import formatdate

import brotli
import pytest
import trustme

from tests.support.postgres import free_port
from tests.support.rules import cards
from tests.support.runs import column, failures, items, log
from tests.support.site import Reply, Site, redirect
from webcrawl.engine.unpacking import unpack, zstd
from webcrawl.rules.errors import PageError

TITLE = {"title": "h1"}
LINKS = {"selector": "li", "follow": {"field": "url", "extract": {"fields": TITLE}}}
URL = {"url": "a::attr(href)"}
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd.compress,
}


def test_a_page_that_fails_once_still_yields_one_item(site, crawl):
    run = crawl(site.serve("/lamp", Reply(status=503), "<h1>Lamp</h1>"), TITLE)
    assert (run.state, items(run), site.hits("/lamp")) == ("succeeded", [{"title": "Lamp"}], 2)
    assert "webcrawl/" in site.pages[0].headers["User-Agent"]


def test_u1_the_final_url_or_the_first_base_is_the_base(site, crawl):
    site.serve(
        "/list/p",
        '<a href="item/1"></a>',
        '<base href="/shop/"><base href="/no/"><a href="item/1"></a><a href="?page=2">',
    )
    url, fields = site.serve("/old", redirect("/list/p")), {"x": "a::attr(href) | abs_url | list"}
    assert column(crawl(url, fields), "x") == [[site.url("/list/item/1")]]
    assert column(crawl(url, fields), "x") == [[site.url("/shop/item/1"), site.url("/shop/?page=2")]]


@pytest.mark.parametrize("keys", [LINKS, {"links": {}}], ids=["follow", "walk"])
def test_u3_only_web_links_are_followed(site, crawl, keys):
    site.serve("/ok", "<h1>ok</h1>")
    run = crawl(
        site.serve("/", cards("http://[bad", "javascript:void(0)", "mailto:a@example.com", "tel:1", "/ok", link="{}")),
        URL,
        **keys,
    )
    assert (run.state, site.targets) == ("succeeded", ["/", "/ok"])


@pytest.mark.parametrize("field", ["a::attr(href)", "a | abs_url"])
def test_u4_a_query_is_sent_in_the_pages_encoding(site, crawl, field):
    crawl(site.serve("/", '<meta charset=gbk><li><a href="/中文?q=中文">'.encode("gbk")), {"url": field}, **LINKS)
    assert site.targets[1] == "/%E4%B8%AD%E6%96%87?q=%D6%D0%CE%C4"


def test_u5_a_signed_url_is_sent_exactly(site, crawl):
    signed = "/f%27a%7E?sig=a%2Fb%3D&t=1%3A2"
    site.serve("/moved", redirect(signed))
    crawl(site.serve("/", cards(signed, "/moved", link="{}")), URL, **LINKS)
    assert site.targets.count(signed) == 2


@pytest.mark.parametrize("keys", [LINKS, {"links": {}}], ids=["follow", "walk"])
def test_u6_spellings_of_one_url_are_one_request(site, crawl, keys):
    site.fallback = lambda _: "<h1>x</h1>"
    port = site.server.server_port
    site.serve("/", cards("/a#x", "/a#y", f"HTTP://LOCALHOST:{port}/a", "/A", "/a/", link="{}"))
    crawl(f"http://localhost:{port}/", URL, **keys)
    assert sorted(site.targets) == ["/", "/A", "/a", "/a/"]


def test_h1_a_cookie_gate_is_passed_and_replaces_a_pasted_cookie(site, crawl):
    def gate(asked):
        return "<h1>In</h1>" if "ok=1" in asked.headers["Cookie"] else redirect("/gate", **{"Set-Cookie": "ok=1/+="})

    assert column(crawl(site.serve("/gate", gate), TITLE, headers={"Cookie": "ok=0; mine=2"}), "title") == ["In"]
    assert site.pages[-1].headers["Cookie"] == "mine=2; ok=1/+="


def test_h1_a_redirect_loop_ends(site, crawl):
    run = crawl(site.serve("/loop", redirect("/loop")), TITLE)
    assert "too many redirects" in run.reason
    assert site.hits("/loop") <= 21


@pytest.mark.parametrize(("status", "method"), [(301, "GET"), (302, "GET"), (303, "GET"), (307, "POST"), (308, "POST")])
def test_h2_a_redirected_post(site, crawl, status, method):
    crawl(site.serve("/", redirect("/next", status)), TITLE, json={"a": 1})
    assert (site.pages[1].method, site.pages[1].body) == (method, b'{"a":1}' if method == "POST" else b"")


def test_h3_credentials_stay_with_the_start_origin(site, other_site, crawl):
    secrets = {"Authorization": "Bearer s", "Cookie": "s=1", "X-Api-Key": "s"}
    site.serve("/away", redirect(other_site.url("/b")))
    url = site.serve("/", cards(other_site.url("/a"), "/away", link="{}"))
    crawl(url, URL, headers=secrets | {"Accept-Language": "de"}, **LINKS)
    assert sorted(other_site.targets) == ["/a", "/b"]
    assert not any(name in asked.headers for asked in other_site.asked for name in secrets)
    assert all(asked.headers["Accept-Language"] == "de" for asked in other_site.pages)
    assert all(asked.headers[name] == secrets[name] for asked in site.pages for name in secrets)


@pytest.mark.parametrize(
    ("status", "header"), [(429, lambda: "2"), (503, lambda: formatdate(time.time() + 3, usegmt=True))]
)
def test_h4_the_whole_host_waits_for_retry_after(site, crawl, status, header):
    site.fallback = lambda _: "<h1>x</h1>"
    site.serve("/a", lambda _: Reply(status=status, headers={"Retry-After": header()}), "<h1>a</h1>")
    run = crawl(site.serve("/", cards("a", "b", "c")), URL, runtime={"workers": 1}, **LINKS)
    assert run.state == "succeeded"
    assert site.pages[2].at - site.pages[1].at >= 1.95


def test_h4_an_unreadable_retry_after_is_an_ordinary_retry(site, crawl):
    run = crawl(site.serve("/", Reply(status=429, headers={"Retry-After": "soon"}), "<h1>x</h1>"), TITLE)
    assert run.state == "succeeded"
    assert "Retry-After" not in log(run)


def test_h4_a_day_is_not_waited_for_nor_cut_short(site, crawl):
    site.serve("/a", Reply(status=429, headers={"Retry-After": "86400"}))
    run = crawl(site.serve("/", cards("a", "b")), URL, runtime={"workers": 1}, **LINKS)
    assert site.targets == ["/", "/a"]
    assert ["Retry-After" in reason for _, reason in failures(run)] == [True, True]


def test_h4_a_404_is_not_retried(site, crawl):
    assert crawl(site.url("/gone"), TITLE).state == "failed"
    assert site.hits("/gone") == 1


@pytest.mark.parametrize("encoding", [None, *PACKERS])
def test_h5_half_a_page_gives_no_items(site, crawl, encoding):
    page = b"<h1>Lamp</h1>" + bytes(range(256)) * 4

    def cut(_):
        if encoding is None:
            return Reply(iter([page[:400]]), headers={"Content-Length": 1000})
        packed = PACKERS[encoding](page)
        return Reply(packed[: len(packed) // 2], headers={"Content-Encoding": encoding})

    run = crawl(site.serve("/", cut), TITLE)
    assert (items(run), site.hits("/"), failures(run)[0][0]) == ([], 4, "Truncated")


@pytest.mark.parametrize("encoding", PACKERS)
def test_packed_pages_are_unpacked(site, crawl, encoding):
    run = crawl(
        site.serve("/", Reply(PACKERS[encoding](b"<h1>Lamp</h1>"), headers={"Content-Encoding": encoding})), TITLE
    )
    assert column(run, "title") == ["Lamp"]
    assert encoding in site.pages[0].headers["Accept-Encoding"]


def test_odd_but_usual_encodings():
    assert unpack(gzip.compress(b"a") + gzip.compress(b"b") + b"\n", "GZIP", 9) == b"ab"
    assert unpack(zlib.compress(b"raw", wbits=-15), "deflate", 9) == b"raw"
    assert unpack(b"plain", "utf-8", 9) == b"plain"


def test_h6_the_time_limit_covers_the_whole_body(site, crawl):
    drip = Reply(time.sleep(0.3) or b"x" for _ in range(100))
    assert failures(crawl(site.serve("/", drip), TITLE, runtime={"timeout": 1, "retry_times": 0}))[0][0] == "Timed out"


def test_h7_an_endless_body_is_too_large(site, crawl):
    run = crawl(site.serve("/", Reply(itertools.repeat(b"x" * 65536, 10_000))), TITLE, runtime={"max_body_mb": 1})
    assert "too large" in run.reason
    assert site.hits("/") == 1


@pytest.mark.parametrize("encoding", PACKERS)
def test_h7_unpacking_stops_at_the_limit(encoding):
    packed = PACKERS[encoding](bytes(50_000_000))
    tracemalloc.start()
    with pytest.raises(PageError, match="too large"):
        unpack(packed, encoding, 1_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8_000_000


def test_h8_long_and_odd_headers_are_read(site, crawl):
    headers = {
        "Content-Security-Policy": "x" * 12_000,
        "Set-Cookie": "a=\xe9",
        "Content-Type": "text/html; x=\xff",
        "Link": "<\xff>",
    }
    site.serve("/%E9", Reply("<h1>Lamp</h1>", headers=headers))
    assert column(crawl(site.serve("/", redirect("/\xe9", **headers)), TITLE), "title") == ["Lamp"]


def test_a_dead_host_is_named_with_a_remedy(crawl):
    run = crawl(f"http://127.0.0.1:{free_port()}/", TITLE)
    assert run.state == "failed"
    assert "the connection was refused. Check the address and port" in run.reason


def test_a_certificate_is_checked(crawl):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with Site(tls=context) as site:
        run = crawl(site.serve("/", "<h1>x</h1>"), TITLE)
    assert (failures(run)[0][0], site.asked) == ("Bad certificate", [])


def test_https_works_with_a_private_authority(install):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(install.folder / "authority.pem")
    install.env["SSL_CERT_FILE"] = "authority.pem"
    with Site(tls=context) as site:
        rules = {"source": {"url": site.serve("/", "<h1>x</h1>")}, "extract": {"fields": TITLE}}
        assert install.run("crawl", install.write_rules(rules)).stdout == '{"title":"x"}\n'
