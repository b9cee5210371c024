"""Any web service that apprise knows. Its plug-in is called in this thread, where the address guard holds."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from urllib.parse import unquote

from webcrawl.web.query import BadInput
from webcrawl_alerts.letters import Letter
from webcrawl_alerts.transports.base import Box, Settings, Transport, without_mentions
from webcrawl_deliveries.senders.base import DeliveryError

MAX_BYTES = 20_000
_HAVE_A_FORM = {"email": "E-mail", "dingtalk": "DingTalk", "wecombot": "WeCom"}
_NOT_FOR_A_SERVER = {"ipp", "cups", "vapid"}
"""They speak HTTP, but to a printer, or with keys from files."""
_NAMES_A_FILE = ("template", "keyfile", "subfile")
_TYPES = {"info": "info", "warning": "warning", "critical": "failure"}
_said: ContextVar[list[str] | None] = ContextVar("said", default=None)


class Other(Transport):
    title = "Another service"
    about = "Telegram, Discord, Teams, ntfy…"
    boxes = (
        Box(
            "url", "Apprise URL", "Apprise's documentation gives each service's form.", "tgram://TOKEN/CHAT", True, True
        ),
    )

    def checked(self, settings: Settings) -> Settings:
        with _listening():
            _service(settings["url"])
        return settings

    def place(self, settings: Settings) -> str:
        return settings["url"].partition("://")[0] + "://"

    def credentials(self, settings: Settings) -> Iterator[str]:
        """Any part of the URL may be one."""
        rest = settings["url"].partition("://")[2]
        yield from (settings["url"], *re.findall(r"^[^/@:]*:([^/@]+)@", rest))
        for part in re.split("[/:@?&=]", rest):
            if len(part) > 5 and not re.fullmatch(r"[\d.]+\.\d+", part):
                yield from (part, unquote(part), part.lower())

    def send(self, settings: Settings, letter: Letter) -> None:
        first = letter.notices[0]
        with _listening() as said:
            service = _service(settings["url"])
            text = without_mentions(letter).text(min(service.body_maxlen, MAX_BYTES))
            kind = "success" if first.event == "recovered" else _TYPES[first.severity]
            if not service.notify(body=text, title="webcrawl", notify_type=kind, body_format="text"):
                raise DeliveryError(" ".join(said) or f"{service.service_name} did not take the message.")


def _service(url: str) -> Any:
    from apprise import Apprise, AppriseAsset
    from apprise.plugins import N_MGR, url_to_dict

    unreadable = BadInput("url", "Apprise cannot read this URL. Compare it with the form in Apprise's documentation.")
    try:
        parsed = url_to_dict(url)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError):
        raise unreadable from None
    if not parsed or "://" not in url:
        raise unreadable
    _check_safety(N_MGR[parsed["schema"]], parsed.get("qsd") or {})
    if (service := Apprise.instantiate(url, asset=AppriseAsset(allow_path=[]))) is None:
        raise unreadable
    return service


def _check_safety(plugin: type, options: dict[str, str]) -> None:
    name = plugin.__module__.split(".")[2]
    if name in _HAVE_A_FORM:
        raise BadInput("url", f"Choose the type {_HAVE_A_FORM[name]} for this service.")
    modules = [vars(sys.modules[one.__module__]) for one in plugin.__mro__ if "Base" not in one.__name__]
    if name in _NOT_FOR_A_SERVER or not any("requests" in module for module in modules):
        raise BadInput("url", "Only web services can be channels, and not this machine's desktop, devices or programs.")
    if any("AppriseAttachment" in module for module in modules):
        for option in filter(options.get, _NAMES_A_FILE):
            raise BadInput("url", f"The option {option} would read a file on the server. Leave it out.")


def _overhear(record: logging.LogRecord) -> bool:
    said, text = _said.get(), record.getMessage()
    if said is not None and (record.levelno >= logging.WARNING or text.startswith(("Socket Ex", "Response Det"))):
        said.append(text)
    return said is None and record.levelno >= logging.WARNING


@contextmanager
def _listening() -> Iterator[list[str]]:
    """Apprise tells causes only to its log, with credentials in them. They go no further than this list."""
    logger = logging.getLogger("apprise")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(_overhear)
    said: list[str] = []
    token = _said.set(said)
    try:
        yield said
    finally:
        _said.reset(token)
