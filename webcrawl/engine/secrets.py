"""Puts secrets into a request as it leaves, and takes them out of the answer. Nothing else sees their values."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from multidict import CIMultiDict, CIMultiDictProxy

from webcrawl.engine.echoes import MIN_MASKED, forms_of, hide, mask, mask_labelled
from webcrawl.engine.fetchers.base import Answer, Fetcher, Outgoing
from webcrawl.engine.wrappings import change_inside
from webcrawl.rules.bodies import escape_for
from webcrawl.rules.errors import PageError
from webcrawl.rules.markers import MARKER, marker
from webcrawl.rules.urls import host_of, web_url

NOT_FOR_THIS_HOST = "Secret not allowed"
_PORT = re.compile(r":\d+\Z")
_LABELLED = re.compile(rf"(?<![\w-])([\w-]{{1,100}})[=:\" ]{{1,4}}({MARKER.pattern})", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True)
class Secret:
    name: str
    value: str = field(repr=False)
    hosts: tuple[str, ...]
    """Each is a host on any port, `host:port`, or `*.domain` for the hosts below that domain."""

    def may_go_to(self, url: str) -> bool:
        host = host_of(url)
        name = _PORT.sub("", host)
        with_port = host if host != name else f"{name}:{443 if url.startswith('https:') else 80}"
        if url.startswith("http:") and with_port.endswith(":443"):  # To list that port is to ask for TLS.
            with_port = name
        return any(
            one.endswith(listed[1:]) if listed.startswith("*") else one == listed
            for listed in self.hosts
            for one in (name, with_port)
        )

    def check(self, urls: Iterable[str]) -> None:
        if url := next((url for url in urls if not self.may_go_to(url)), None):
            raise PageError(
                NOT_FOR_THIS_HOST,
                f"The secret {self.name} may not be sent to {host_of(url)}, so the page was not requested. "
                f"Its hosts are: {', '.join(self.hosts) or 'none'}. An admin can add one under Admin, Secrets, "
                "or with `webcrawl secret`.",
            )


def addressees(url: str, headers: Mapping[str, str]) -> list[str]:
    """A server that is shared hands the request to the site that the Host header names."""
    if host := headers.get("Host"):
        return [url, web_url(f"{url.partition(':')[0]}://{host}/") or "http://invalid/"]
    return [url]


class Secrets:
    """Made without arguments, it holds none."""

    def __init__(self, secrets: Iterable[Secret] = ()) -> None:
        self.by_name = {secret.name: secret for secret in secrets}

    @property
    def fingerprint(self) -> str:
        """Changes when any of the secrets does."""
        described = sorted((one.name, one.value, one.hosts) for one in self.by_name.values())
        return hashlib.sha256(json.dumps(described).encode()).hexdigest() if described else ""

    def around(self, fetcher: Fetcher) -> Fetcher:
        return SecretFetcher(fetcher, self.by_name.values()) if self.by_name else fetcher


class SecretFetcher:
    def __init__(
        self, fetcher: Fetcher, secrets: Iterable[Secret], set_by: Callable[[Answer], Iterable[Secret]] | None = None
    ) -> None:
        """`set_by` finds the session cookies that an answer sets. They reach the jar as they are."""
        self.fetcher = fetcher
        self.set_by = set_by
        self.markers: dict[str, tuple[Secret, dict[str, str]]] = {}
        self.meanings: dict[str, tuple[Secret, str]] = {}
        for secret in secrets:
            self.add(secret)

    def add(self, secret: Secret) -> None:
        """In place of one of that name."""
        self.markers[secret.name] = secret, (marks := _markers_of(secret))
        self.meanings |= {mark: (secret, text) for text, mark in marks.items()}

    async def fetch(self, request: Outgoing) -> Answer:
        markers = self._markers_for(request.url)
        answer = await self._ask(request, masked := self._masking(request, markers))
        for secret in self.set_by(answer) if self.set_by else ():
            markers |= _markers_of(secret) if secret.may_go_to(request.url) else {}
        headers = CIMultiDict(
            (name, value if self.set_by and name.lower() == "set-cookie" else _in_text(masked, value))
            for name, value in answer.headers.items()
        )
        if not markers:
            return replace(answer, headers=CIMultiDictProxy(headers), body=masked(answer.body))
        body = change_inside(answer.body, masked, request.limit, must_unpack=request.packs)
        return replace(answer, headers=CIMultiDictProxy(headers), body=body)

    def hide(self, url: str, text: str) -> str:
        """For what a browser made of the page at `url`. It holds the session's cookies, and scripts may copy them."""
        return hide(text.encode(errors="replace"), self._markers_for(url)).decode(errors="replace")

    def _markers_for(self, url: str) -> dict[str, str]:
        # Only for listed hosts: any other could try guesses, and see which one is masked.
        listed = (marks for secret, marks in self.markers.values() if secret.may_go_to(url))
        return {text: mark for marks in listed for text, mark in marks.items()}

    def _masking(self, request: Outgoing, markers: dict[str, str]) -> Callable[[bytes], bytes]:
        short = {mark: text for text, mark in markers.items() if len(text) < MIN_MASKED}
        sent = [request.url, request.body or "", *map(": ".join, request.headers.items())] if short else []
        labelled = {(label, mark) for label, mark, _ in _LABELLED.findall("\n".join(sent)) if mark in short}

        def masked(content: bytes) -> bytes:
            content = mask(content, markers)
            for label, mark in labelled:
                content = mask_labelled(content, label, short[mark], mark)
            return content

        return masked

    async def _ask(self, request: Outgoing, masked: Callable[[bytes], bytes]) -> Answer:
        try:
            return await self.fetcher.fetch(self._filled(request))
        except PageError as error:
            error.message = _in_text(masked, error.message)
            error.args = (error.message,)
            raise error from None  # Its cause may quote the request.

    async def close(self) -> None:
        await self.fetcher.close()

    def _filled(self, request: Outgoing) -> Outgoing:
        urls = addressees(request.url, request.headers)

        def fill(text: str, escape: Callable[[str], str]) -> str:
            return MARKER.sub(lambda match: escape(self._value(match[0], urls)), text)

        headers = {name: fill(value, _for_header) for name, value in request.headers.items()}
        if "bytes" in headers.get("Range", "").lower() and self._markers_for(request.url):
            del headers["Range"]  # A part of an answer may hold a part of a value, which cannot be recognised.
        if "Cookie" in headers and headers["Cookie"] != request.headers["Cookie"]:
            headers["Cookie"] = _without_replaced(headers["Cookie"], request.headers["Cookie"])
        body = request.body and fill(request.body, escape_for(request.headers.get("Content-Type"), request.body))
        url = MARKER.sub(lambda match: _for_url(self._value(match[0], urls), match), request.url)
        return replace(request, url=url, headers=headers, body=body, packs=False)  # A packed body cannot be masked.

    def _value(self, mark: str, urls: list[str]) -> str:
        if mark not in self.meanings:
            return mark
        secret, text = self.meanings[mark]
        secret.check(urls)
        return text


