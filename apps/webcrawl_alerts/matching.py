"""Whether a change is one that an alert waits for, and how to say so."""

from dataclasses import dataclass
from decimal import Decimal
from types import SimpleNamespace
from typing import Any, cast

from webcrawl.rules.conditions import Condition
from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import ConversionError, excerpt
from webcrawl.rules.processors.numbers import to_float
from webcrawl.rules.values import as_text
from webcrawl_alerts.letters import one_line
from webcrawl_alerts.models import Alert
from webcrawl_datasets.reading import Change

WHEN = {
    "added": "a record is new",
    "removed": "a record is removed",
    "changed": "a value changes",
    "fell": "a number falls",
    "rose": "a number rises",
    "below": "a number goes below a limit",
    "above": "a number goes above a limit",
}
UNITS = {"percent": "percent", "amount": "in the field's own units"}
TESTS = {
    "contains": "contains", "lacks": "does not contain", "is": "is", "is_not": "is not",
    "less": "is less than", "more": "is more than",
}  # fmt: skip
MOVES, LIMITS = ("fell", "rose"), ("below", "above")
_SHOWN_FIELDS = 3
_VALUE_LENGTH = 80
Record = dict[str, Any]
_NO_PAGE = cast(Document, SimpleNamespace(locale=None))


@dataclass(frozen=True)
class Match:
    name: str
    detail: str


def describe(alert: Alert) -> str:
    amount = f"{alert.amount or 0:,.15g}"
    if alert.when in MOVES:
        by = f" by {amount}{'%' * (alert.unit == 'percent')} or more" if alert.amount else ""
        said = f"{alert.field} {alert.when}{by}"
    elif alert.when in LIMITS:
        said = f"{alert.field} went {alert.when} {amount}"
    else:
        said = {"added": "new record", "removed": "record removed"}.get(
            alert.when
        ) or f"{alert.field or 'record'} changed"
    only = alert.only_field and f"{alert.only_field} {TESTS[alert.only_test]} {alert.only_value or 'empty'}"
    return ", where ".join(filter(None, [said, " and ".join(filter(None, [only, alert.condition]))]))


def number_in(value: Any) -> Decimal | None:
    """Also of a text such as "£51.77". Decimal, so that 1.1 to 0.99 is a fall of 10% and not a hair less."""
    if isinstance(value, str):
        try:
            value = to_float(value[:100], _NO_PAGE)
        except ConversionError:
            return None
    return Decimal(str(value)) if type(value) in (int, float) else None


class Matcher:
    def __init__(self, alert: Alert, key: list[str]) -> None:
        self.alert, self.key = alert, key
        self.kind = alert.when if alert.when in ("added", "removed") else "changed"
        self.condition = Condition(alert.condition, None) if alert.condition else None
        self.problem = ""
        """Why some change could not be judged."""

    def match(self, change: Change) -> Match | None:
        """For a change of `kind`."""
        before, after = change.before or {}, change.after or {}
        record = after or before
        if self.kind == "changed" and not (fields := self._moved(before, after)):
            return None
        if not self._is_wanted(record):
            return None
        name = self._name(record)
        if self.kind == "changed":
            details = [_difference(field, before[field], after[field]) for field in fields]
        else:
            shown = ((field, _shown(value)) for field, value in record.items() if value is not None)
            details = [f"{field}: {text}" for field, text in shown if text != name]
        return Match(name, one_line(", ".join(details[:_SHOWN_FIELDS]), 600))

    def _moved(self, before: Record, after: Record) -> list[str]:
        """A field that was added to the rules, or taken out, has not changed."""
        alert = self.alert
        names = [alert.field] if alert.field else after
        fields = [name for name in names if name in before and name in after and before[name] != after[name]]
        if alert.when == "changed" or not fields:
            return fields
        old, new = number_in(before[alert.field]), number_in(after[alert.field])
        return fields if new is not None and _has_moved(alert, old, new) else []

    def _is_wanted(self, record: Record) -> bool:
        alert = self.alert
        if alert.only_field and not _passes(record.get(alert.only_field), alert.only_test, alert.only_value):
            return False
        try:
            return not self.condition or self.condition.holds(record)
        except ConversionError as error:
            self.problem = f"{error} It failed for {excerpt(self._name(record))}."
            return False

    def _name(self, record: Record) -> str:
        named = (record.get(name) for name in ("title", "name", *self.key, *record))
        return _shown(next((value for value in named if value not in (None, "")), "Record"))


def _has_moved(alert: Alert, old: Decimal | None, new: Decimal) -> bool:
    amount, sign = Decimal(str(alert.amount or 0)), -1 if alert.when in ("fell", "below") else 1
    if alert.when in LIMITS:
        return sign * (new - amount) > 0 and (old is None or sign * (old - amount) <= 0)
    if old is None:
        return False
    step = sign * (new - old)
    return step > 0 and step >= (abs(old) * amount / 100 if alert.unit == "percent" else amount)


def _passes(value: Any, test: str, wanted: str) -> bool:
    if test in ("less", "more"):
        number, limit = number_in(value), number_in(wanted)
        return number is not None and limit is not None and (number < limit if test == "less" else number > limit)
    text, part = as_text(value).casefold(), wanted.casefold()
    if test in ("contains", "lacks"):
        return (part in text) == (test == "contains")
    is_same = text == part or (type(value) in (int, float) and number_in(value) == number_in(wanted))
    return is_same == (test == "is")


def _shown(value: Any) -> str:
    return one_line(as_text(value), _VALUE_LENGTH) or "empty"


def _difference(field: str, before: Any, after: Any) -> str:
    is_short = max(len(as_text(before)), len(as_text(after))) < 20
    old, new = (number_in(before), number_in(after)) if is_short else (None, None)
    share = f" ({new / old - 1:+.1%})" if old and old > 0 and new is not None and new != old else ""
    return f"{field} {_shown(before)} → {_shown(after)}{share}"
