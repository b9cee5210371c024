"""Sends what is due, each target in a thread of its own. It is claimed first, so two schedulers send it once."""

import threading
from functools import partial

from django.db.models import QuerySet
from django.db.models.functions import Now

from webcrawl.db.background import start_thread
from webcrawl.db.polling import polled
from webcrawl_deliveries.leases import next_in_turn
from webcrawl_deliveries.models import Delivery

MAX_THREADS = 16
MAX_RETRYING = 8
"""Targets that have failed get only some of the threads, so that many dead ones hold up no other."""

_threads: dict[str, tuple[threading.Thread, bool]] = {}


def start_due_deliveries() -> None:
    for target in [target for target, (thread, _) in _threads.items() if not thread.is_alive()]:
        del _threads[target]
    if not _any_due():
        return
    due = _due().exclude(target__in=list(_threads)).order_by("due_at")
    for target, failures in due.values_list("target", "failures"):
        retrying = sum(is_retry for _, is_retry in _threads.values())
        if len(_threads) < MAX_THREADS and not (failures and retrying >= MAX_RETRYING):
            _threads[target] = start_thread("a delivery", partial(_work, target)), bool(failures)


def _due() -> QuerySet[Delivery]:
    return next_in_turn().filter(foreground=False, due_at__lte=Now())


@polled
def _any_due() -> QuerySet[Delivery, int]:
    return _due().values_list("pk", flat=True)[:1]


def _work(target: str) -> None:
    from webcrawl_deliveries.sending import attempt

    while delivery_id := _due().filter(target=target).values_list("pk", flat=True).first():
        attempt(delivery_id)
