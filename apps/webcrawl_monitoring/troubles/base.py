"""Something that is wrong now. The home page lists these, and alerts tell of each once."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"


class Kind(StrEnum):
    RUN_HELD = "run_held"
    RUN_FAILED = "run_failed"
    RUN_STOPPED = "run_stopped"
    LOW_SUCCESS = "low_success"
    BACKLOG = "backlog"
    STALE_DATA = "stale_data"
    DELIVERY_STUCK = "delivery_stuck"
    FEW_PROXIES = "few_proxies"
    WORKER_LOST = "worker_lost"
    LOW_DISK = "low_disk"
    CHANNEL_DEAD = "channel_dead"


@dataclass(frozen=True)
class Trouble:
    kind: Kind
    subject: str
    """With the kind, the same for as long as the trouble lasts: a dataset's second held run is no new trouble."""
    severity: Severity
    title: str
    text: str
    remedy: str
    """The words of the link to `path`."""
    path: str
    spider_id: int | None = None


Readings = dict[tuple[Kind, str], Trouble | None]
"""By kind and subject. None for a figure that is within its bounds, or cannot be judged yet."""


def by_severity(troubles: Iterable[Trouble]) -> list[Trouble]:
    order = list(reversed(Severity))
    return sorted(troubles, key=lambda trouble: order.index(trouble.severity))
