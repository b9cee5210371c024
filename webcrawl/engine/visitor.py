"""Gets one page as a well-behaved visitor would. Each hop of a redirect is checked and paced like the first."""

import copy
import time
from collections.abc import Awaitable, Callable, Container, Coroutine, Mapping, Set
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from webcrawl import __version__, demo
from webcrawl.engine.agents import CLIENT_HINTS
from webcrawl.engine.cookies import Cookies
from webcrawl.engine.deadlines import Deadlines
from webcrawl.engine.equipment import Equipment
from webcrawl.engine.fetchers.base import Answer, Fetcher, Outgoing, header_text
from webcrawl.engine.fetchers.demo import DemoFetcher
from webcrawl.engine.hosts import Host
from webcrawl.engine.journal import Journal
from webcrawl.engine.retries import retry_after_seconds, status_error
from webcrawl.engine.robots import TOO_MANY_REDIRECTS, Robots
from webcrawl.engine.secrets import FillingFetcher, SecretFetcher, addressees
from webcrawl.engine.unpacking import ACCEPTED
from webcrawl.rules.blocking import BlockTest
from webcrawl.rules.challenges import blocked_error
from webcrawl.rules.errors import DISALLOWED, PageError, excerpt
from webcrawl.rules.interface import Request, Response, Spider
from webcrawl.rules.schema import Runtime
from webcrawl.rules.urls import host_of, origin_of, request_url

if TYPE_CHECKING:
    from webcrawl.engine.auth.attending import Attendant

T = TypeVar("T")
MAX_REDIRECTS = 20
DEFAULT_HEADERS = {
    "User-Agent": f"Mozilla/5.0 (compatible; webcrawl/{__version__})",
    "Accept": "*/*",
    "Accept-Encoding": ACCEPTED,
}
# Any other header may be a credential, whatever its name.
_HARMLESS = frozenset({"User-Agent", "Accept", "Accept-Language", "Accept-Encoding", "Content-Type", *CLIENT_HINTS})
_REDIRECTS = frozenset({301, 302, 303, 307, 308})


