"""Workers, the scheduler, proxies and the disk."""

import shutil
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import Count, Q
from django.db.models.functions import Now

from webcrawl.engine.proxies import STRIKES_TO_REST
from webcrawl.rules.phrases import plural
from webcrawl_monitoring.troubles.base import Kind, Readings, Severity, Trouble
from webcrawl_network.models import ProxyPool
from webcrawl_runs.models import Pulse, Run
from webcrawl_runs.nodes import lost_nodes, workers_by_pool
from webcrawl_schedules.models import Schedule

MISSED_AFTER = timedelta(minutes=1)
"""Longer than a restart takes."""
ENOUGH_PROXIES = 10
GB = 1e9


def missing_scheduler() -> Iterator[Trouble]:
    if _is_scheduler_missed():
        text = "Schedules do not fire, and no delivery or further alert is sent. Start one with `webcrawl scheduler`."
        yield _about_workers("scheduler", Severity.CRITICAL, "No scheduler is running", text)


def read_nodes() -> Readings:
    """Watched over time, since after a power cut the scheduler may be back before the workers are."""
    readings: Readings = {}
    for node in lost_nodes():
        text = (
            f"It has not answered since {node.seen_at:%Y-%m-%d %H:%M} UTC. Other workers of its pools take over its "
            "runs. Start it again, or forget it if it is gone for good."
        )
        trouble = _about_workers(f"node:{node.pk}", Severity.WARNING, f"The worker on {node.hostname} is lost", text)
        readings[trouble.kind, trouble.subject] = trouble
    return readings


def _is_scheduler_missed() -> bool:
    """A new install gets time to start its first."""
    long_ago = Now() - MISSED_AFTER
    if Pulse.objects.exists():
        return not Pulse.objects.filter(seen_at__gte=long_ago).exists()
    return Schedule.objects.filter(paused=False, next_at__lt=long_ago).exists()


def _about_workers(subject: str, severity: Severity, title: str, text: str) -> Trouble:
    return Trouble(Kind.WORKER_LOST, subject, severity, title, text, "See the workers", "/workers/")


def read_worker_pools() -> Readings:
    workers = workers_by_pool()
    due = Run.objects.filter(state__in=Run.DUE, foreground=False).values_list("pool").annotate(Count("pk"))
    readings: Readings = {}
    for pool, runs in due:
        text = f"That holds up {plural(runs, 'run')}. Start `webcrawl worker --pool {pool}`, or resume a drained node."
        trouble = _about_workers(f"pool:{pool}", Severity.CRITICAL, f"The pool {pool} has no worker", text)
        readings[trouble.kind, trouble.subject] = None if workers[pool] else trouble
    return readings


def proxy_counts() -> list[tuple[int, str, int, int]]:
    """Each pool's id, name, proxies, and live ones. A dead proxy is tried now and then, which does not make it live."""
    live = Count("proxies", filter=Q(proxies__strikes__lt=STRIKES_TO_REST) & ~Q(proxies__resting_until__gt=Now()))
    return list(ProxyPool.objects.values_list("pk", "name").annotate(total=Count("proxies"), live=live))


def read_proxy_pools() -> Readings:
    readings: Readings = {}
    for pk, name, total, live in proxy_counts():
        readings[Kind.FEW_PROXIES, str(pk)] = None
        if live < min(total / 2, ENOUGH_PROXIES):
            readings[Kind.FEW_PROXIES, str(pk)] = Trouble(
                Kind.FEW_PROXIES,
                str(pk),
                Severity.WARNING if live else Severity.CRITICAL,
                f"The proxy pool {name} has {'few' if live else 'no'} live proxies",
                f"Live: {live:,} of {total:,}. Spiders that use the pool {'slow down' if live else 'wait'}.",
                "Test or add proxies",
                f"/admin/proxy-pools/{name}/",
            )
    return readings


def data_disk() -> tuple[int, int]:
    """Free and total bytes. Postgres's own disk may be on another machine, so there it is the data folder's."""
    folder = Path(connection.settings_dict["NAME"]).parent if connection.vendor == "sqlite" else settings.HOME
    usage = shutil.disk_usage(folder)
    return usage.free, usage.total


def low_disk() -> Iterator[Trouble]:
    free, total = data_disk()
    if free < max(GB, min(total * 0.05, 5 * GB)):
        severity = Severity.CRITICAL if free < GB / 4 else Severity.WARNING
        text = f"{free / GB:.1f} GB of {total / GB:,.0f} GB are free. Runs stand still once it is full."
        yield Trouble(
            Kind.LOW_DISK, "data", severity, "The disk is nearly full", text, "Free some space", "/admin/storage/"
        )


def read_disk() -> Readings:
    return {(Kind.LOW_DISK, "data"): next(low_disk(), None)}
