"""The fetcher against servers that send exact bytes."""

import asyncio
import gzip
import re
import socket
import ssl
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from ipaddress import ip_network
from types import SimpleNamespace

import pycurl
import pytest
import trustme

from webcrawl.engine.fetchers import transfer
from webcrawl.engine.fetchers.base import Answer, Outgoing
from webcrawl.engine.fetchers.http import HttpFetcher
from webcrawl.engine.guard import Guard
from webcrawl.engine.hooks import Hooks
from webcrawl.engine.proxies import Proxy
from webcrawl.rules.errors import PageError

OK = b"HTTP/1.1 200 OK\r\n"
PAGE = OK + b"Content-Length: 2\r\n\r\nhi"
LOOPBACK = Guard([ip_network("127.0.0.1")])


class Wire:
    def __init__(self, reply, hangs_up):
        self.reply, self.hangs_up, self.heads, self.connections = reply, hangs_up, [], 0
        self.fetcher = HttpFetcher(LOOPBACK)

    async def serve(self, reader, writer):
        self.connections += 1
        writer.transport.set_write_buffer_limits(0)
        try:
            while True:
                self.heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
                await reader.readexactly(sum(map(int, re.findall(r"Content-Length: (\d+)", self.heads[-1]))))
                writer.write(self.reply)
                await writer.drain()
                if self.hangs_up:
                    break
        except (EOFError, OSError, asyncio.CancelledError):
            pass
        writer.transport.abort()

    def fetch(self, path="/", fetcher=None, **changes):
        return (fetcher or self.fetcher).fetch(replace(Outgoing("GET", self.origin + path, {}, None, 1000), **changes))


@asynccontextmanager
async def wire(reply=PAGE, *, hangs_up=False, tls=None):
    made = Wire(reply, hangs_up)
    server = await asyncio.start_server(made.serve, "127.0.0.1", ssl=tls)
    made.port = server.sockets[0].getsockname()[1]
    made.origin = f"http{'s' * bool(tls)}://127.0.0.1:{made.port}"
    try:
        yield made
    finally:
        await made.fetcher.close()
        server.close()


def outcome(reply, tls=None, **changes):
    async def ask():
        async with wire(reply, hangs_up=True, tls=tls) as server:
            try:
                answer = await server.fetch(**changes)
            except PageError as error:
                return error.cause
            return answer.status, dict(answer.headers), answer.body

    return asyncio.run(ask())


def head_of(path="/", **changes):
    async def ask():
        async with wire() as server:
            await server.fetch(path, **changes)
            return [line for line in server.heads[0].split("\r\n") if line and not line.startswith("Host")]

    return asyncio.run(ask())


CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (b"HTTP/1.0 200 OK\nA:  b \nEmpty:\n\nhi", (200, {"A": "b", "Empty": ""}, b"hi")),
        (b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + PAGE, (200, {"Content-Length": "2"}, b"hi")),
        (CHUNKED + b"0\r\nLate: 1\r\n\r\n", (200, {"Transfer-Encoding": "chunked"}, b"hi")),
        (OK + b"A: b\r\n c\r\n\r\nhi", (200, {"A": "b c"}, b"hi")),
        (OK + b"Odd name: b\r\n\r\nhi", (200, {}, b"hi")),
        (b"HTTP/1.1 304 Same\r\nContent-Length: 9000\r\n\r\n", (304, {"Content-Length": "9000"}, b"")),
        (CHUNKED, "Truncated"),
        (OK + b"Content-Length: 9\r\n\r\nhi", "Truncated"),
        (OK + b"Content-Type: text/ht", "Connection lost"),
        (OK + b"A: b\r\n", "Connection lost"),
        (b"HTTP/1.1 103 Early Hints\r\n\r\n", "Connection lost"),
        (b"", "Connection lost"),
        (b"SSH-2.0-\xff\r\n", "Not HTTP"),
        (OK + b"Transfer-Encoding: binary\r\n\r\nhi", "Not HTTP"),
        (b"HTTP/1.1 302 Found\r\nLocation: /a\r\nLocation: /b\r\n\r\n", "Not HTTP"),
        pytest.param(OK + b"A: " + b"b" * 110_000 + b"\r\n\r\n", "Not HTTP", id="a long header"),
        pytest.param(OK + (b"A: " + b"b" * 4000 + b"\r\n") * 80 + b"\r\n", "Not HTTP", id="long headers"),
        (OK + b"Content-Length: 1001\r\n\r\n", "Too large"),
        (OK + b"\r\n" + b"x" * 1001, "Too large"),
    ],
)
def test_an_answer_is_whole_or_an_error(reply, expected):
    assert outcome(reply) == expected


