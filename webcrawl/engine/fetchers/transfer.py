"""One request at a time on one libcurl handle."""

import re
import socket
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import starmap
from typing import Any

import pycurl
from multidict import CIMultiDict, CIMultiDictProxy

from webcrawl.engine.fetchers.base import Answer, Outgoing
from webcrawl.engine.fetchers.connections import Connections
from webcrawl.engine.guard import AddressRefused, Guard
from webcrawl.engine.unpacking import unpack
from webcrawl.rules.errors import PageError
from webcrawl.rules.urls import host_of, origin_of

Options = Mapping[int, Any]

_PIN_SECONDS = 30
_OPTIONS: Options = {
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
    pycurl.PATH_AS_IS: True,
    pycurl.USERAGENT: "",
    pycurl.PROXY: "",  # Not the environment's.
    pycurl.NOPROXY: "",
    pycurl.NOSIGNAL: True,
    pycurl.MAXAGE_CONN: 15,
    pycurl.DNS_CACHE_TIMEOUT: 2 * _PIN_SECONDS,
    pycurl.BUFFERSIZE: 128 * 1024,
}
_NOT_SENT = [b"Expect:", b"Proxy-Connection:"]
_PLAIN_BYTES = 1_000_000
_TOKEN = r"[\w!#$%&'*+.^`|~-]+"
_IS_TOKEN = re.compile(_TOKEN, re.ASCII).fullmatch
_IS_VALUE = re.compile(r"[^\x00-\x08\x0a-\x1f\x7f]*").fullmatch
_HEADER = re.compile(rf"\n({_TOKEN})[ \t]*:[ \t]*((?:.*\S)?)", re.ASCII)


