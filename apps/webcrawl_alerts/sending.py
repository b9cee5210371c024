"""Empties a channel's outbox into one letter. The channel is leased first, so two schedulers send it once."""

import random
import uuid
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now

from webcrawl.rules.values import digest
from webcrawl.web.display import duration
from webcrawl_alerts.connecting import LIMIT_SECONDS, transmit
from webcrawl_alerts.letters import Letter, Notice
from webcrawl_alerts.models import SEVERITIES, Channel, Incident, Message
from webcrawl_alerts.transports.base import ContentRefused
from webcrawl_deliveries.leases import after
from webcrawl_deliveries.senders.base import DeliveryError, SetupError
from webcrawl_deliveries.sending import wait_seconds

LEASE_SECONDS = LIMIT_SECONDS + 15
MAX_NOTICES = 500
FAILURES_UNTIL_DEAD = 3
GAP_SECONDS = 4
"""Between letters. The robots take 20 a minute."""
STORM_LETTERS, STORM, STORM_GAP_SECONDS = 6, timedelta(minutes=5), 60
"""After so many letters in such a time, the gap is longer, and more is merged."""
_WELL = {"failures": 0, "is_dead": False, "error": ""}
State = Message.State


def send_waiting(channel_id: int) -> None:
    holder = uuid.uuid4().hex
    if not Channel.objects.filter(pk=channel_id, due_at__lte=Now()).update(holder=holder, due_at=after(LEASE_SECONDS)):
        return
    ours = Channel.objects.filter(pk=channel_id, holder=holder)
    waiting = Message.objects.filter(channel=channel_id, state=State.WAITING)
    messages = list(waiting.select_related("incident__spider").order_by("pk")[:MAX_NOTICES])
    if not (messages and (channel := ours.first())):
        ours.update(holder="", due_at=Now())
        return
    error = transmit(channel, _letter(channel, messages))
    tried = waiting.filter(pk__in=[one.pk for one in messages])
    with transaction.atomic():
        if not error:
            tried.update(state=State.SENT, sent_at=Now(), error="")
            ours.update(**_WELL, holder="", sent_at=Now(), due_at=after(_gap_seconds(channel)))
        elif isinstance(error, ContentRefused):
            tried.update(state=State.FAILED, error=str(error))
            ours.update(is_dead=True, error=str(error), holder="", due_at=after(GAP_SECONDS))
        else:
            tried.update(error=str(error))
            ours.update(**_after_failure(channel, error), holder="")


def send_test(channel: Channel) -> tuple[bool, str]:
    """Whether it works, and what to say. The channel's health follows."""
    text = f"This is a test of the channel {channel.name}. Alerts will arrive like this."
    notice = Notice("test", "info", "webcrawl can reach you", text, "See the alerts", _url(channel, "/alerts/"))
    same = Channel.objects.filter(pk=channel.pk, encrypted_settings=channel.encrypted_settings)
    if error := transmit(channel, Letter(uuid.uuid4().hex, [notice])):
        same.update(is_dead=True, error=str(error))
        return False, str(error)
    same.update(**_WELL, sent_at=Now())
    same.filter(holder="").update(due_at=Now())
    return True, "The test message was sent."


def _after_failure(channel: Channel, error: DeliveryError) -> dict[str, object]:
    failures = channel.failures + 1
    is_lasting = isinstance(error, SetupError) or failures >= FAILURES_UNTIL_DEAD or error.wait_seconds > 60
    wait = max(GAP_SECONDS, wait_seconds(failures, error.wait_seconds, random.random()))
    return {"failures": failures, "is_dead": is_lasting or F("is_dead"), "error": str(error), "due_at": after(wait)}


def _gap_seconds(channel: Channel) -> int:
    recent = channel.messages.filter(state=State.SENT, sent_at__gt=Now() - STORM)
    return STORM_GAP_SECONDS if recent.values("sent_at").distinct().count() >= STORM_LETTERS else GAP_SECONDS


def _letter(channel: Channel, messages: list[Message]) -> Letter:
    name = digest([(one.pk, one.created_at.isoformat()) for one in messages]).hex()
    ordered = sorted(messages, key=lambda one: (one.is_recovery, -SEVERITIES.index(one.incident.severity)))
    return Letter(name, [_notice(channel, one) for one in ordered], _url(channel, "/alerts/"))


def _notice(channel: Channel, message: Message) -> Notice:
    one = message.incident
    event, text, remedy = "changes" if one.kind == Incident.CHANGES else "opened", one.text, one.remedy
    if message.is_recovery and one.closed_at:
        lasted = duration((one.closed_at - one.opened_at).total_seconds())
        event, text, remedy = "recovered", f"This is over, after {lasted}.", "See it"
    spider = one.spider.name if one.spider else None
    return Notice(event, one.severity, one.title, text, remedy, _url(channel, one.path), one.kind, spider, one.pk)


def _url(channel: Channel, path: str) -> str:
    return (settings.PUBLIC_URL or channel.origin).rstrip("/") + path