class Visitor:
    def __init__(
        self, headers: Mapping[str, str], origins: Set[str], runtime: Runtime, equipment: Equipment, journal: Journal
    ) -> None:
        self.runtime = runtime
        self.equipment = equipment
        self.journal = journal
        self.limit = int(runtime.max_body_mb * 1e6)
        self.own_headers = headers
        self._choose_agent()
        self.detours = equipment.routes.detours(equipment.budget, journal)
        self.trusted = _with_secure_twins(origins)
        self.trusts_own_requests = False
        self.block_test = BlockTest()
        self.transport = equipment.hooks.new_fetcher(equipment.guard)
        self.http = equipment.hooks.around(equipment.secrets.around(self.transport))
        self.attendant: Attendant | None = None
        self.fetchers: dict[str, Fetcher] = {demo.HOST: equipment.hooks.around(DemoFetcher())}
        self.cookies = Cookies(journal)
        self.robots = Robots(self._download_robots, journal) if runtime.robots else None
        self.hosts: dict[str, Host] = {}
        self.deadlines = Deadlines()

    @classmethod
    def of(cls, spider: Spider, equipment: Equipment, journal: Journal) -> "Visitor":
        origins = start_origins(spider)
        visitor = cls(spider.headers, origins, spider.rules.runtime, equipment, journal)
        visitor.trusts_own_requests, visitor.block_test = spider.trusts_own_requests, spider.block_test
        if spider.rules.auth:
            from webcrawl.engine.auth.attending import Attendant

            visitor.attendant = attendant = Attendant(visitor, spider.rules.auth, origins)
            visitor.cookies, visitor.http = attendant.wallet, equipment.hooks.around(attendant.wallet.fetcher)
        return visitor

    def as_stranger(self, kind: type[SecretFetcher] = FillingFetcher) -> "Visitor":
        """With the same budgets, proxies and connections, but no session and no cookies. It needs no closing."""
        stranger, equipment = copy.copy(self), self.equipment
        stranger.attendant, stranger.cookies = None, Cookies(Journal())
        stranger.http = equipment.hooks.around(kind(self.transport, equipment.secrets.by_name.values()))
        return stranger

    async def sign_in(self) -> None:
        """Does nothing if there is no `auth`, or the session is good. Raises SignInError."""
        if self.attendant:
            await self.attendant.sign_in()

    async def signed_in(self, request: Request, fetch: Callable[[], Awaitable[T]]) -> T:
        """Gets a page in a good session, and again in a new one if `check_session` raises inside `fetch`."""
        return await (self.attendant.attend(request, fetch) if self.attendant else fetch())

    def check_session(self, url: str, answer: Answer | PageError) -> None:
        """Raises SignedOut if this answer to a page, or to one of its redirects, is meant for a stranger."""
        if self.attendant and isinstance(answer, Answer):
            self.attendant.check(url, answer)

    @property
    def under_way(self) -> int:
        return len(self.deadlines.ends)

    async def close(self) -> None:
        if self.attendant:
            await self.attendant.session.close()
        await self.http.close()
        if self.detours:
            await self.detours.close()
        await self.equipment.budget.close()

    def host(self, name: str) -> Host:
        if (host := self.hosts.get(name)) is None:
            host = self.hosts[name] = Host(name, self.runtime, self.equipment.budget, self.journal)
        return host

    def visit(self, request: Request, *, is_retry: bool = False) -> Coroutine[None, None, Response]:
        """Raises PageError for anything but a page."""
        if self.attendant:
            return self.attendant.attend(request, lambda: self.follow(request, is_retry=is_retry))
        return self.follow(request, is_retry=is_retry)

    async def follow(
        self, request: Request, *, is_retry: bool = False, obeys_robots: bool = True, is_paced: bool = True
    ) -> Response:
        """A request and its redirects, in whatever session there is."""
        url, method, body, own = request.url, request.method, request.body, request.headers
        home = _with_secure_twins({origin_of(url)}) if own and self.trusts_own_requests else ()
        seconds_left = self.runtime.timeout
        for _ in range(MAX_REDIRECTS + 1):
            host = self.host(host_of(url))
            try:
                if obeys_robots and self.robots and (delay := await self.robots.admit(url)):
                    host.obey_delay(delay)
            except PageError as error:
                if self.attendant and url != request.url and error.cause == DISALLOWED:
                    self.attendant.suspect_sign_in_page(request.url, error)
                raise
            outgoing = Outgoing(
                method, url, self.headers_for(url, own, home), body, request.limit or self.limit, packs=request.packs
            )
            if condition := request.condition and request.condition[0] == url and request.condition:
                outgoing.headers[condition[1]] = condition[2]
            outcome, asked_at = await self.exchange(outgoing, seconds_left, is_paced=is_paced)
            if condition and isinstance(outcome, Answer) and outcome.status == 304:
                host.note_answer(now := time.time())
                return Response(url, b"", "", now, 304)
            if self.attendant:
                self.check_session(url, outcome)
            try:
                answer = self.accept(host, outcome)
            except PageError as error:
                self._note_failure(host, error, asked_at, is_retry=is_retry, is_paced=is_paced)
                raise
            now = time.time()
            host.note_answer(now)
            if answer.status < 300:
                return _response(url, answer, now)
            url, seconds_left = _redirect_target(url, answer), seconds_left - (now - asked_at)
            if answer.status == 303 or (answer.status < 303 and method == "POST"):
                method, body = "GET", None
                own = own and {name: value for name, value in own.items() if name != "Content-Type"}
        raise PageError(
            TOO_MANY_REDIRECTS,
            f"Gave up after too many redirects ({MAX_REDIRECTS}). The site may want a cookie or a sign-in.",
        )

    def headers_for(self, url: str, own: Mapping[str, str] | None = None, home: Container[str] = ()) -> dict[str, str]:
        """The spider's and the request's own, but for those that may not go there, and the cookies."""
        sent = (
            {**DEFAULT_HEADERS, **self.own_headers, **own}
            if own and "User-Agent" in own
            else {**self.headers, **(own or {})}
        )
        if (origin := origin_of(url)) not in self.trusted:
            allowed = own if own and origin in home else ()
            sent = {name: value for name, value in sent.items() if name in _HARMLESS or name in allowed}
        elif self.attendant:
            sent |= self.attendant.wallet.headers
            if others := [one for one in addressees(url, sent) if origin_of(one) != origin]:
                for secret in self.attendant.session.credentials:  # The session is as good as what bought it.
                    secret.check(others)
        if cookie := self.cookies.header_for(url, sent.get("Cookie", "")):
            sent["Cookie"] = cookie
        return sent

    async def exchange(self, request: Outgoing, seconds: float, *, is_paced: bool) -> tuple[Answer | PageError, float]:
        """One request, within the host's budget and through the proxy pool. Also gives when it left."""
        host = self.host(host_of(request.url))
        session_id = self.attendant.session.state.id if self.attendant else ""
        if self.detours and host.name not in self.fetchers:
            outcome, asked_at = await self.detours.carry(
                host,
                request.url,
                lambda proxy: self._send(host, replace(request, proxy=proxy), seconds),
                is_paced=is_paced,
            )
        else:
            await host.take_turn(is_paced=is_paced)
            asked_at = time.time()
            try:
                outcome = await self._send(host, request, seconds)
            finally:
                host.end_turn()
        if isinstance(outcome, Answer):
            if not (self.attendant and self.attendant.would_spoil(request.url, outcome, session_id)):
                self._take_cookies(request.url, outcome)
            if outcome.challenge and (solved := await self.equipment.hooks.ask("when_blocked", request, outcome)):
                solved.challenge = self.block_test(request.url, solved.status, solved.headers, solved.body)
                self._take_cookies(request.url, outcome := solved)
        return outcome, asked_at

    def accept(self, host: Host, answer: Answer | PageError) -> Answer:
        """Raises PageError for anything but a page or a redirect."""
        if isinstance(answer, PageError):
            raise answer
        if answer.challenge or (
            answer.status >= 300 and not (answer.status in _REDIRECTS and "Location" in answer.headers)
        ):
            wait = retry_after_seconds(answer.headers.get("Retry-After", ""), now=time.time())
            if wait and answer.status in (429, 503):
                host.hold(wait)
            raise blocked_error(answer.challenge, answer.status) if answer.challenge else status_error(answer.status)
        return answer

    async def _send(self, host: Host, request: Outgoing, seconds: float) -> Answer | PageError:
        sent_at = time.time()
        try:
            task = self.deadlines.begin(sent_at + seconds)
            try:
                answer = await self.fetchers.get(host.name, self.http).fetch(request)
            finally:
                self.deadlines.end(task)
        except TimeoutError:
            self.journal.traffic.note(0, time.time() - sent_at, 0)
            message = f"The page took more than {self.runtime.timeout:g} s. For a slow site, raise runtime.timeout."
            return PageError("Timed out", message, retry=True)
        except PageError as error:
            self.journal.traffic.note(error.status or 0, time.time() - sent_at, 0)
            return error
        self.journal.traffic.note(answer.status, time.time() - sent_at, len(answer.body))
        answer.challenge = self.block_test(request.url, answer.status, answer.headers, answer.body)
        return answer

    def _take_cookies(self, url: str, answer: Answer) -> None:
        if "Set-Cookie" in answer.headers:
            self.cookies.receive(url, answer.headers.getall("Set-Cookie"))

    def _note_failure(self, host: Host, error: PageError, asked_at: float, *, is_retry: bool, is_paced: bool) -> None:
        # A 500 is one page's fault. The other passing errors are signs of a host under strain.
        if error.retry and error.status != 500 and is_paced:
            host.note_trouble(error, asked_at=asked_at, is_retry=is_retry)
        elif error.status:
            host.note_answer(time.time())
        # A 403 may be meant for that page alone, and requests that were under way together count once.
        if error.is_block and error.retry and asked_at > self.agent_chosen_at:
            self._choose_agent(is_refused=True)

    def _choose_agent(self, *, is_refused: bool = False) -> None:
        routes, session = self.equipment.routes, self.equipment.budget.holder.group
        self.headers = {
            **DEFAULT_HEADERS,
            **routes.with_agent(self.own_headers, session, self.journal, is_refused=is_refused),
        }
        self.agent_chosen_at = time.time()

    async def _download_robots(self, url: str) -> bytes:
        visitor = self.as_stranger(SecretFetcher) if self.attendant else self
        return (await visitor.follow(Request(url), obeys_robots=False, is_paced=False)).body


def start_origins(spider: Spider) -> Set[str]:
    """Where credentials may go. A Python spider that has no `start_urls` shows them in its first requests."""
    if spider.origins or not spider.rules.auth:
        return spider.origins
    try:
        return {origin_of(request.url) for request in islice(spider.seeds(), 1000)}
    except PageError:  # The run says so as it starts.
        return set()


def _with_secure_twins(origins: Set[str]) -> set[str]:
    """A site that moves its visitors from http to https is still the same site."""
    return {*origins, *(f"https://{host_of(origin)}" for origin in origins if ":" not in host_of(origin))}


def _response(url: str, answer: Answer, now: float) -> Response:
    headers = answer.headers
    link = header_text(", ".join(headers.getall("Link"))) if "Link" in headers else ""
    return Response(url, answer.body, header_text(headers.get("Content-Type", "")), now, answer.status, link, headers)


def _redirect_target(url: str, answer: Answer) -> str:
    if (target := request_url(url, answer.location)) is None:
        raise PageError("Bad redirect", f"The site redirects to {excerpt(answer.location)}, which is not a web page.")
    return target
