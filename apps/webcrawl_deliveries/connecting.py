"""From an output as the rules wrote it to a sender: its address, its secrets and the guard."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from django.conf import settings
from django.db import Error as OwnDatabaseError

from webcrawl.config import ConfigError
from webcrawl.db.encryption import decrypt
from webcrawl.engine.secrets import Secret as BoundSecret
from webcrawl.errors import Conflict
from webcrawl.keys import lasting_digest
from webcrawl.rules.markers import PLACEHOLDER
from webcrawl.rules.schema.output import KEYS, Output, check_uri, hosts_in
from webcrawl.rules.secrets_in_text import names_a_secret
from webcrawl_accounts.models import Secret
from webcrawl_deliveries.destinations import PREFIX, Named, find_destination
from webcrawl_deliveries.guarding import Fence
from webcrawl_deliveries.naming import place_of
from webcrawl_deliveries.scrubbing import scrub
from webcrawl_deliveries.senders import open_sender
from webcrawl_deliveries.senders.base import DeliveryError, Sender, SetupError, Target
from webcrawl_spiders.models import Spider

_TAKE_SECRETS = {"secret", "access_key", "secret_key", "headers", "options"}


def default_signing_secret(owner: Named | Spider | None) -> str:
    """For webhooks that are given none."""
    label = owner.created_at.isoformat() if isinstance(owner, Spider) else owner.name if owner else ""
    return "whsec_" + b64encode(lasting_digest(settings.SECRET_KEY, f"webhooks {label}")).decode()


def signing_secret_of(owner: Named | Spider, output: Output | None = None) -> str:
    """Only one that webcrawl has made is ever shown."""
    given = output or owner
    if isinstance(given, Spider) or given.type != "webhook" or given.secret or (output and not output.address):
        raise Conflict("This has no signing secret that webcrawl made. One that was entered cannot be shown.")
    return default_signing_secret(owner)


class Link:
    """Whatever goes wrong on it comes out as a DeliveryError without credentials."""

    def __init__(self, output: Output, spider: Spider | None) -> None:
        self.output, self.spider = output, spider
        self.is_local = bool(spider and spider.file)
        self.fence = Fence(settings.ALLOW_NETWORKS if output.address and not self.is_local else None)
        self.hidden: set[str] = set()

    @contextmanager
    def sender(self, **about: Any) -> Iterator[Sender]:
        try:
            target = self._target(about)
            with self.fence.around(), closing(open_sender(target)) as sender:
                yield sender
        except OwnDatabaseError:
            raise
        except Exception as error:
            raise self._worded(error) from None

    def scrub(self, text: str) -> str:
        return scrub(text, self.hidden)

    def _worded(self, error: Exception) -> DeliveryError:
        if self.fence.refused and not self.fence.has_admitted:
            return SetupError(self.fence.refusal)
        text = str(error).partition(" (configured timeouts")[0].partition(", Timeout: ")[0] or type(error).__name__
        if isinstance(error, OSError) and error.strerror:
            text = f"{'It cannot be written' if error.filename else 'It cannot be reached'}: {error.strerror}."
        text = self.scrub(text) + (f" {self.fence.refusal}" if self.fence.refused else "")
        if isinstance(error, DeliveryError):
            return type(error)(text, wait_seconds=error.wait_seconds)
        return SetupError(text) if isinstance(error, Conflict) else DeliveryError(text)

    def _target(self, about: dict[str, Any]) -> Target:
        output, named = self.output, self._named()
        uri = named.uri if named else output.address or ""
        filled = {key: self._fill(value, uri) for key, value in output.model_dump(include=_TAKE_SECRETS).items()}
        if not named:
            uri = PLACEHOLDER.sub(lambda found: quote(self._secret(found[1], found.string), safe=""), uri)
        filled["secret"] = filled["secret"] or (named and named.secret) or default_signing_secret(named or self.spider)
        name = self.spider.name if self.spider else "webcrawl"
        folder = Path(self.spider.file).parent if self.spider and self.is_local else settings.HOME
        target = Target(
            output.model_copy(update=filled), uri, place_of(output, name), self.fence, name, folder=folder, **about
        )
        pairs = (pair.partition("=") for pair in target.parts.query.split("&"))
        self.hidden |= {uri, target.login[1], filled["secret"], *(unquote(v) for k, _, v in pairs if names_a_secret(k))}
        return target

    def _named(self) -> Named | None:
        output = self.output
        if output.address or output.type == "file":
            return None
        name = output.destination or output.type
        if (named := find_destination(name)) is None:
            if output.type not in KEYS and not output.destination:
                return None
            variable = PREFIX + name.upper().replace("-", "_")
            raise SetupError(
                f"There is no destination named {name!r}. Add one under Admin, Destinations, set {variable}, "
                "or give the output a `uri`."
            )
        if not named.uri:
            raise SetupError(f"The destination {name} was encrypted with another key. Enter its address again.")
        if named.type != output.type and not named.variable:
            raise SetupError(f"The destination {name} is of the type {named.type}, not {output.type}.")
        try:
            check_uri(output.type, named.uri)
        except ValueError as error:
            raise SetupError(f"The destination {name} cannot be used. {error}") from None
        return named

    def _fill(self, value: Any, uri: str) -> Any:
        if isinstance(value, dict):
            return {name: self._fill(inner, uri) for name, inner in value.items()}
        return PLACEHOLDER.sub(lambda found: self._secret(found[1], uri), value) if isinstance(value, str) else value

    def _secret(self, name: str, uri: str) -> str:
        if not (stored := Secret.objects.filter(name=name).first()):
            raise SetupError(f"There is no secret {name!r}. An admin adds one under Admin, Secrets.")
        try:
            secret = BoundSecret(name, decrypt(stored.encrypted), tuple(stored.hosts))
        except ConfigError as error:
            raise SetupError(str(error)) from None
        self.hidden.add(secret.value)
        # One that was pasted beside no address is for whichever destination an admin has chosen.
        if not (self.output.address or secret.hosts) and self.spider and self.spider.secrets.filter(name=name).exists():
            return secret.value
        scheme = "http" if uri.lower().startswith("http:") else "https"
        for host in hosts_in(uri) or ["an output without an address"]:
            if host not in secret.hosts and not secret.may_go_to(f"{scheme}://{host}/"):
                raise SetupError(f"The secret {name} may not be sent to {host}. An admin can add that host to it.")
        return secret.value


def try_output(output: Output, spider: Spider | None) -> tuple[bool, str]:
    """Whether it works, and what to say."""
    if output.type == "file":
        return True, "A file needs no connection. After each run, it can be downloaded from the log."
    try:
        with Link(output, spider).sender() as sender:
            sender.check()
    except DeliveryError as error:
        return False, str(error)
    return True, "The test message was accepted." if output.type == "webhook" else "The connection works."


def try_destination(named: Named) -> tuple[bool, str]:
    return try_output(Output.model_construct(type=named.type, destination=named.name), None)
