"""What differs for a request through a proxy: who asks the guard, and whose fault a failure is."""

import pycurl

from webcrawl.engine import greeting
from webcrawl.engine.fetchers.base import Answer
from webcrawl.engine.fetchers.failures import BAD_CERTIFICATE, explain, not_found, private, was_refused
from webcrawl.engine.fetchers.names import Names, bracketed
from webcrawl.engine.fetchers.transfer import Options, Transfer
from webcrawl.engine.guard import AddressRefused, Guard
from webcrawl.engine.proxies import Proxy, ProxyFault
from webcrawl.rules.errors import PageError
from webcrawl.rules.urls import host_of

_IDLE_SECONDS = 5
_SOCKS_FAILED = 97


class ProxyRoutes:
    def __init__(self, guard: Guard, names: Names) -> None:
        self.names = names
        self.vetted = Names(guard.vet)

    async def choose(self, proxy: Proxy, url: str, name: str) -> tuple[Options, str]:
        """The options, and the pin of the proxy's own name. It opens the socket, so the guard is asked beforehand."""
        try:
            targets = await self.vetted.addresses(name)
        except AddressRefused as error:
            raise private(host_of(url), str(error)) from None
        if not targets:
            await self._allow_unknown(name, proxy)
        if not (addresses := await self.names.addresses(proxy.host)):
            raise ProxyFault(greeting.UNREACHABLE)
        is_forwarded = proxy.forwards(url)
        options = {
            pycurl.PROXY: f"{proxy.scheme}://{proxy.address}",
            # A tunnel's time also covers the way from the proxy to the site.
            pycurl.CONNECTTIMEOUT_MS: int(greeting.PATIENCE_SECONDS * (1000 if is_forwarded else 2000)),
            pycurl.MAXAGE_CONN: _IDLE_SECONDS,
            # Many proxies hang up after an answer without saying so, which would lose the next request.
            pycurl.FORBID_REUSE: is_forwarded,
            pycurl.SSL_SESSIONID_CACHE: False,  # A resumed session would tell the site that two exits are one visitor.
        }
        if proxy.user:
            options |= {pycurl.PROXYUSERNAME: proxy.user.encode(), pycurl.PROXYPASSWORD: proxy.password.encode()}
        if proxy.scheme == "socks5":  # It is handed the very address that was checked.
            options[pycurl.CONNECT_TO] = [f"::{targets.partition(',')[0]}:"]
        return options, f"{bracketed(proxy.host)}:{proxy.port}:{addresses}"

    async def _allow_unknown(self, name: str, proxy: Proxy) -> None:
        if proxy.scheme == "socks5":
            raise not_found(name)
        try:
            await self.vetted.addresses(proxy.host)
        except AddressRefused as error:  # A name that only a private proxy knows may well be private too.
            raise PageError(
                "Host not found",
                f"The host name {name} was not found here, so it may be private to the proxy's network. Check its "
                f"spelling. To let the proxy look it up, start webcrawl with WEBCRAWL_ALLOW_NETWORKS={error}",
                retry=True,
            ) from None


def check_answer(answer: Answer, proxy: Proxy, url: str) -> Answer:
    if answer.status >= 400 and proxy.forwards(url):
        if answer.status == 407 and "Proxy-Authenticate" in answer.headers:
            raise ProxyFault(greeting.WRONG_PASSWORD)
        if _is_the_proxys_own(answer):
            raise _unreached(host_of(url), f"it answered {answer.status}")
    return answer


def _is_the_proxys_own(answer: Answer) -> bool:
    headers = answer.headers
    is_marked = "X-Squid-Error" in headers or "error=" in headers.get("Proxy-Status", "")
    return answer.status == 407 or is_marked or headers.get("Server", "").startswith("tinyproxy")


def explain_proxied(error: pycurl.error, transfer: Transfer, proxy: Proxy, host: str) -> Exception:
    code, text = error.args
    if (status := transfer.curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
        is_ours = status in (401, 407)
        return ProxyFault(greeting.WRONG_PASSWORD) if is_ours else _unreached(host, f"it answered {status}")
    if code in (pycurl.E_COULDNT_CONNECT, pycurl.E_COULDNT_RESOLVE_PROXY):
        return ProxyFault(greeting.REFUSED if was_refused(transfer) else greeting.UNREACHABLE)
    if proxy.scheme == "https" and not status and code in (*BAD_CERTIFICATE, pycurl.E_SSL_CONNECT_ERROR):
        return ProxyFault(greeting.UNTRUSTED if code in BAD_CERTIFICATE else greeting.NO_TLS)
    if code == _SOCKS_FAILED:
        return _unreached(host, text.rstrip("."))
    if code == pycurl.E_OPERATION_TIMEDOUT:
        return _unreached(host, "no connection was made in time")
    return explain(error, transfer, host)


def _unreached(host: str, reason: str) -> PageError:
    message = (
        f"The proxy could not reach {host}: {reason}. Check the address and port, that the site is up, "
        "and that the proxy's vendor allows it."
    )
    return PageError("Could not connect", message, retry=True)
