"""How the crawls under way fare, judged by their last minute."""

from collections import defaultdict
from dataclasses import dataclass, field

from webcrawl_monitoring.models import Total
from webcrawl_monitoring.overview import WAITING
from webcrawl_monitoring.troubles.base import Kind, Readings, Severity, Trouble
from webcrawl_monitoring.troubles.runs import server_runs
from webcrawl_runs.models import Run

LEAST_SUCCESS = 0.95
MOST_WAITING = 1000
WINDOW_SECONDS = 60


@dataclass
class Trail:
    """Some figures now and a window ago, and in between."""

    samples: list[tuple[float, tuple[float, ...]]] = field(default_factory=list)

    def add(self, now: float, *figures: float) -> None:
        self.samples.append((now, figures))
        while len(self.samples) > 2 and self.samples[1][0] <= now - WINDOW_SECONDS:
            del self.samples[0]

    @property
    def growth(self) -> list[float]:
        return [last - first for first, last in zip(self.samples[0][1], self.samples[-1][1], strict=True)]


class Progress:
    def __init__(self) -> None:
        self.tries: dict[int, Trail] = {}
        self.backlogs: dict[int, Trail] = {}

    def read_success(self, now: float) -> Readings:
        """By spider, since a queue's runs each last only minutes. A try that will be repeated counts as failed."""
        due = server_runs().filter(state__in=Run.DUE)
        runs = {
            spider: (name, pk) for spider, name, pk in due.order_by("-pk").values_list("spider", "spider__name", "pk")
        }
        pages: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        totals = Total.objects.filter(name="pages", spider_id__in=due.values("spider"))
        for spider, label, value in totals.values_list("spider_id", "label", "value"):
            pages[spider][label] += value
        self.tries = {spider: self.tries.get(spider) or Trail() for spider in runs}
        readings: Readings = {}
        for spider, (name, run_id) in runs.items():
            trail, own = self.tries[spider], pages[spider]
            figures = own["done"], own["failed"] + own["retried"]
            # While a run waits for an ailing site, its last tries stand.
            if not trail.samples or trail.samples[-1][1] != figures:
                trail.add(now, *figures)
            good, bad = trail.growth
            is_low = good < LEAST_SUCCESS * (good + bad)
            readings[Kind.LOW_SUCCESS, str(spider)] = _low_success(spider, name, run_id, good, bad) if is_low else None
        return readings

    def read_backlogs(self, now: float) -> Readings:
        running = server_runs().filter(state=Run.State.RUNNING).annotate(left=WAITING)
        runs = list(running.values_list("pk", "spider", "spider__name", "left"))
        self.backlogs = {pk: self.backlogs.get(pk) or Trail() for pk, *_ in runs}
        readings: Readings = {}
        for pk, spider, name, left in runs:
            (trail := self.backlogs[pk]).add(now, left)
            is_stuck = left > MOST_WAITING and trail.growth[0] >= 0
            readings[Kind.BACKLOG, str(pk)] = _backlog(spider, name, pk, left) if is_stuck else None
        return readings


def _low_success(spider_id: int, name: str, run_id: int, good: float, bad: float) -> Trouble:
    return Trouble(
        Kind.LOW_SUCCESS,
        str(spider_id),
        Severity.WARNING,
        f"{name}: many requests fail",
        f"Success has been under {LEAST_SUCCESS:.0%} for five minutes or more. Of the last {good + bad:,.0f} tries, "
        f"{bad:,.0f} failed. The site may be under strain, or refusing the spider.",
        "See the causes",
        f"/runs/{run_id}/",
        spider_id,
    )


def _backlog(spider_id: int, name: str, run_id: int, waiting: int) -> Trouble:
    return Trouble(
        Kind.BACKLOG,
        str(run_id),
        Severity.WARNING,
        f"{name}: run {run_id} is not catching up",
        f"{waiting:,} pages wait, and their number has not shrunk for ten minutes or more. "
        "Narrow the links that it follows, or raise its rate limit.",
        "Open the run",
        f"/runs/{run_id}/",
        spider_id,
    )
