"""Health checks and vendor pulls, in the background. Each is claimed first, so two schedulers do it once."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from webcrawl.db.background import start_sole_thread
from webcrawl.errors import Conflict
from webcrawl_network.models import PoolProxy, ProxyPool

_CLAIM = timedelta(minutes=2)
_PULL_AGAIN_SECONDS = 300


def start_due_work() -> None:
    if _due_pools().exists():
        start_sole_thread("the pulling of proxy lists", partial(_work, pull_next))
    if _due_proxies().exists():
        start_sole_thread("the checking of proxies", partial(_work, check_next))


def _work(step: Callable[[], bool]) -> None:
    while step():
        pass


def _due_pools() -> QuerySet[ProxyPool]:
    return ProxyPool.objects.filter(next_pull_at__lte=timezone.now())


def _due_proxies() -> QuerySet[PoolProxy]:
    return PoolProxy.objects.filter(next_check_at__lte=timezone.now())


def pull_next() -> bool:
    """False when nothing is due."""
    from webcrawl_network.pulling import pull_list

    if (pool := _due_pools().order_by("next_pull_at").first()) is None:
        return False
    now = timezone.now()
    again_at = now + timedelta(seconds=min(pool.pull_seconds, _PULL_AGAIN_SECONDS))  # Stays if the pull fails.
    if ProxyPool.objects.filter(pk=pool.pk, next_pull_at=pool.next_pull_at).update(next_pull_at=again_at):
        with suppress(Conflict):
            pull_list(pool)
            ours = ProxyPool.objects.filter(pk=pool.pk, next_pull_at=again_at)
            ours.update(next_pull_at=now + timedelta(seconds=pool.pull_seconds))
    return True


def check_next() -> bool:
    """False when nothing is due."""
    from webcrawl_network.checking import BATCH, check_proxies

    pool_id = _due_proxies().order_by("next_check_at").values_list("pool_id", flat=True).first()
    with transaction.atomic():
        if pool_id is None or (pool := ProxyPool.objects.select_for_update().filter(pk=pool_id).first()) is None:
            return False
        rows = list(_due_proxies().filter(pool=pool).order_by("next_check_at")[:BATCH])
        pool.proxies.filter(pk__in=[row.pk for row in rows]).update(next_check_at=timezone.now() + _CLAIM)
    with suppress(Conflict):
        check_proxies(pool, rows)
    return True
