"""Limits guesses at passwords. The counts are rows, so they hold across processes and restarts."""

from datetime import timedelta
from ipaddress import ip_address, ip_network
from math import ceil

from django.db.models import Q
from django.utils import timezone

from webcrawl.rules.phrases import plural
from webcrawl.web.rates import TooOften
from webcrawl_accounts.models import Attempt
from webcrawl_accounts.services import digest_of

WINDOW = timedelta(minutes=15)
PER_NAME_AND_SOURCE = 5
PER_SOURCE = 30
PER_NAME = 50


class TooManyAttempts(TooOften):
    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"There were too many wrong passwords. Try again in {plural(ceil(seconds / 60), 'minute')}, "
            "or ask an admin for a password link.",
            ceil(seconds),
        )


def begin(name: str, address: str, *, device: str = "") -> Attempt:
    """Counted before the password is checked, so that guesses which arrive together cannot all get in.

    A device on which the user has signed in has its own count. So nobody else can lock the user out of it.
    """
    attempt = Attempt(name=digest_of(name), source=f"device {device}" if device else _network(address))
    limits = [(Q(name=attempt.name, source=attempt.source), PER_NAME_AND_SOURCE)]
    if not device:
        limits += [(Q(source=attempt.source), PER_SOURCE), (Q(name=attempt.name), PER_NAME)]
    if not (seconds := _seconds_to_wait(limits, attempt)):  # A flood that is refused here writes nothing.
        attempt.save()
        if not (seconds := _seconds_to_wait(limits, attempt)):
            return attempt
        attempt.delete()
    raise TooManyAttempts(seconds)


def succeed(attempt: Attempt) -> None:
    Attempt.objects.filter(name=attempt.name, source=attempt.source).delete()


def forgive(name: str) -> None:
    Attempt.objects.filter(name=digest_of(name)).delete()


def _seconds_to_wait(limits: list[tuple[Q, int]], own: Attempt) -> float:
    since = timezone.now() - WINDOW
    others = Attempt.objects.filter(at__gt=since).exclude(pk=own.pk or 0).order_by("-at").values_list("at", flat=True)
    last_counted = (at for which, most in limits for at in others.filter(which)[most - 1 : most])
    return (max(last_counted, default=since) - since).total_seconds()


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return "unknown"
    if parsed.version == 4:
        return str(parsed)
    return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
