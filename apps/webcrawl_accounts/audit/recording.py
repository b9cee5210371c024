"""Writes the audit log. `access` calls `begin` and `finish` for every request that may change something."""

import getpass
import logging
import re
from typing import Any
from urllib.parse import unquote

from django.contrib import messages
from django.db import OperationalError
from django.http import HttpRequest, HttpResponseBase

from webcrawl.rules.values import clean_text
from webcrawl_accounts.audit import wording
from webcrawl_accounts.models import Event, User
from webcrawl_accounts.paths import spider_at

logger = logging.getLogger(__name__)
_EVENT = "webcrawl.event"


def address_of(request: HttpRequest) -> str:
    """The web server has already put in what a trusted proxy said."""
    return str(request.META.get("REMOTE_ADDR", ""))


def begin(request: HttpRequest, user: User, *, is_refused: bool) -> None:
    """Before the work, so that a caller who hangs up, or a process that is killed, leaves an entry too."""
    path, form = request.path_info, {} if request.path_info.startswith("/api/") else request.POST
    if _EVENT in request.META or wording.is_trial(path, form):
        return
    kind, action = wording.describe(request.method or "", path, form)
    event = Event(user=user.username, kind=kind, action=action, address=address_of(request))
    event.via = f"token {user.token.name}" if user.token else "browser"
    event.spider = spider[1] if (spider := spider_at(path)) else ""
    event.outcome = Event.Outcome.REFUSED if is_refused else Event.Outcome.STARTED
    request.META[_EVENT] = event
    _save(event)


def reword(request: HttpRequest, action: str) -> None:
    """For a view that can say more than its path does."""
    request.META[_EVENT].action = action


def finish(request: HttpRequest, response: HttpResponseBase) -> None:
    event = request.META.get(_EVENT)
    if not event or event.outcome != Event.Outcome.STARTED:
        return
    # A page may answer with a redirect, and leave its error for the next one.
    queued = getattr(messages.get_messages(request), "_queued_messages", [])
    has_failed = response.status_code >= 400 or any(message.level == messages.ERROR for message in queued)
    event.outcome = Event.Outcome.FAILED if has_failed else Event.Outcome.DONE
    if response.has_header("Idempotent-Replayed"):
        event.action += " (a repeated call, which did nothing)"
    elif not has_failed:
        _name_what_was_made(event, request, response)
    _save(event)


def _name_what_was_made(event: Event, request: HttpRequest, response: HttpResponseBase) -> None:
    made: Any = getattr(response, "data", None)
    if not isinstance(made, dict):
        target = unquote(response.get("Location", ""))
        typed = request.POST if event.via == "browser" else {}
        made = {"name": typed.get("name"), "host": typed.get("host"), "spider": (spider_at(target) or (0, ""))[1]}
        made["id"] = (found := re.match(rf"/{event.kind}/(\d+)/", target)) and found[1]
    if event.kind == "spiders":
        made = made | {"name": made.get("spider") or made.get("name")}
    event.spider = event.spider or made.get("name" if event.kind == "spiders" else "spider") or ""
    name = made.get("name") or made.get("host") or made.get("id")
    if re.fullmatch(r"Add an? [a-z ]+", event.action) and name:
        event.action += f": {name}"
    elif event.action.startswith("Run the spider") and made.get("id"):
        event.action += f": run {made['id']}"


def record_sign_in(request: HttpRequest, name: str, action: str, *, has_failed: bool = False) -> None:
    outcome = Event.Outcome.FAILED if has_failed else Event.Outcome.DONE
    _save(Event(user=name, via="browser", address=address_of(request), kind="sign-ins", action=action, outcome=outcome))


def record_command(kind: str, action: str, *, spider: str = "") -> None:
    try:
        via = f"command, as {getpass.getuser()}"
    except (KeyError, OSError):  # A container's user may have no name.
        via = "command"
    _save(Event(via=via, kind=kind, action=action, spider=spider, outcome=Event.Outcome.DONE))


def _save(event: Event) -> None:
    for name, most in (("action", 400), ("spider", 255), ("via", 120), ("address", 64)):
        setattr(event, name, clean_text(str(getattr(event, name)))[:most])
    try:
        event.save()
    except OperationalError as error:  # On a full disk, deleting things must still work.
        logger.warning("Not in the audit log (%s): %s: %s, %s", error, event.user, event.action, event.outcome)
