"""Makes one page's requests for it, on the visitor's loop: through the guard, the budget, the proxies and the jar."""

import re
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

from webcrawl.engine.auth.base import SignedOut
from webcrawl.engine.browser.jar import PageJar
from webcrawl.engine.fetchers.base import Answer, Outgoing
from webcrawl.engine.visitor import Visitor
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Request, Response
from webcrawl.rules.urls import host_of, origin_of

DATA = ("XHR", "Fetch")
_STATIC = ("Script", "Stylesheet")
_AS_THE_VISITOR = ("User-Agent", "Accept-Encoding", "Accept-Language")
_NOT_PASSED_ON = ("Sec-Ch-", "Cookie", "Host", "Content-Length", "Connection", "If-", "Upgrade")
_KEPT_BYTES, _CALL_BYTES, _MAX_CALLS = 20_000_000, 2_000_000, 30


@dataclass(frozen=True)
class Asked:
    kind: str
    """Chromium's word for it, such as Document, Script or XHR."""
    method: str
    url: str
    headers: dict[str, str]
    body: str | None


class Assets:
    """Scripts and styles, which a site's pages share."""

    def __init__(self) -> None:
        self.answers: dict[str, Answer] = {}
        self.size = 0

    def keep(self, url: str, answer: Answer) -> None:
        control = answer.headers.get("Cache-Control", "").lower()
        is_personal = "Set-Cookie" in answer.headers or any(word in control for word in ("no-", "private"))
        if answer.status == 200 and not is_personal and url not in self.answers:
            self.answers[url] = answer
            self.size += len(answer.body) + 2000
        while self.size > _KEPT_BYTES:
            self.size -= len(self.answers.pop(next(iter(self.answers))).body) + 2000


class Relay:
    def __init__(self, visitor: Visitor, assets: Assets, url: str, *, keeps_calls: bool) -> None:
        self.visitor = visitor
        self.assets = assets
        self.url = url
        """Of the document that is open."""
        self.jar = PageJar(visitor, url)
        self.keeps_calls = keeps_calls
        self.calls: list[tuple[Request, Response]] = []
        self.data_hosts: set[str] = set()
        self.failures: list[PageError] = []
        """Those that may have cost the page its data. A tracker's do not count."""
        self.failed: dict[str, PageError] = {}
        """The first of them at each endpoint."""
        self.fed_by: set[str] = set()
        """The endpoints that gave lists."""

    async def answer(self, asked: Asked) -> Answer | None:
        """None if there is none. Raises PageError for a document, without which there is no page."""
        is_static = asked.kind in _STATIC and asked.method == "GET"
        if is_static and (kept := self.assets.answers.get(asked.url)):
            return kept
        visitor, host = self.visitor, self.visitor.host(host_of(asked.url))
        outcome: Answer | PageError | None = None
        try:
            if asked.kind == "Document":  # A script that leads to the sign-in page is as good as a redirect.
                visitor.check_session(self.url, Answer.of(302, {"Location": asked.url}, b""))
            if asked.kind == "Document" and visitor.robots:
                await visitor.robots.admit(asked.url)
            outgoing = Outgoing(asked.method, asked.url, self._headers(asked), asked.body, visitor.limit)
            outcome, _ = await visitor.exchange(outgoing, visitor.runtime.timeout, is_paced=True)
            if asked.kind in (*DATA, "Document"):
                visitor.check_session(asked.url, outcome)
            answer = visitor.accept(host, outcome)
        except PageError as error:
            if asked.kind == "Document":
                raise
            self._note_failure(asked, error)
            return outcome if isinstance(outcome, Answer) else None
        finally:
            if isinstance(outcome, Answer):
                self.jar.note_given(outcome.headers.getall("Set-Cookie", []))
        host.note_answer(time.time())
        if is_static:
            self.assets.keep(asked.url, answer)
        elif asked.kind == "Document" and answer.status < 300:
            self.url = asked.url
        elif asked.kind in DATA and answer.status == 200:
            self._note_data(asked, answer)
        return answer

    def _headers(self, asked: Asked) -> dict[str, str]:
        theirs = {name.title(): value for name, value in asked.headers.items()}
        ours, home = self.visitor.headers_for(asked.url), origin_of(self.url)
        is_visit = asked.kind == "Document" and asked.method == "GET"
        cookies = self.jar.header(ours.pop("Cookie", ""), theirs.get("Cookie", ""))
        if not (is_visit or home in self.visitor.trusted or home == origin_of(asked.url)):
            # A page of another site must not act with the spider's sign-in.
            ours = {name: ours[name] for name in _AS_THE_VISITOR if name in ours}
            cookies = theirs.get("Cookie", "")
        sent = ours | {name: value for name, value in theirs.items() if not name.startswith(_NOT_PASSED_ON)}
        sent |= {name: ours[name] for name in _AS_THE_VISITOR if name in ours}
        return sent | {"Cookie": cookies} if cookies else sent

    def _note_failure(self, asked: Asked, error: PageError) -> None:
        if asked.kind not in (*DATA, "Script") or not (error.retry or error.is_block or error.status is None):
            return
        is_our_refusal = error.cause == "Private address"
        if is_our_refusal or _site(asked.url) == _site(self.url) or host_of(asked.url) in self.data_hosts:
            message = f"The page's request for {asked.url.partition('?')[0][:200]} failed. {error.message}"
            named = PageError(error.cause, message, status=error.status, retry=error.retry)
            self.failures.append(error if isinstance(error, SignedOut) else named)
            self.failed.setdefault(_endpoint(asked), self.failures[-1])
            if error.retry and error.status != 500:
                self.visitor.host(host_of(asked.url)).note_trouble(error, asked_at=time.time(), is_retry=True)

    def _note_data(self, asked: Asked, answer: Answer) -> None:
        if answer.body[:100].lstrip()[:1] not in (b"{", b"[") or b"[" not in answer.body:
            return
        self.data_hosts.add(host_of(asked.url))
        self.fed_by.add(_endpoint(asked))
        size = len(answer.body) + sum(len(kept.body) for _, kept in self.calls)
        if self.keeps_calls and len(self.calls) < _MAX_CALLS and size <= _CALL_BYTES:
            response = Response(self.hide(asked.url), answer.body, "application/json", time.time())
            response.link_header = answer.headers.get("Link", "")
            headers = {name: self.hide(value) for name, value in asked.headers.items()}
            request = Request(response.url, asked.method, asked.body and self.hide(asked.body), headers)
            self.calls.append((request, response))

    def hide(self, text: str) -> str:
        """Takes the session's cookies out of what the page's scripts have made."""
        attendant = self.visitor.attendant
        return attendant.wallet.fetcher.hide(self.jar.root, text) if attendant else text


def _endpoint(asked: Asked) -> str:
    """The same for each page of a list, and for each record of a kind."""
    return re.sub(r"[^/]*[0-9][^/]*", "*", asked.url.partition("?")[0].split("/", 3)[-1])[:200]


def _site(url: str) -> list[str]:
    """Near enough to tell a site's API from a tracker; nothing is trusted by it."""
    return (urlsplit(url).hostname or "").split(".")[-2:]
