from datetime import date, datetime
from typing import Literal, cast

from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_id, call
from webcrawl.web.shapes import Answer, Listing, Query
from webcrawl_accounts.audit.reading import events_for
from webcrawl_accounts.models import Event

Ending = Literal["done", "failed", "refused", "started"]


class AuditEntry(Answer):
    id: int
    at: datetime
    user: str | None
    """Null for a command, and for a sign-in that matched no user."""
    via: str
    """The browser, a token by its name, or a command."""
    address: str | None
    kind: str
    action: str
    spider: str | None
    outcome: Ending
    """`started` means that no answer has been sent."""


class AuditFilters(Query, total=False):
    user: str
    spider: str
    kind: str
    """Such as `spiders`, `runs`, `users` or `sign-ins`."""
    outcome: Ending
    q: str
    """A part of the action's text."""
    since: date
    until: date
    """In UTC. The day itself counts."""


def _shown(event: Event) -> AuditEntry:
    return {
        "id": event.pk,
        "at": event.at,
        "user": event.user or None,
        "via": event.via,
        "address": event.address or None,
        "kind": event.kind,
        "action": event.action,
        "spider": event.spider or None,
        "outcome": cast(Ending, event.outcome),
    }


class AuditLog(APIView):
    @call("listAuditEntries")
    def get(self, request: Request, query: AuditFilters) -> Listing[AuditEntry]:
        """List who changed or ran what, newest first."""
        return by_id(request, events_for(query), _shown, newest_first=True)
