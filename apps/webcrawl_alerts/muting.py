"""What is muted is still recorded. If it is still open when the mute ends, it is told then."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from webcrawl.web.query import BadInput
from webcrawl_alerts.models import Incident, Mute
from webcrawl_deliveries.leases import after
from webcrawl_monitoring.troubles.base import Kind
from webcrawl_spiders.models import Spider

MAX_SECONDS = 366 * 86400
_ABOUT = {
    Kind.RUN_HELD: "A run is held",
    Kind.RUN_FAILED: "A run has failed",
    Kind.RUN_STOPPED: "A run has stopped by itself",
    Kind.LOW_SUCCESS: "Too many requests fail",
    Kind.BACKLOG: "A backlog does not shrink",
    Kind.STALE_DATA: "Data is not fresh",
    Kind.DELIVERY_STUCK: "A delivery is stuck",
    Kind.FEW_PROXIES: "Few proxies are alive",
    Kind.WORKER_LOST: "A worker is lost",
    Kind.LOW_DISK: "The disk is nearly full",
    Kind.CHANNEL_DEAD: "A channel cannot deliver",
}
BUILT_IN = {kind.value: _ABOUT[kind] for kind in Kind}


def active_mutes() -> QuerySet[Mute]:
    lasting = Mute.objects.filter(Q(until=None) | Q(until__gt=Now()), incident__closed_at=None)
    return lasting.select_related("spider", "incident").order_by("pk")


class Silence:
    """The mutes as they are now."""

    def __init__(self) -> None:
        self.scopes = set(active_mutes().values_list("incident", "spider", "kind"))

    def covers(self, one: Incident) -> bool:
        scopes = [(None, None, ""), (one.pk, None, ""), (None, one.spider_id, ""), (None, None, one.kind)]
        return not self.scopes.isdisjoint(scopes)


@transaction.atomic
def mute(
    *, incident: Incident | None = None, spider: Spider | None = None, kind: str = "", seconds: float | None = None
) -> Mute:
    """Replaces an earlier mute of the same. Without `seconds` it lasts until it is undone."""
    if sum(map(bool, (incident, spider, kind))) > 1:
        raise BadInput(None, "Name one of incident, spider and kind, or none to mute everything.")
    if incident and incident.closed_at:
        raise BadInput("incident", "This incident is over, so there is nothing to mute.")
    if seconds is not None and not 0 < seconds <= MAX_SECONDS:
        raise BadInput("seconds", "A mute lasts up to a year. Leave out the time for one that lasts until undone.")
    Mute.objects.filter(incident=incident, spider=spider, kind=kind).delete()
    made = Mute.objects.create(incident=incident, spider=spider, kind=kind, until=after(seconds) if seconds else None)
    made.refresh_from_db()
    return made


def kinds_turned_off() -> set[str]:
    return set(active_mutes().exclude(kind="").values_list("kind", flat=True))


@transaction.atomic
def turn_kinds(wanted: dict[str, bool]) -> None:
    """A kind that is off is one that is muted until further notice."""
    Mute.objects.filter(kind__in=wanted).delete()
    Mute.objects.bulk_create(Mute(kind=kind) for kind, is_on in wanted.items() if not is_on)
