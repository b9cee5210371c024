"""HTTP through the proxy that a request names."""

import asyncio
import time
from dataclasses import replace
from ssl import SSLContext, SSLError
from typing import Any, cast

import aiohttp
import aiohttp_socks
from yarl import URL

from webcrawl.engine.fetchers.base import Answer, Outgoing
from webcrawl.engine.fetchers.http import FAILURES, exchange, explain, new_session, not_found
from webcrawl.engine.greeting import PATIENCE_SECONDS, WRONG_PASSWORD, connection_fault
from webcrawl.engine.guard import AddressRefused, Guard
from webcrawl.engine.proxies import Proxy, ProxyFault
from webcrawl.rules.errors import PageError
from webcrawl.rules.urls import host_of

_IDLE_SECONDS = 5
_VETTED_SECONDS = 60
_SOCKS_FAILURES = (aiohttp_socks.ProxyError, aiohttp_socks.ProxyConnectionError, aiohttp_socks.ProxyTimeoutError)


class ProxiedFetcher:
    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.sessions: dict[Proxy | bool, aiohttp.ClientSession] = {}
        self.vetted: dict[str, tuple[float, bool]] = {}

    async def fetch(self, request: Outgoing, proxy: Proxy) -> Answer:
        """Raises ProxyFault where the proxy is surely to blame, and else PageError."""
        host, is_forwarded = host_of(request.url), proxy.forwards(request.url)
        try:
            await self._vet(URL(request.url, encoded=True).raw_host or "", proxy)
            session = self._session(proxy, is_forwarded)
            if proxy.is_socks:
                return await exchange(session, request)
            if is_forwarded:  # aiohttp sends `proxy_headers` only when it asks for a tunnel.
                request = replace(request, headers=request.headers | proxy.headers)
            address = f"{proxy.scheme}://{proxy.address}"
            answer = await exchange(session, request, proxy=address, proxy_headers=proxy.headers)
        except (*FAILURES, *_SOCKS_FAILURES, EOFError) as error:
            raise _explain(error, proxy, host) from None  # The cause may hold the proxy's password.
        if is_forwarded and answer.status >= 400:
            if answer.status == 407 and "Proxy-Authenticate" in answer.headers:
                raise ProxyFault(WRONG_PASSWORD)
            if _is_the_proxys_own(answer):
                raise _unreached(host, f"it answered {answer.status}")
        return answer

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self.sessions.values()))

    async def _vet(self, name: str, proxy: Proxy) -> None:
        """The proxy opens the socket, so the guard is asked beforehand."""
        if await self._is_known(name):
            return
        if proxy.scheme == "socks5":
            raise not_found(name)
        try:
            await self._is_known(proxy.host)
        except AddressRefused as error:  # A name that only a private proxy knows may well be private too.
            raise PageError(
                "Host not found",
                f"The host name {name} was not found here, so it may be private to the proxy's network. Check its "
                f"spelling. To let the proxy look it up, start webcrawl with WEBCRAWL_ALLOW_NETWORKS={error}",
                retry=True,
            ) from None

    async def _is_known(self, name: str) -> bool:
        until, is_known = self.vetted.get(name, (0.0, False))
        if until < time.time():
            is_known = bool(await self.guard.vet(name))
            self.vetted[name] = time.time() + (_VETTED_SECONDS if is_known else 1), is_known
        return is_known

    def _session(self, proxy: Proxy, is_forwarded: bool) -> aiohttp.ClientSession:
        key = proxy if proxy.is_socks else is_forwarded
        if key not in self.sessions:
            connector = _connector(proxy, is_forwarded, self.guard)
            self.sessions[key] = new_session(connector, connect_seconds=PATIENCE_SECONDS)
        return self.sessions[key]


class _SocksConnector(aiohttp_socks.ProxyConnector):
    """With a guard, it hands the proxy the very address that was checked. The library would look the name up again."""

    def __init__(self, guard: Guard | None, **options: Any) -> None:
        super().__init__(**options)
        self.guard = guard

    async def _connect_via_proxy(
        self, host: str, port: int, ssl: SSLContext | None = None, timeout: float | None = None
    ) -> Any:
        if not self.guard:
            return await super()._connect_via_proxy(host, port, ssl, timeout)
        if not (addresses := await self.guard.vet(host)):
            raise not_found(host)
        transport, protocol = await super()._connect_via_proxy(addresses[0], port, None, timeout)
        if not ssl:
            return transport, protocol
        secure = await asyncio.get_running_loop().start_tls(transport, protocol, ssl, server_hostname=host)
        protocol.connection_made(cast(asyncio.Transport, secure))
        return secure, protocol


def _connector(proxy: Proxy, is_forwarded: bool, guard: Guard) -> aiohttp.TCPConnector:
    if proxy.is_socks:
        return _SocksConnector(
            guard if proxy.scheme == "socks5" else None,
            host=proxy.host,
            port=proxy.port,
            username=proxy.user,
            password=proxy.password,
            rdns=True,
            limit=0,
            keepalive_timeout=_IDLE_SECONDS,
        )
    if is_forwarded:  # Many proxies hang up after an answer without saying so, which would lose the next request.
        return aiohttp.TCPConnector(limit=0, resolver=aiohttp.ThreadedResolver(), force_close=True)
    return aiohttp.TCPConnector(limit=0, resolver=aiohttp.ThreadedResolver(), keepalive_timeout=_IDLE_SECONDS)


def _is_the_proxys_own(answer: Answer) -> bool:
    headers = answer.headers
    is_marked = "X-Squid-Error" in headers or "error=" in headers.get("Proxy-Status", "")
    return answer.status == 407 or is_marked or headers.get("Server", "").startswith("tinyproxy")


def _explain(error: Exception, proxy: Proxy, host: str) -> Exception:
    if isinstance(error, aiohttp.ClientConnectorError) and (error.host, error.port) == (proxy.host, proxy.port):
        return connection_fault(error.__cause__ or error)
    if isinstance(error, aiohttp_socks.ProxyConnectionError):
        return connection_fault((error.__cause__ and error.__cause__.__cause__) or error)
    if isinstance(error, aiohttp.ClientHttpProxyError):
        is_ours = error.status in (401, 407)
        return ProxyFault(WRONG_PASSWORD) if is_ours else _unreached(host, f"it answered {error.status}")
    if isinstance(error, aiohttp_socks.ProxyError):
        return _unreached(host, str(error).lower())
    if isinstance(error, aiohttp_socks.ProxyTimeoutError | aiohttp.ConnectionTimeoutError):
        return _unreached(host, f"no connection in {PATIENCE_SECONDS:g} s")
    return explain(error.__cause__ if isinstance(error.__cause__, SSLError) else error, host)


def _unreached(host: str, reason: str) -> PageError:
    message = (
        f"The proxy could not reach {host}: {reason}. Check the address and port, that the site is up, "
        "and that the proxy's vendor allows it."
    )
    return PageError("Could not connect", message, retry=True)
