"""The requests of one sign-in, and the credentials that they may carry."""

from collections.abc import Set
from typing import TYPE_CHECKING

from webcrawl import config, keys
from webcrawl.engine.auth.base import SignInError
from webcrawl.engine.echoes import forms_of, mask
from webcrawl.engine.fetchers.base import Answer, Outgoing
from webcrawl.engine.retries import status_error
from webcrawl.engine.secrets import addressees
from webcrawl.rules.errors import PageError, excerpt
from webcrawl.rules.markers import PLACEHOLDER, marked
from webcrawl.rules.schema.auth import Auth
from webcrawl.rules.urls import host_of, origin_of, request_url
from webcrawl.rules.values import clean_text, dump_json

if TYPE_CHECKING:
    from webcrawl.engine.visitor import Visitor

_MAX_HOPS = 20


def fingerprint(*parts: object) -> str:
    """Keyed, since it is stored, and a password could be guessed from a plain hash."""
    return keys.lasting_digest(config.secret_key(), f"sign-in {dump_json(parts)}").hex()[:32]


def address(written: str | None, origins: Set[str]) -> str:
    return (written and request_url(min(origins, default=""), marked(written))) or ""


class Errand:
    """Has an empty cookie jar of its own, so that pages under way cannot spoil the new session."""

    def __init__(self, visitor: "Visitor", auth: Auth, origins: Set[str]) -> None:
        self.visitor = visitor.as_stranger()
        self.equipment = visitor.equipment
        self.auth = auth
        self.origins = origins
        self.revealed: set[str] = set()

    def reveal(self, written: str | None, *urls: str) -> str:
        """The text with its secrets filled in, if they may go to all these addresses."""
        for name in PLACEHOLDER.findall(written or ""):
            self.revealed.add(self.secret(name, *urls))
        text = PLACEHOLDER.sub(lambda match: self.secret(match[1]), written or "")
        self.revealed.add(text)
        return text

    def secret(self, name: str, *urls: str) -> str:
        secret = self.equipment.secrets.by_name[name]
        reached = (one for url in urls for one in addressees(url, self.visitor.headers_for(url)))
        if url := next((url for url in reached if not secret.may_go_to(url)), None):
            raise SignInError(
                f"The secret {name} may not be used for {host_of(url)}. Its hosts are: "
                f"{', '.join(secret.hosts) or 'none'}. Enter the value again, or ask an admin to add the host."
            )
        return secret.value

    def quote(self, url: str, said: str) -> str:
        """A site's own words, for a message."""
        listed = {secret.value for secret in self.equipment.secrets.by_name.values() if secret.may_go_to(url)}
        forms = {form: "…" for value in listed | self.revealed for form in forms_of(value)}
        hidden = mask(said.encode(errors="replace"), forms).decode(errors="replace")[:5000]
        for text in filter(None, self.revealed):  # Also those that are too short to be masked in pages.
            hidden = " ".join("…" if word.strip("'\".,:") == text else word for word in hidden.split())
        return f" It says: {excerpt(clean_text(hidden), 200)}." if hidden else ""

    async def ask(
        self, url: str, body: str | None = None, headers: dict[str, str] | None = None, *, home: Set[str] = frozenset()
    ) -> tuple[str, Answer]:
        """The last address and its answer. A PageError with `retry` means that the server is down.

        The body and the headers follow a redirect only to the origins in `home`.
        """
        visitor = self.visitor
        for _ in range(_MAX_HOPS):
            sent = visitor.headers_for(url)
            if body is not None:
                sent |= {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
            request = Outgoing("GET" if body is None else "POST", url, sent, body, visitor.limit)
            answer, _ = await visitor.exchange(request, visitor.runtime.timeout, is_paced=True)
            if isinstance(answer, PageError):
                raise answer
            if answer.challenge:
                raise SignInError(f"The sign-in at {host_of(url)} met {answer.challenge}. Use your browser's cookies.")
            if status_error(answer.status).retry:
                visitor.accept(visitor.host(host_of(url)), answer)
            if not (300 <= answer.status < 400 and answer.location and (target := request_url(url, answer.location))):
                return url, answer
            url, body = target, body if answer.status in (307, 308) else None
            if body is not None and origin_of(url) not in home:
                raise SignInError(f"The sign-in was redirected to {origin_of(url)}, which may not get the credentials.")
        raise SignInError(f"The sign-in at {host_of(url)} redirects without end. Check its address under auth.")
