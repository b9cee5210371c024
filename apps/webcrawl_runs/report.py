"""A run's figures beyond its counts. They change in the transaction that stores what they describe."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from webcrawl.rules.tally import FieldTally

MAX_SAMPLES = 60
_RATE_SECONDS = 5


@dataclass
class Report:
    tally: FieldTally = field(default_factory=FieldTally)
    rejected: int = 0
    filtered: int = 0
    duplicates: int = 0
    """Dropped by `dedupe`."""
    repeated_keys: int = 0
    """Items whose key an earlier item has."""
    incomplete: int = 0
    retries: int = 0
    requests: int = 0
    """All that were sent: also redirects, retries, robots.txt and what a browser asked for."""
    bytes: int = 0
    """Of the answers to those, unpacked."""
    browser_seconds: float = 0.0
    unchanged: int = 0
    """Pages that were as in an earlier run."""
    active_seconds: float = 0.0
    paging_ends: dict[str, int] = field(default_factory=dict)
    notes: dict[str, int] = field(default_factory=dict)
    """Why pages that were read gave nothing, and how many did."""
    lost_records: bool = False
    fatal: str = ""
    diagnosis: str = ""
    """For a held or failed run: a key of `webcrawl.engine.diagnosis.DIAGNOSES`."""
    evidence: dict[str, int] = field(default_factory=dict)
    """The ids of a page that shows the fault, `after`, and of that page in a good run, `before`."""
    ended_as: str = ""
    """The state that it last ended in, which a retry or a discard does not change."""
    held_up_by: str = ""
    timed_at: float = 0.0
    """Up to when `active_seconds` is counted, so that shifts that work at once count a second once."""
    memory_revision: int = 0
    plan: int = 0
    """Which `fallback` serves, or 0 for the source."""
    is_seeded: bool = False
    blocked: int = 0
    """Failed pages that the site refused."""
    is_open: bool = False
    """A queue may still bring pages."""
    taken: int = 0
    """Entries taken from the queue."""
    latest: list[str] = field(default_factory=list)
    """The positions of the newest items."""
    samples: list[list[float]] = field(default_factory=list)
    """Moments, at least a second apart but for the last, with the pages finished by then."""
    dictionary_id: int | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Report":
        return cls(**{**data, "tally": FieldTally(**data.get("tally", {}))})

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"tally": vars(self.tally)}

    def sample(self, now: float, pages: int) -> None:
        if len(self.samples) > 1 and self.samples[-1][0] - self.samples[-2][0] < 1:
            self.samples.pop()
        self.samples = [*self.samples[-MAX_SAMPLES:], [round(now, 3), pages]]

    @property
    def rates(self) -> list[float]:
        return [_rate(before, after) for before, after in pairwise(self.samples)]

    @property
    def recent_rate(self) -> float:
        """Pages a second."""
        return _rate(self.samples[-_RATE_SECONDS:][0], self.samples[-1]) if self.samples else 0.0


def _rate(before: list[float], after: list[float]) -> float:
    return max(0.0, (after[1] - before[1]) / max(after[0] - before[0], 0.05))
