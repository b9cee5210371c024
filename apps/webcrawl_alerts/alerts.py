"""Checks and saves users' own alerts."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from django.db import transaction

from webcrawl.errors import Conflict
from webcrawl.rules.conditions import Condition
from webcrawl.rules.errors import SettingError, excerpt, suggest_name
from webcrawl.rules.values import as_text, clean_text
from webcrawl.web.query import BadInput, choice
from webcrawl_accounts.models import User
from webcrawl_alerts.matching import LIMITS, MOVES, TESTS, UNITS, WHEN, number_in
from webcrawl_alerts.models import SEVERITIES, Alert, Bookmark, Channel
from webcrawl_alerts.sampling import Sample

MAX_PER_SPIDER = 50
MAX_TEXT = 200
MAX_AMOUNT = 1e15
TEXTS = ("when", "field", "unit", "only_field", "only_test", "only_value", "condition", "severity")
_CHOICES = {"when": WHEN, "unit": UNITS, "only_test": TESTS, "severity": SEVERITIES}


def edited(old: Alert, given: Mapping[str, Any]) -> Alert:
    """Not saved. What is left out keeps its value."""
    alert = copy(old)
    for name in TEXTS:
        text = clean_text(given.get(name, getattr(old, name))).strip()
        if name in _CHOICES:
            text = choice({name: text}, name, _CHOICES[name]) or getattr(old, name)
        elif len(text) > MAX_TEXT and name != "condition":
            raise BadInput(name, f"{name} can have up to {MAX_TEXT} characters.")
        setattr(alert, name, text)
    if not alert.when:
        raise BadInput("when", f"Say when to alert: {', '.join(WHEN)}.")
    alert.field = "" if alert.when in ("added", "removed") else alert.field
    alert.amount = _amount(alert, given.get("amount", old.amount)) if alert.when in (*MOVES, *LIMITS) else None
    alert.enabled = given.get("enabled", old.enabled)
    if "channel" in given:
        alert.channel = _channel(clean_text(given["channel"]))
    if alert.enabled:
        _check_fields(alert, Sample(alert.spider))
    return alert


@transaction.atomic
def save_alert(old: Alert, given: Mapping[str, Any], user: User) -> Alert:
    """A new or resumed alert tells of the runs that are accepted from now on. `key` mends a spider that has none."""
    alert = edited(old, given)
    if not old.pk and old.spider.alerts.count() >= MAX_PER_SPIDER:
        raise Conflict(f"A spider can have {MAX_PER_SPIDER} alerts. Delete one first.")
    if given.get("key") and (sample := Sample(alert.spider)).needs_key:
        sample.set_key(given["key"], user)
    alert.problem = ""
    alert.save()
    if not (old.pk and old.enabled):
        alert.bookmarks.all().delete()
        datasets = alert.spider.datasets.filter(generation__gt=Bookmark.FIRST).values_list("pk", "generation")
        Bookmark.objects.bulk_create(Bookmark(alert=alert, dataset_id=pk, generation=at) for pk, at in datasets)
    return alert


def _amount(alert: Alert, given: Any) -> float | None:
    if not as_text(given).strip():
        if alert.when in LIMITS:
            raise BadInput("amount", "Enter the limit, such as 20.")
        return None
    if (number := number_in(given)) is None or abs(number) > MAX_AMOUNT:
        raise BadInput("amount", f"{excerpt(as_text(given))} is not a number that can be used. Enter one such as 10.")
    if alert.when in MOVES and "%" in as_text(given):
        alert.unit = "percent"
    return float(abs(number) if alert.when in MOVES else number)


def _channel(name: str) -> Channel | None:
    if name and not (channel := Channel.objects.filter(name=name).first()):
        raise BadInput("channel", f"There is no channel {excerpt(name)}. An admin adds one under Admin.")
    return channel if name else None


def _check_fields(alert: Alert, sample: Sample) -> None:
    for box in ("field", "only_field"):
        if (name := getattr(alert, box)) and sample.fields and name not in sample.fields:
            raise BadInput(box, f"There is no field {excerpt(name)}. {suggest_name(name, sample.fields)}")
    if alert.when in (*MOVES, *LIMITS):
        if not alert.field:
            raise BadInput("field", "Choose the field that holds the number.")
        if not sample.has_numbers(alert.field):
            raise BadInput("field", f"{alert.field} holds no numbers. Choose another field, or alert on any change.")
    if alert.only_field and alert.only_test in ("less", "more") and number_in(alert.only_value) is None:
        raise BadInput("only_value", f"Enter the number that {alert.only_field} is compared with.")
    if alert.only_field and alert.only_test in ("contains", "lacks") and not alert.only_value:
        raise BadInput("only_value", f"Enter the text to look for in {alert.only_field}.")
    try:
        if alert.condition:
            Condition(alert.condition, sample.fields or None)
    except SettingError as error:
        raise BadInput("condition", str(error)) from error
