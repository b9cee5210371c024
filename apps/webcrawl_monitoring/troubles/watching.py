"""Follows the figures that come and go. One becomes a trouble when it has lasted, and stays one until it is calm."""

import time
from collections.abc import Iterator
from dataclasses import asdict

from django.db import transaction

from webcrawl_monitoring.models import Condition
from webcrawl_monitoring.troubles.base import Kind, Readings, Severity, Trouble
from webcrawl_monitoring.troubles.machines import read_disk, read_nodes, read_proxy_pools, read_worker_pools
from webcrawl_monitoring.troubles.progress import Progress

READ_SECONDS = 15
RAISE_SECONDS = {Kind.LOW_SUCCESS: 300, Kind.BACKLOG: 600, Kind.FEW_PROXIES: 60, Kind.WORKER_LOST: 60, Kind.LOW_DISK: 0}
CALM_SECONDS = 120
_GAP_SECONDS = 2.5 * READ_SECONDS
"""A condition that was not seen for longer starts anew. A scheduler that restarts misses one reading."""


class Watcher:
    """A scheduler's own. Several may watch at once: they see the same figures."""

    def __init__(self) -> None:
        self.progress = Progress()
        self.has_begun = False

    def take_readings(self, now: float | None = None) -> None:
        now = time.time() if now is None else now
        readings = self.progress.read_success(now) | self.progress.read_backlogs(now)
        if self.has_begun:  # One sample shows no trend, and must not pass for a recovery.
            _note(readings | read_nodes() | read_worker_pools() | read_proxy_pools() | read_disk(), now)
        self.has_begun = True


def _note(readings: Readings, now: float) -> None:
    known = {(Kind(one.kind), one.subject): one for one in Condition.objects.all()}
    over = [one.pk for key, one in known.items() if not readings.get(key) and _is_over(one, key in readings, now)]
    seen = [_seen(trouble, known.get(key), now) for key, trouble in sorted(readings.items()) if trouble]
    if over or seen:
        with transaction.atomic():
            Condition.objects.filter(pk__in=over).delete()
            Condition.objects.bulk_create(
                seen,
                update_conflicts=True,
                unique_fields=["kind", "subject"],
                update_fields=["trouble", "began_at", "seen_at", "is_raised"],
            )


def _is_over(condition: Condition, has_subject: bool, now: float) -> bool:
    if not has_subject and condition.kind != Kind.LOW_SUCCESS:  # A spider may only be between two runs.
        return True
    return now - condition.seen_at > (CALM_SECONDS if condition.is_raised else _GAP_SECONDS)


def _seen(trouble: Trouble, before: Condition | None, now: float) -> Condition:
    began_at = before.began_at if before and now - before.seen_at <= _GAP_SECONDS else now
    is_raised = bool(before and before.is_raised) or now - began_at >= RAISE_SECONDS[trouble.kind]
    about = {"kind": trouble.kind, "subject": trouble.subject, "trouble": asdict(trouble)}
    return Condition(**about, began_at=began_at, seen_at=now, is_raised=is_raised)


def raised_troubles() -> Iterator[Trouble]:
    for data in Condition.objects.filter(is_raised=True).order_by("pk").values_list("trouble", flat=True):
        yield Trouble(**data | {"kind": Kind(data["kind"]), "severity": Severity(data["severity"])})
