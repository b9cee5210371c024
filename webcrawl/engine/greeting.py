"""Asks a proxy whether it is there and takes our password, without involving any site."""

import asyncio
import re
import ssl
from functools import cache

from webcrawl.engine.proxies import Proxy, ProxyFault, ProxySilent

PATIENCE_SECONDS = 10.0
WRONG_PASSWORD = "refused the user name or password"
REFUSED, UNREACHABLE = "refused the connection", "cannot be reached"
UNTRUSTED = "has a certificate that is not trusted"
NO_TLS = "does not speak TLS; a vendor's HTTPS port is usually written http://"
_NOT_A_PROXY = (b"404", b"405", b"501")


async def greet(proxy: Proxy) -> ProxyFault | None:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            context = _tls_context() if proxy.scheme == "https" else None
            reader, writer = await asyncio.open_connection(proxy.host, proxy.port, ssl=context)
    except (OSError, ValueError) as error:
        if context and isinstance(error, TimeoutError):  # A plain proxy takes TLS for an unfinished request.
            return ProxyFault(f"{UNREACHABLE}, or {NO_TLS}")
        return _connection_fault(error)
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await (_greet_socks if proxy.is_socks else _greet_http)(proxy, reader, writer)
    except (OSError, EOFError, asyncio.LimitOverrunError):
        return ProxySilent(f"takes connections but does not answer as {proxy.scheme}://")
    finally:
        writer.transport.abort()


def _connection_fault(error: BaseException) -> ProxyFault:
    if isinstance(error, ssl.SSLCertVerificationError):
        return ProxyFault(UNTRUSTED)
    if isinstance(error, ssl.SSLError):
        return ProxyFault(NO_TLS)
    return ProxyFault(REFUSED if isinstance(error, ConnectionRefusedError) else UNREACHABLE)


@cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()


async def _greet_http(proxy: Proxy, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> ProxyFault | None:
    """A password is only checked with a request, so this asks for a tunnel to the proxy itself. A refusal will do."""
    headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": proxy.address, **proxy.headers}.items())
    writer.write(f"CONNECT {proxy.address} HTTP/1.1\r\n{headers}\r\n".encode())
    status = re.match(rb"HTTP/\S+ (\d{3})", await reader.readuntil(b"\n"))
    if not status or status[1] in _NOT_A_PROXY:
        return ProxyFault("is not an HTTP proxy")
    return ProxyFault(WRONG_PASSWORD) if status[1] in (b"401", b"407") else None


async def _greet_socks(proxy: Proxy, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> ProxyFault | None:
    """RFC 1928 and 1929, up to the point where a target would be named."""
    writer.write(b"\5\2\2\0" if proxy.user else b"\5\1\0")
    version, method = await reader.readexactly(2)
    if version != 5:
        return ProxyFault("is not a SOCKS5 proxy")
    if method == 2:
        user, password = proxy.user.encode(), proxy.password.encode()
        writer.write(bytes([1, len(user), *user, len(password), *password]))
        _, method = await reader.readexactly(2)
    return ProxyFault(WRONG_PASSWORD) if method else None