@pytest.mark.parametrize("header", [b"", b"Content-Encoding: gzip\r\n"])
def test_a_large_sitemap_is_handed_over_gzipped_once(header):
    text = b"<url/>" * 500_000
    sent = gzip.compress(text, 0) if header else text
    _, _, body = outcome(OK + header + b"\r\n" + sent, packs=True, limit=10**7)
    assert gzip.decompress(body) == text


def test_a_location_keeps_its_bytes_that_are_not_utf_8():
    assert Answer.of(*outcome(b"HTTP/1.1 302 Found\r\nLocation: /entr\xe9e\r\n\r\n")).location == "/entr%E9e"


def test_a_head_request_waits_for_no_body():
    assert outcome(OK + b"Content-Length: 9000\r\n\r\n", method="HEAD") == (200, {"Content-Length": "9000"}, b"")


def test_a_secure_server_may_hang_up_without_a_word_unless_it_promised_more(monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "autorité.pem")
    assert outcome(PAGE, context) == "Bad certificate"
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "autorité.pem"))
    assert outcome(OK + b"\r\nhi", context) == (200, {}, b"hi")
    assert outcome(OK + b"Content-Length: 9\r\n\r\nhi", context) == outcome(CHUNKED, context) == "Truncated"


def test_nothing_is_added_to_a_request_or_changed_in_it(monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    path, headers = "/a%2f%7E/[x]|?q=%2f{}&&", {"Accept": "a/b", "Empty": "", "Name": "é"}
    assert head_of(path, headers=headers) == [f"GET {path} HTTP/1.1", "Accept: a/b", "Empty:", "Name: é"]
    assert head_of("/a?")[0] == "GET /a? HTTP/1.1"
    sent = head_of(method="PUT", body="é" * 600_000, headers={"Accept": "a/b", "Content-Type": "c/d"})
    assert sent == ["PUT / HTTP/1.1", "Accept: a/b", "Content-Type: c/d", "Content-Length: 1200000"]


@pytest.mark.parametrize("path", ["/a%2f?b=%2f", "/a?"])
def test_a_proxy_is_sent_the_address_as_it_is_and_no_sign_of_itself(path):
    async def ask():
        async with wire() as server:
            await server.fetch(path, proxy=Proxy("http", "127.0.0.1", server.port))
            return server.origin, server.heads[0]

    origin, head = asyncio.run(ask())
    assert head.startswith(f"GET {origin}{path} HTTP/1.1") and "Proxy" not in head


@pytest.mark.parametrize(
    "changes",
    [
        {"headers": {"A": "b\r\nC: d"}},
        {"headers": {"A": "b\0"}},
        {"headers": {"A: b\nC": "d"}},
        {"method": "GET / HTTP/1.1\r\nA:"},
        {"path": "/a\r\nB: c"},
        {"path": "/a\0"},
        {"url": "file:///dev/null"},
        {"url": "http://a b/"},
    ],
)
def test_text_cannot_break_out_of_its_place(changes):
    assert outcome(PAGE, **changes) == "Bad request"


@pytest.mark.parametrize(("written", "sent"), [("", "/"), ("?next=/a", "/?next=/a"), ("/é b", "/%C3%A9%20b")])
def test_an_address_that_a_hook_writes_is_read_as_a_browser_would(written, sent):
    async def ask():
        async with wire() as server:
            hooks = Hooks()
            hooks.hooks["move"] = SimpleNamespace(before_request=lambda r: setattr(r, "url", server.origin + written))
            await server.fetch(fetcher=hooks.around(server.fetcher))
            return server.heads[0]

    assert asyncio.run(ask()).startswith(f"GET {sent} HTTP")


def test_a_request_leaves_nothing_behind_for_the_next():
    async def ask():
        async with wire() as server:
            await server.fetch(headers={"Secret": "1"})
            await server.fetch(method="DELETE")
            cancelled = asyncio.ensure_future(server.fetch("/never"))
            await asyncio.sleep(0)
            cancelled.cancel()
            assert (await server.fetch()).body == b"hi"
            return server.heads[-1]

    assert (last := asyncio.run(ask())).startswith("GET / ") and "Secret" not in last


def test_connections_are_shared_only_under_the_same_guard():
    async def ask():
        async with wire() as server:
            await server.fetch()
            await server.fetch(fetcher=(other := HttpFetcher(LOOPBACK)))
            await other.close()
            await server.fetch()
            with pytest.raises(PageError, match="private"):
                await server.fetch(fetcher=(strict := HttpFetcher(Guard([]))))
            await strict.close()
            return server.connections, len(server.heads)

    assert asyncio.run(ask()) == (1, 3)


def test_of_a_names_addresses_only_an_allowed_one_is_used(monkeypatch):
    found = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 0)) for address in ("127.0.0.2", "127.0.0.1")]

    async def ask():
        async with wire() as server:
            with socket.create_server(("127.0.0.2", server.port)) as inner:
                monkeypatch.setattr(socket, "getaddrinfo", lambda *_: found)
                assert (await server.fetch(url=f"http://two.test:{server.port}/")).body == b"hi"
                inner.setblocking(False)
                with pytest.raises(BlockingIOError):
                    inner.accept()

    asyncio.run(ask())


