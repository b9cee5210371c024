"""The periodic duties. Whatever may be slow has a thread: each channel, and the reading of changes."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from webcrawl.db.background import start_sole_thread
from webcrawl.db.polling import polled
from webcrawl_alerts.health import channel_troubles
from webcrawl_alerts.incidents import follow_troubles, open_troubles
from webcrawl_alerts.models import Channel, Incident, Message, Mute
from webcrawl_alerts.sending import send_waiting
from webcrawl_alerts.watching import read_changes, unread
from webcrawl_monitoring.troubles.current import current_troubles
from webcrawl_monitoring.troubles.machines import missing_scheduler

GIVE_UP_AFTER = timedelta(days=3)
KEEP = timedelta(days=90)
MAX_INCIDENTS = 20_000
_PRUNED_AT_ONCE = 500


def watch_troubles() -> None:
    follow_troubles([*current_troubles(), *channel_troubles()])


class SchedulerWatch:
    """A worker node's own. It tells of the one trouble that no scheduler can, and leaves the recovery to that."""

    SECONDS = 30

    def __init__(self) -> None:
        self.was_missed = False

    def look(self) -> None:
        """Once is not enough: after a power cut, a worker may be back before the scheduler is."""
        troubles = list(missing_scheduler())
        if troubles and self.was_missed:
            open_troubles(troubles)
            _start_sending()
        self.was_missed = bool(troubles)


def start_alert_work() -> None:
    if _any_unread():
        start_sole_thread("the reading of changes", read_changes)
    _start_sending()


@polled
def _any_unread() -> QuerySet[Any]:
    return unread()[:1]


@polled
def _due_channels() -> QuerySet[Channel, int]:
    waiting = Message.objects.filter(channel=OuterRef("pk"), state=Message.State.WAITING)
    return Channel.objects.filter(Exists(waiting), due_at__lte=Now()).values_list("pk", flat=True)


def _start_sending() -> None:
    for pk in _due_channels():
        start_sole_thread(f"the message to channel {pk}", partial(send_waiting, pk))


def prune_alerts() -> None:
    waiting = Message.objects.filter(channel__in=Channel.objects.all(), state=Message.State.WAITING)
    waiting.filter(created_at__lt=Now() - GIVE_UP_AFTER).update(state=Message.State.FAILED)
    Mute.objects.filter(until__lt=Now()).delete()
    closed = Incident.objects.filter(closed_at__isnull=False).order_by("-closed_at").values_list("pk", flat=True)
    old = closed.filter(closed_at__lt=Now() - KEEP)[:_PRUNED_AT_ONCE]
    Incident.objects.filter(pk__in=[*old, *closed[MAX_INCIDENTS : MAX_INCIDENTS + _PRUNED_AT_ONCE]]).delete()
