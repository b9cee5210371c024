"""What is wrong now. Some troubles follow from the tables; others are figures that `watching` follows over time."""

from webcrawl_monitoring.troubles.base import Trouble, by_severity
from webcrawl_monitoring.troubles.deliveries import stuck_deliveries
from webcrawl_monitoring.troubles.freshness import stale_data
from webcrawl_monitoring.troubles.machines import low_disk, missing_scheduler
from webcrawl_monitoring.troubles.runs import bad_runs, stopped_runs
from webcrawl_monitoring.troubles.watching import raised_troubles

# The disk is also looked at directly, since a full one takes no note of it.
_FINDERS = (missing_scheduler, raised_troubles, low_disk, bad_runs, stopped_runs, stuck_deliveries, stale_data)


def current_troubles() -> list[Trouble]:
    """The most severe first."""
    return by_severity({(one.kind, one.subject): one for find in _FINDERS for one in find()}.values())
