"""The scheduler's work, about once a second. It is safe to run twice at once."""

import logging
import time
from collections.abc import Callable

from django.conf import settings
from django.db import Error, connection

from webcrawl_accounts.upkeep import prune_accounts
from webcrawl_alerts.upkeep import prune_alerts, start_alert_work, watch_troubles
from webcrawl_api.pruning import prune_keyed_calls
from webcrawl_crawling.claiming import due_pools
from webcrawl_crawling.recovery import recover
from webcrawl_deliveries.pruning import prune_deliveries
from webcrawl_deliveries.upkeep import start_due_deliveries
from webcrawl_hosts.ledger import prune_budgets
from webcrawl_monitoring.counting import prune_totals
from webcrawl_monitoring.troubles.watching import READ_SECONDS, Watcher
from webcrawl_network.upkeep import start_due_work
from webcrawl_runs.nodes import note_pulse, prune_nodes, workers_by_pool
from webcrawl_runs.waking import wake_workers
from webcrawl_schedules.firing import fire_due_schedules
from webcrawl_storage.upkeep import tidy_storage

logger = logging.getLogger(__name__)


class Ticker:
    """Does each duty when it is due. One that fails holds up no other."""

    def __init__(self, duties: dict[Callable[[], None], float]) -> None:
        self.duties = duties
        self.due_at = dict.fromkeys(duties, 0.0)

    def tick(self) -> bool:
        """Whether all went well."""
        is_well = True
        for duty, seconds in self.duties.items():
            if (now := time.monotonic()) < self.due_at[duty]:
                continue
            self.due_at[duty] = now + seconds
            try:
                duty()
            except Error as error:
                logger.warning("The database cannot be used: %s", error)
                connection.close()
                is_well = False
            except Exception:
                logger.exception("%s failed", duty.__name__)
                is_well = False
        return is_well


def scheduler() -> Ticker:
    """Each duty with the seconds between its turns."""
    return Ticker(
        {
            note_pulse: 4,
            recover: 0,
            fire_due_schedules: 0,
            dispatch_shifts: 0,
            start_due_work: 2,
            start_due_deliveries: 0,
            Watcher().take_readings: READ_SECONDS,
            watch_troubles: 5,
            start_alert_work: 2,
            prune_alerts: 60,
            prune_keyed_calls: 60,
            prune_nodes: 60,
            prune_budgets: 60,
            prune_deliveries: 600,
            prune_accounts: 600,
            prune_totals: 3600,
            tidy_storage: 60,
        }
    )


def dispatch_shifts() -> None:
    if settings.BROKER_URL and (due := due_pools()):
        workers = workers_by_pool()
        for pool in workers.keys() & due:
            wake_workers(pool, workers[pool])
