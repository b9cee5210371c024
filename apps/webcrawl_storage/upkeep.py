"""Tidies in the background. Every step is safe to run twice; taking turns only spares two schedulers the work."""

import time
import uuid
from datetime import timedelta

from django.db.models import Q
from django.db.models.functions import Now

from webcrawl.db.background import start_sole_thread
from webcrawl_storage.disk import remove_abandoned_exports, return_free_space
from webcrawl_storage.eviction import evict_bodies
from webcrawl_storage.models import Turn
from webcrawl_storage.pruning import prune_runs
from webcrawl_storage.remains import clear_all_remains
from webcrawl_storage.usage import measure_changed

_DUTIES = (
    remove_abandoned_exports,
    clear_all_remains,
    prune_runs,
    measure_changed,
    evict_bodies,
    measure_changed,
    return_free_space,
)
_TURN = timedelta(seconds=50)
_RENEW_SECONDS = 10
_MAX_REST_SECONDS = 0.2


def tidy_storage() -> None:
    start_sole_thread("the tidying of storage", tidy)


def tidy() -> None:
    if not _take_turn(holder := uuid.uuid4().hex):
        return
    renewed_at = resumed_at = time.monotonic()
    for _ in (step for duty in _DUTIES for step in duty()):
        # SQLite keeps no queue of writers. One that waits gets in only if the lock is free when it looks again.
        time.sleep(min(time.monotonic() - resumed_at, _MAX_REST_SECONDS))
        if (resumed_at := time.monotonic()) - renewed_at > _RENEW_SECONDS:
            if not _take_turn(holder):
                return
            renewed_at = resumed_at
    Turn.objects.filter(holder=holder).update(holder="")


def _take_turn(holder: str) -> bool:
    Turn.objects.bulk_create([Turn(pk=1, holder="", until=Now())], ignore_conflicts=True)
    free = Turn.objects.filter(Q(holder__in=["", holder]) | Q(until__lt=Now()))
    return bool(free.update(holder=holder, until=Now() + _TURN))