class Transfer:
    def __init__(self, pool: Connections, guard: Guard | None, options: Options | None = None) -> None:
        """There is no guard for the way to a proxy."""
        self.multi, self.guard = pool.multi, guard
        self.head: list[bytes] = []
        self.chunks: list[bytes] = []
        self.sockets: list[AddressRefused | None] = []
        """For each address that was tried, whether the guard refused it."""
        self.packer: Any = None
        self.size = 0
        self.limit, self.pin, self.pinned_at = 0, "", 0.0
        self.curl = pycurl.Curl()
        own = {pycurl.HEADERFUNCTION: self.head.append, pycurl.WRITEFUNCTION: self.chunks.append}
        self._set({**_OPTIONS, **pool.trust, **own, **(options or {})})
        if guard:
            self.curl.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)

    async def ask(self, request: Outgoing, url: pycurl.CurlUrl, pin: str) -> Answer:
        """`pin` is "name:port:addresses" for the host to connect to. Raises pycurl.error, and PageError."""
        curl = self.curl
        curl.setopt(pycurl.CURLU, url)
        origin = origin_of(request.url) if request.proxy and request.proxy.forwards(request.url) else ""
        # Or else libcurl turns %2f into %2F, and drops an empty query.
        curl.setopt(pycurl.REQUEST_TARGET, f"{origin}/{request.url.split('/', 3)[3]}".partition("#")[0].encode())
        if pin != self.pin or time.time() - self.pinned_at > _PIN_SECONDS:
            self.pin, self.pinned_at = pin, time.time()
            # Without the plus a pin stays as long as the pool, and libcurl walks all pins after each request.
            curl.setopt(pycurl.RESOLVE, [f"+{pin}"])
        if request.limit != self.limit:
            self.limit = request.limit
            curl.setopt(pycurl.MAXFILESIZE_LARGE, request.limit)
        try:
            lines = [*starmap(_header_line, request.headers.items()), *_NOT_SENT]
            if not is_plain(request):
                self._prepare(request, lines)
        except ValueError as error:
            raise unsendable(host_of(request.url), error) from None
        curl.setopt(pycurl.HTTPHEADER, lines)
        try:
            await self.multi.add_handle(curl)
        except pycurl.error as error:
            if not self._has_ended_rudely(error):
                raise
        answer = self._answer(request)
        self.head.clear()
        self.chunks.clear()
        self.sockets.clear()
        return answer

    def close(self) -> None:
        with suppress(RuntimeError):  # Unless it was cancelled, it has left already.
            self.multi.remove_handle(self.curl)
        self.curl.close()

    def _set(self, options: Options) -> None:
        for option, value in options.items():
            self.curl.setopt(option, value)

    def _prepare(self, request: Outgoing, lines: list[bytes]) -> None:
        if not _IS_TOKEN(request.method):
            raise ValueError("its method is not a word")
        self.curl.setopt(pycurl.CUSTOMREQUEST, request.method.upper())
        if request.method.upper() == "HEAD":
            self._set({pycurl.NOBODY: True, pycurl.MAXFILESIZE_LARGE: 0})
        elif request.body or request.method.upper() in ("POST", "PUT", "PATCH"):
            self.curl.setopt(pycurl.POSTFIELDS, (request.body or "").encode())
            if "content-type" not in map(str.lower, request.headers):
                lines.append(b"Content-Type: application/octet-stream")
        if request.packs:
            self.curl.setopt(pycurl.WRITEFUNCTION, self._pack)

    def _open_socket(self, _: int, target: Any) -> socket.socket | int:
        assert self.guard is not None
        self.sockets.append(None)
        try:
            return self.guard.open_socket((target.family, target.socktype, target.protocol, "", target.addr))
        except AddressRefused as error:
            self.sockets[-1] = error
        except OSError:  # This machine has no IPv6, or no descriptor left.
            pass
        return int(pycurl.SOCKET_BAD)

    def _pack(self, chunk: bytes) -> None:
        """Gzips a large body as it arrives, so that it is never in memory whole."""
        self.chunks.append(self.packer.compress(chunk) if self.packer else chunk)
        before, self.size = self.size, self.size + len(chunk)
        if before <= _PLAIN_BYTES < self.size and "Content-Encoding" not in (self._last_headers() or ()):
            self.packer = zlib.compressobj(1, wbits=31)
            self.chunks[:] = [self.packer.compress(b"".join(self.chunks))]

    @property
    def headers(self) -> CIMultiDictProxy[str] | None:
        """The site's final ones, if they have all come. Not for callbacks, in which pycurl gives no status."""
        return self._last_headers() if self.status >= 200 else None

    def _last_headers(self) -> CIMultiDictProxy[str] | None:
        """A tunnel's or a 1xx may precede them, and trailers follow."""
        text = b"".join(self.head).decode(errors="surrogateescape").replace("\r\n", "\n")
        block, is_whole, _ = text[text.rfind("\n\nHTTP/") + 1 :].partition("\n\n")
        return CIMultiDictProxy(CIMultiDict(_HEADER.findall(block))) if is_whole else None

    @property
    def status(self) -> int:
        return int(self.curl.getinfo(pycurl.RESPONSE_CODE))

    def _has_ended_rudely(self, error: pycurl.error) -> bool:
        """Some servers end a body of no stated length by hanging up, with no word in TLS. Browsers take that."""
        headers = self.headers if error.args[0] == pycurl.E_RECV_ERROR and "close_notify" in error.args[1] else None
        return headers is not None and "Content-Length" not in headers and "Transfer-Encoding" not in headers

    def _answer(self, request: Outgoing) -> Answer:
        if (headers := self.headers) is None:
            raise pycurl.error(pycurl.E_GOT_NOTHING, "")
        answer = Answer(self.status, headers, b"".join(self.chunks) + (self.packer.flush() if self.packer else b""))
        if encoding := headers.get("Content-Encoding"):  # libcurl would take half of a stream for a whole page.
            may_stay_packed = request.packs and encoding.lower() == "gzip"
            try:
                answer.body = unpack(answer.body, encoding, _PLAIN_BYTES if may_stay_packed else request.limit)
            except PageError as error:
                if may_stay_packed and error.cause == "Too large":
                    return answer
                if answer.status < 300:
                    raise
                answer.body = b""  # The status says more.
        return answer


def unsendable(host: str, reason: object) -> PageError:
    return PageError("Bad request", f"The request to {host} could not be sent: {reason}. Check the URL and headers.")


def is_plain(request: Outgoing) -> bool:
    """Such a request leaves its handle fit for another."""
    return request.method == "GET" and not (request.body or request.packs)


@lru_cache(maxsize=256)
def _header_line(name: str, value: str) -> bytes:
    """libcurl would send a line break as it is."""
    if not (_IS_TOKEN(name) and _IS_VALUE(value)):
        raise ValueError("a header holds a line break or another character that is not allowed")
    return (f"{name}: {value}" if value.strip(" \t") else f"{name};").encode(errors="surrogateescape")