class FillingFetcher(SecretFetcher):
    """For a sign-in, whose answers are never stored or shown, and must be read as they are."""

    async def fetch(self, request: Outgoing) -> Answer:
        answer = await self._ask(request, masked := self._masking(request, self._markers_for(request.url)))
        if "Location" not in answer.headers:
            return answer
        headers = CIMultiDict(answer.headers)  # A redirect must not carry a value to a host that may not have it.
        headers["Location"] = _in_text(masked, headers["Location"])
        return replace(answer, headers=CIMultiDictProxy(headers))


def _in_text(change: Callable[[bytes], bytes], text: str) -> str:
    return change(text.encode(errors="surrogateescape")).decode(errors="surrogateescape")


def _markers_of(secret: Secret) -> dict[str, str]:
    return {text: marker(secret.name.replace(".", "-"), form) for form, text in enumerate(forms_of(secret.value))}


def _for_url(value: str, place: re.Match[str]) -> str:
    """In place of a whole parameter, as when a link repeats the cookie `session=…`, it stays a name and a value."""
    is_parameter = place.string.endswith(("?", "&"), 0, place.start())
    return quote(value, safe="").replace("%3D", "=", int(is_parameter))


def _for_header(value: str) -> str:
    if _CONTROL.search(value):
        raise PageError("Bad request", "A secret with several lines cannot be sent in a header. Enter it as one line.")
    return value


def _without_replaced(filled: str, written: str) -> str:
    """A cookie that the site has set replaces one of that name inside a secret, which the jar could not see."""
    named = {pair.partition("=")[0].strip() for pair in written.split(";") if "=" in pair}
    pairs = [(pair.partition("=")[0].strip(), pair.strip()) for pair in filled.split(";")]
    last = {name: index for index, (name, _) in enumerate(pairs)}
    return "; ".join(pair for index, (name, pair) in enumerate(pairs) if name not in named or last[name] == index)