def test_libcurl_forgets_a_names_addresses_and_is_told_them_again(monkeypatch):
    """Left to itself, it takes this name for 127.0.0.1."""
    monkeypatch.setitem(transfer._OPTIONS, pycurl.DNS_CACHE_TIMEOUT, 1)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [(socket.AF_INET, 1, 6, "", ("127.0.0.2", 0))])

    async def ask():
        async with wire(OK + b"\r\nhi", hangs_up=True) as server:
            other = await asyncio.start_server(Wire(OK + b"\r\nother", True).serve, "127.0.0.2", server.port)
            server.fetcher = HttpFetcher(Guard([ip_network("127.0.0.0/30")]))
            fetch = partial(server.fetch, url=f"http://a.localhost:{server.port}/")
            assert (await fetch()).body == b"other"
            await asyncio.sleep(1.05)
            assert (await fetch()).body == b"hi"
            monkeypatch.setattr(transfer, "_PIN_SECONDS", 1)
            assert (await fetch()).body == b"other"
            other.close()

    asyncio.run(ask())


@pytest.mark.parametrize("scheme", ["http", "socks5h"])
def test_a_tunnel_is_reused_only_by_the_same_user_of_a_proxy(scheme, monkeypatch, tmp_path):
    """Vendors choose the exit by the user name."""
    authority, context, users = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

    async def ask():
        async def tunnel(reader, writer):
            replies = [b"\5\2", b"\1\0", b"\5\0\0\1" + bytes(6)] if scheme == "socks5h" else [OK + b"\r\n"]
            users.append(b"")
            for reply in replies:
                users[-1] += await reader.read(1000)
                writer.write(reply)
            await writer.start_tls(context)
            await server.serve(reader, writer)

        async with wire(tls=context) as server:
            gate = await asyncio.start_server(tunnel, "127.0.0.1")
            for user in ("one", "one", "two", "one"):
                answer = await server.fetch(
                    proxy=Proxy(scheme, "127.0.0.1", gate.sockets[0].getsockname()[1], user, "p")
                )
                assert dict(answer.headers) == {"Content-Length": "2"}
            gate.close()

    asyncio.run(ask())
    assert len(users) == len(set(users)) == 2
