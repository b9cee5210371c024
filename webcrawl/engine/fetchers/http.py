"""HTTP over libcurl's pooled connections."""

from functools import cached_property

import pycurl

from webcrawl.engine.fetchers.base import Answer, Outgoing
from webcrawl.engine.fetchers.connections import Connections
from webcrawl.engine.fetchers.failures import explain, not_found
from webcrawl.engine.fetchers.names import Names
from webcrawl.engine.fetchers.proxied import ProxyRoutes, check_answer, explain_proxied
from webcrawl.engine.fetchers.transfer import Transfer, is_plain, unsendable
from webcrawl.engine.guard import Guard, look_up
from webcrawl.engine.proxies import Proxy
from webcrawl.rules.urls import host_of


class HttpFetcher:
    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.names = Names(look_up)
        self.routes = ProxyRoutes(guard, self.names)
        self.idle: list[Transfer] = []

    @cached_property
    def pool(self) -> Connections:
        return Connections.join(self.guard)

    async def fetch(self, request: Outgoing) -> Answer:
        """Raises ProxyFault where a proxy is surely to blame, and else PageError."""
        url = _parsed(request.url)
        if request.proxy:
            return await self._fetch_through(request, url, request.proxy)
        if not (addresses := await self.names.addresses(name := url.host)):
            raise not_found(host_of(request.url))
        is_reusable = is_plain(request)
        transfer = self.idle.pop() if self.idle and is_reusable else Transfer(self.pool, self.guard)
        try:
            port = url.getpart(pycurl.UPART_PORT, pycurl.U_DEFAULT_PORT)
            answer = await transfer.ask(request, url, f"{name}:{port}:{addresses}")
        except BaseException as error:
            failure = explain(error, transfer, host_of(request.url)) if isinstance(error, pycurl.error) else error
            transfer.close()
            raise failure from None
        self.idle.append(transfer) if is_reusable else transfer.close()
        return answer

    async def _fetch_through(self, request: Outgoing, url: pycurl.CurlUrl, proxy: Proxy) -> Answer:
        options, pin = await self.routes.choose(proxy, request.url, url.host)
        transfer = Transfer(self.pool, None, options)
        try:
            return check_answer(await transfer.ask(request, url, pin), proxy, request.url)
        except pycurl.error as error:
            raise explain_proxied(error, transfer, proxy, host_of(request.url)) from None
        finally:
            transfer.close()

    async def close(self) -> None:
        while self.idle:
            self.idle.pop().close()
        if pool := vars(self).pop("pool", None):
            await pool.leave()


def _parsed(url: str) -> pycurl.CurlUrl:
    """By libcurl, so that the name which is checked is the one that it asks for."""
    if url.startswith(("http://", "https://")) and url.count("/") > 2:
        try:
            return pycurl.CurlUrl(url, pycurl.U_PATH_AS_IS)
        except (pycurl.error, ValueError):
            pass
    raise unsendable("this page", "its address is not valid")
