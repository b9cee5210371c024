"""A small client of the REST API. It needs only `requests`."""

import os
import random
import time
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import parse_qsl, quote, urlsplit

import requests

Json = dict[str, Any]

_PASSING = (429, 502, 503, 504)
_POLL_SECONDS = 25
"""Under the idle limit of common proxies."""


class ApiError(Exception):
    def __init__(self, message: str, status: int | None = None, errors: list[Json] | None = None) -> None:
        """`status` is None if the server was not reached. Each of `errors` has a `field`, `line` and `message`."""
        super().__init__(message)
        self.status = status
        self.errors = errors or []


@dataclass(frozen=True)
class Run:
    id: int
    spider: str
    state: Literal["queued", "running", "paused", "succeeded", "partial", "held", "failed", "cancelled"]
    reason: str | None
    counts: dict[str, int]
    json: Json = field(repr=False)
    """All that the API says of it."""

    @property
    def is_accepted(self) -> bool:
        return self.state in ("succeeded", "partial")


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "changed", "removed"]
    key: Any
    before: Json | None
    after: Json | None
    cursor: str
    """Keep it, and pass it to `changes` to go on after this one."""


class Client:
    def __init__(self, url: str | None = None, token: str | None = None, *, retries: int = 6) -> None:
        """Both default to the environment's WEBCRAWL_URL and WEBCRAWL_TOKEN."""
        url = (url or os.environ.get("WEBCRAWL_URL") or "http://127.0.0.1:8000").strip().rstrip("/")
        token = (token or os.environ.get("WEBCRAWL_TOKEN", "")).strip()
        if not url.startswith(("http://", "https://")):
            raise ApiError("The server's address must start with http:// or https://.")
        if not (token.isascii() and token.isprintable() and token):
            raise ApiError("A token is needed. Make one on your account's page, and set WEBCRAWL_TOKEN to it.")
        self.url = url.removesuffix("/api/v1") + "/api/v1/"
        self.retries = retries
        self.session = requests.Session()
        self.session.auth = lambda request: request.headers.update(Authorization=f"Bearer {token}") or request

    def run(
        self,
        spider: str,
        params: Mapping[str, Any] | None = None,
        *,
        full: bool = False,
        wait: bool = True,
        timeout: float | None = None,
        idempotency_key: str | None = None,
    ) -> Run:
        """Starts one run, however often the call has to be repeated. See `wait`."""
        body = {"params": dict(params or {}), "full": full}
        run = _run(self.call("POST", spider_path(spider, "runs/"), body, idempotency_key=idempotency_key))
        return self.wait(run.id, timeout=timeout) if wait else run

    def wait(self, run_id: int, *, timeout: float | None = None) -> Run:
        """Until the run ends or pauses. After `timeout` seconds it raises TimeoutError, and the run goes on."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            seconds = max(0.0, min(_POLL_SECONDS, deadline - time.monotonic()))
            run = _run(self.call("GET", f"runs/{run_id}/", query={"wait": round(seconds, 2)}))
            if run.state not in ("queued", "running"):
                return run
            if time.monotonic() >= deadline:
                raise TimeoutError(f"Run {run.id} is still {run.state}. {run.json['waiting_for'] or ''}".strip())

    def items(self, of: str | Run, params: Mapping[str, Any] | None = None, **query: Any) -> Iterator[Json]:
        """The records of a spider's dataset, or of one run. `query` may search, filter and sort."""
        path = spider_path(of, "items/") if isinstance(of, str) else f"runs/{of.id}/items/"
        return (item["data"] for item in self.each(path, _choosing(params) | query))

    def changes(
        self, spider: str, params: Mapping[str, Any] | None = None, *, cursor: str | None = None
    ) -> Iterator[Change]:
        """Oldest first."""
        for one in self.each(spider_path(spider, "changes/"), _choosing(params) | {"cursor": cursor}):
            yield Change(one["kind"], one["key"], one["before"], one["after"], one["cursor"])

    def each(self, path: str, query: Mapping[str, Any] | None = None) -> Iterator[Json]:
        """Every entry of any list."""
        query = {"limit": 1000, **(query or {})}
        while True:
            answer = self.call("GET", path, query=query)
            yield from answer["results"]
            if not answer["next"]:
                return
            # Only the cursor: behind a proxy the link may name another host, which must not get the token.
            query["cursor"] = dict(parse_qsl(urlsplit(answer["next"]).query))["cursor"]

    def call(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
    ) -> Any:
        """Any call, as in `call("POST", "runs/7/cancel/")`. Raises ApiError."""
        headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex} if method == "POST" else {}
        url, attempt = self.url + path, 0
        while True:
            pause = min(0.25 * 2**attempt, 30) * random.uniform(0.75, 1.25)
            try:
                answer = self.session.request(
                    method, url, query, json=body, headers=headers, timeout=(10, 120), allow_redirects=False
                )
            except requests.RequestException as error:
                if attempt >= self.retries or isinstance(error, ValueError | requests.exceptions.SSLError):
                    remedy = "Check that the server is running there. WEBCRAWL_URL names another address."
                    raise ApiError(f"{self.url} could not be reached ({type(error).__name__}). {remedy}") from error
            else:
                asked = answer.headers.get("Retry-After", "")
                if attempt >= self.retries or not (answer.status_code in _PASSING or (asked and not answer.ok)):
                    return _read(answer)
                pause = min(int(asked), 120) if asked.isdecimal() else pause
            time.sleep(pause)
            attempt += 1


def spider_path(name: str, rest: str = "") -> str:
    return f"spiders/{quote(name, safe='')}/{rest}"


def _choosing(params: Mapping[str, Any] | None) -> Json:
    return {f"param.{name}": value for name, value in (params or {}).items()}


def _run(data: Json) -> Run:
    return Run(data["id"], data["spider"], data["state"], data["reason"], data["counts"], data)


def _read(answer: requests.Response) -> Any:
    status = answer.status_code
    if status == 204:
        return None
    try:
        data = answer.json()
        if status >= 300:
            raise ApiError(data["detail"], status, data["errors"])
    except (ValueError, KeyError, TypeError):
        hint = f"It redirects to {answer.headers['Location']}." if answer.is_redirect else "Check the address."
        raise ApiError(f"The server answered {status}, and not as webcrawl does. {hint}", status) from None
    return data
