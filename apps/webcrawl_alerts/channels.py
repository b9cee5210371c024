"""Saves channels, and shows them without their credentials."""

from collections.abc import Mapping
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Count, QuerySet
from django.db.models.functions import Now

from webcrawl.config import ConfigError
from webcrawl.db.encryption import decrypt, encrypt
from webcrawl.errors import Conflict
from webcrawl.rules.errors import excerpt, suggest_name
from webcrawl.rules.values import as_text, clean_text, dump_json, load_json
from webcrawl.web.query import BadInput, choice
from webcrawl_accounts.secrets import MASK
from webcrawl_alerts.letters import one_line
from webcrawl_alerts.models import SEVERITIES, Channel, Message
from webcrawl_alerts.transports import TRANSPORTS
from webcrawl_alerts.transports.base import Box, Settings

MAX_CHANNELS = 50
"""Each may have a thread of the scheduler."""
MAX_NAME = 64
MAX_SETTING = 2000


def all_channels() -> QuerySet[Channel]:
    return Channel.objects.order_by("pk")


def waiting_by_channel() -> dict[int, int]:
    waiting = Message.objects.filter(channel__in=Channel.objects.all(), state=Message.State.WAITING)
    return dict(waiting.values_list("channel").annotate(Count("pk")))


def settings_of(channel: Channel) -> Settings:
    """Empty for a new channel, and for one that was encrypted with another key."""
    try:
        return dict(load_json(decrypt(channel.encrypted_settings)))
    except ConfigError:
        return {}


def masked_settings(channel: Channel) -> Settings:
    secrets = {box.name for box in TRANSPORTS[channel.type].boxes if box.is_secret}
    return {name: MASK if value and name in secrets else value for name, value in settings_of(channel).items()}


def place_of(channel: Channel) -> str:
    return TRANSPORTS[channel.type].place(settings) if (settings := settings_of(channel)) else ""


def save_channel(channel: Channel, given: Mapping[str, Any], origin: str) -> Channel:
    """What is left out or masked keeps its value. Messages that wait are tried at once."""
    kind = choice(given, "type", TRANSPORTS) or channel.type
    if not kind:
        raise BadInput("type", f"A channel needs a type: {', '.join(TRANSPORTS)}.")
    if channel.pk and kind != channel.type:
        raise BadInput("type", "A channel's type cannot change. Add another channel.")
    if not channel.pk and Channel.objects.count() >= MAX_CHANNELS:
        raise Conflict(f"There can be {MAX_CHANNELS} channels. Delete one first.")
    name = one_line(clean_text(given.get("name", "")), MAX_NAME) or channel.name or TRANSPORTS[kind].title
    settings = _merged(kind, old := settings_of(channel), given.get("settings", {}))
    changes: dict[str, Any] = {
        "name": name,
        "type": kind,
        "least_severity": choice(given, "least_severity", SEVERITIES) or channel.least_severity,
        "encrypted_settings": encrypt(dump_json(settings)),
        "origin": origin,
    }
    if settings != old:
        changes |= {"failures": 0, "is_dead": False, "error": ""}
    try:
        with transaction.atomic():
            saved, _ = Channel.objects.update_or_create(pk=channel.pk, defaults=changes)
            Channel.objects.filter(pk=saved.pk, holder="").update(due_at=Now())
    except IntegrityError:
        raise Conflict(f"A channel named {name!r} already exists. Choose another name.") from None
    return saved


def _merged(kind: str, old: Settings, given: Mapping[str, Any]) -> Settings:
    transport = TRANSPORTS[kind]
    names = [box.name for box in transport.boxes]
    if unknown := [name for name in given if name not in names]:
        raise BadInput("settings", f"Unknown setting {excerpt(unknown[0])}. {suggest_name(unknown[0], names)}")
    settings = transport.checked({box.name: _value(box, given.get(box.name), old) for box in transport.boxes})
    if old.get("password") and given.get("password") in (None, MASK) and settings["host"] != old["host"]:
        raise BadInput("password", "Enter the password again: the stored one is not sent to another server.")
    return settings


def _value(box: Box, given: Any, old: Settings) -> str:
    text = clean_text(", ".join(map(as_text, given)) if isinstance(given, list) else as_text(given)).strip()
    if given is None or (box.is_secret and text == MASK):
        text = old.get(box.name, "")
    if box.is_secret and MASK in text:
        raise BadInput(box.name, f"{box.label}: replace all of the asterisks, or none of them.")
    if box.is_required and not text:
        raise BadInput(box.name, f"Fill in “{box.label}”.")
    if len(text) > MAX_SETTING:
        raise BadInput(box.name, f"{box.label} can have up to {MAX_SETTING:,} characters.")
    return choice({box.name: text}, box.name, box.choices) or next(iter(box.choices)) if box.choices else text
