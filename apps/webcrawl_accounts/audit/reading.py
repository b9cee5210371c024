from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import QuerySet

from webcrawl.rules.values import clean_text
from webcrawl.web.query import BadInput, choice
from webcrawl_accounts.audit.wording import KINDS
from webcrawl_accounts.models import Event


def events_for(query: Mapping[str, Any]) -> QuerySet[Event]:
    wanted: dict[str, object] = {
        "user": clean_text(query.get("user", "")).strip(),
        "spider": clean_text(query.get("spider", "")).strip(),
        "action__icontains": clean_text(query.get("q", "")).strip()[:400],
        "kind": choice(query, "kind", KINDS),
        "outcome": choice(query, "outcome", Event.Outcome.values),
        "at__gte": _day(query, "since", time.min),
        "at__lte": _day(query, "until", time.max),
    }
    return Event.objects.filter(**{name: value for name, value in wanted.items() if value})


def _day(query: Mapping[str, Any], name: str, clock: time) -> datetime | None:
    try:
        return datetime.combine(date.fromisoformat(text), clock, UTC) if (text := str(query.get(name, ""))) else None
    except ValueError:
        raise BadInput(name, f"{name} must be a day in UTC, like 2027-01-31.") from None
