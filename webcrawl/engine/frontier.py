"""What the crawl loop needs from whoever keeps a run's pages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from webcrawl.engine.conditions import Earlier
from webcrawl.engine.journal import Level, Traffic
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Request, Response, Result

SUSPECT_CRASHES = 2
"""A worker's death counts against all its pages up to here, and from here only against the one on trial."""
FATAL_CRASHES = 4
NEVER_READ = "Never read"
"""The cause for a page that the replayed run stopped short of. The replay does too: it is no failure, and no row."""


class ShiftOver(Exception):
    """The shift may write no more: its run was paused, cancelled or stopped by a limit, or its lease is gone."""


@dataclass(slots=True)
class Page:
    id: int
    """Zero for a page that runs ahead, until the outcome that found it is committed."""
    request: Request
    digest: bytes
    attempts: int = 0
    """Not counting the one under way."""
    crashes: int = 0
    """How often a worker died while it held the page."""
    answered_by: int | None = None
    """A page of this run that made the same request and kept the body."""
    earlier: Earlier | None = None
    replay: Callable[[], Awaitable[Response]] | None = None
    """Stands in for the site: gives what an earlier run was answered, or raises its PageError."""


@dataclass(slots=True)
class Outcome:
    page: Page
    result: Result
    response: Response | None = None
    error: PageError | None = None
    retry_at: float | None = None
    ahead: Page | None = None
    """A new page that is already under way. The commit leases it and gives it its id, unless the run has it."""


@dataclass(slots=True)
class Batch:
    outcomes: list[Outcome] = field(default_factory=list)
    wanted: dict[str, int] = field(default_factory=dict)
    """How many pages to lease, by host."""
    memory: dict[str, Any] = field(default_factory=dict)
    log: list[tuple[Level, str]] = field(default_factory=list)
    held_up_by: str = ""
    traffic: Traffic | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.outcomes or self.wanted or self.memory or self.log or self.traffic)


@dataclass(slots=True)
class Lease:
    pages: list[Page]
    next_due_at: float | None
    """When the host's next waiting page is due; None if it has none."""


class Frontier(Protocol):
    """Each call raises ShiftOver once the shift has lost its right to the run."""

    async def due_times(self) -> dict[str, float]:
        """When each host's first waiting page is due. Deferred pages count once no others wait or are leased."""

    async def exchange(self, batch: Batch) -> dict[str, Lease]:
        """Commits the batch and leases more pages, in one transaction."""

    async def known_marks(self, marks: list[bytes]) -> dict[bytes, bytes]: ...

    async def stored_response(self, page_id: int) -> Response | None: ...

    async def stored_body(self, digest: bytes) -> bytes | None: ...

    async def earlier_page(self, page: Page) -> None:
        """Sets `earlier` or `replay` for a page that was not leased."""

    async def note_trying(self, page_id: int | None) -> None:
        """Records which suspect is being fetched and parsed, so that a crash is blamed on it alone."""
