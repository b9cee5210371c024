"""Turns what is wrong now into incidents, and those into messages.

Each step works from the tables alone and a unique index stops its repeat, so it may be killed or run twice at once.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from webcrawl.rules.values import clean_text
from webcrawl_alerts.models import Channel, Incident, Message
from webcrawl_alerts.muting import Silence
from webcrawl_monitoring.troubles.base import Kind, Trouble
from webcrawl_spiders.models import Spider

SETTLE = timedelta(seconds=5)
"""A trouble must stay away so long: another scheduler may have looked a moment earlier, and still see it."""
SETTLE_SLOWLY = timedelta(minutes=2)
_WAVERING = (Kind.LOW_SUCCESS, Kind.BACKLOG, Kind.FEW_PROXIES, Kind.LOW_DISK)
"""Measures that may hover about their limit."""
_BAD_RUN = (Kind.RUN_HELD, Kind.RUN_FAILED)
_WORDS = ("severity", "title", "text", "remedy", "path")
_MAX_REWORDED = 50
"""In one pass. A text that tells an age changes all the time."""


def open_incidents() -> QuerySet[Incident]:
    return Incident.objects.filter(closed_at=None)


def follow_troubles(troubles: Iterable[Trouble]) -> None:
    found = {(one.kind, one.subject): one for one in map(_incident, troubles)}
    known = {(one.kind, one.subject): one for one in open_incidents()}
    if not (found or known):
        return
    _open([one for key, one in found.items() if key not in known])
    _refresh([(known[key], one) for key, one in found.items() if key in known])
    # A held run that is followed by a failed one has not recovered.
    lasting = {*found, *((kind, subject) for was, subject in found if was in _BAD_RUN for kind in _BAD_RUN)}
    if gone := [one.pk for key, one in known.items() if key not in lasting]:
        _close(open_incidents().filter(pk__in=gone))
    _tell()


def open_troubles(troubles: Iterable[Trouble]) -> None:
    """For a caller that sees only some of what is wrong, and so must close nothing."""
    known = set(open_incidents().values_list("kind", "subject"))
    _open([one for one in map(_incident, troubles) if (one.kind, one.subject) not in known])
    _tell()


def _incident(trouble: Trouble) -> Incident:
    words = {name: clean_text(str(getattr(trouble, name))) for name in ("kind", "subject", *_WORDS)}
    return Incident(**words, spider_id=trouble.spider_id)


def _open(new: list[Incident]) -> None:
    if new:
        spiders = {None, *Spider.objects.filter(pk__in={one.spider_id for one in new}).values_list("pk", flat=True)}
        Incident.objects.bulk_create([one for one in new if one.spider_id in spiders], ignore_conflicts=True)


def _refresh(pairs: list[tuple[Incident, Incident]]) -> None:
    if back := [old.pk for old, _ in pairs if old.missed_at]:
        Incident.objects.filter(pk__in=back).update(missed_at=None)
    unlike = [(old, new) for old, new in pairs if any(getattr(old, name) != getattr(new, name) for name in _WORDS)]
    unlike.sort(key=lambda pair: (pair[0].severity, pair[0].path) == (pair[1].severity, pair[1].path))
    if unlike:
        with transaction.atomic():
            for old, new in sorted(unlike[:_MAX_REWORDED], key=lambda pair: pair[0].pk):
                open_incidents().filter(pk=old.pk).update(**{name: getattr(new, name) for name in _WORDS})


@transaction.atomic
def _close(gone: QuerySet[Incident]) -> None:
    """Recovery is told to those who heard of the trouble."""
    gone.filter(missed_at=None).update(missed_at=Now())
    settled = Q(missed_at__lte=Now() - SETTLE_SLOWLY) | (Q(missed_at__lte=Now() - SETTLE) & ~Q(kind__in=_WAVERING))
    if not (over := list(gone.filter(settled).select_for_update().order_by("pk"))):
        return
    silence = Silence()
    Incident.objects.filter(pk__in=[one.pk for one in over]).update(closed_at=Now())
    told = Message.objects.filter(incident__in=[one for one in over if not silence.covers(one)])
    heard = told.exclude(state=Message.State.FAILED).values_list("incident", "channel")
    recoveries = [Message(incident_id=one, channel_id=channel, is_recovery=True) for one, channel in heard]
    Message.objects.bulk_create(recoveries, ignore_conflicts=True)


def _tell() -> None:
    """Also those that a channel has missed: it is new, a mute has ended, or the trouble has grown worse."""
    if channels := list(Channel.objects.all()):
        told = set(Message.objects.filter(incident__in=open_incidents()).values_list("incident", "channel"))
        present = open_incidents().filter(missed_at=None).only("kind", "subject", "severity", "spider").order_by("pk")
        enqueue([(one, to) for one in present for to in channels if (one.pk, to.pk) not in told and _suits(one, to)])


def _suits(incident: Incident, channel: Channel) -> bool:
    is_about_itself = incident.kind == Kind.CHANNEL_DEAD and incident.subject == str(channel.pk)
    return channel.takes(incident.severity) and not is_about_itself


def enqueue(pairs: Sequence[tuple[Incident, Channel]]) -> None:
    if pairs:
        silence = Silence()
        messages = [Message(incident=one, channel=channel) for one, channel in pairs if not silence.covers(one)]
        Message.objects.bulk_create(messages, ignore_conflicts=True)
