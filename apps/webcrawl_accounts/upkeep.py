"""Drops what has run out."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from webcrawl_accounts import throttle
from webcrawl_accounts.models import Attempt, Event, Link, Token

KEEP_EVENTS = timedelta(days=365)
MAX_EVENTS = 300_000
KEEP_EXPIRED = timedelta(days=30)
BATCH = 20_000


def prune_accounts() -> None:
    now = timezone.now()
    Attempt.objects.filter(at__lt=now - throttle.WINDOW).delete()
    Session.objects.filter(expire_date__lt=now).delete()
    Link.objects.filter(expires_at__lt=now - KEEP_EXPIRED).delete()
    Token.objects.filter(expires_at__lt=now - KEEP_EXPIRED).delete()
    if (first := Event.objects.order_by("pk").first()) and (last := Event.objects.order_by("pk").last()):
        oldest = Event.objects.filter(pk__lt=first.pk + BATCH)
        oldest.filter(at__lt=now - KEEP_EVENTS).delete()
        oldest.filter(pk__lte=last.pk - MAX_EVENTS).delete()
