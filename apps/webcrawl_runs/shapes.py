"""A run and a page as the API and the websocket give them."""

from datetime import UTC, datetime
from typing import Annotated, cast

from webcrawl.web.shapes import Answer, Body, Json, Query, one_of
from webcrawl_runs.models import Page, Run
from webcrawl_runs.pages import SHOWN_STATES
from webcrawl_spiders.shapes import FieldFill


class Counts(Answer):
    """Of pages, apart from `items`: discovered = done + failed + skipped + waiting."""

    items: int
    discovered: int
    done: int
    failed: int
    skipped: int
    waiting: int


class RunStats(Answer):
    rejected: int
    filtered: int
    duplicates: int
    repeated_keys: int
    incomplete: int
    retries: int
    blocked: int
    unchanged: int
    bytes: int
    seconds: float


class ShownRun(Answer):
    id: int
    spider: str
    version: int
    params: Json
    started_by: str | None
    """A user's name."""
    schedule: int | None
    """The schedule that started it."""
    replays: int | None
    """The run whose stored pages it reads."""
    fetches_missing: bool
    canary: bool
    state: Annotated[str, one_of(Run.State.values)]
    reason: str | None
    diagnosis: str | None
    waiting_for: str | None
    priority: int
    worker_pool: str
    plan: int
    """0 for the rules' own source, or the number of the fallback in use."""
    blocked: bool
    counts: Counts
    complete: bool
    """No page that could list records failed, and nothing cut it short."""
    stopped_by: str | None
    paging: dict[str, int]
    """How many chains of pages ended for each reason."""
    fields: dict[str, FieldFill]
    stats: RunStats
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class RunRequest(Body, total=False):
    params: Json
    """Values in place of the rules' defaults."""
    full: bool
    """Fetch and read every page, whatever earlier runs found."""


class RunFilter(Query, total=False):
    state: Annotated[str, one_of(Run.State.values)]


class PageFilter(Query, total=False):
    state: Annotated[str, one_of(SHOWN_STATES)]
    cause: str


class ShownPage(Answer):
    id: int
    url: str
    state: Annotated[str, one_of(SHOWN_STATES)]
    status: int | None
    cause: str | None
    reason: str | None
    attempts: int
    fetched_at: datetime | None
    parent: int | None
    """The page that linked to it."""


class ShownLogLine(Answer):
    at: datetime
    level: str
    text: str


def run_as_json(run: Run, wait: str) -> ShownRun:
    report, origin = run.report, getattr(run, "origin", None)
    figures = {name: getattr(report, name) for name in RunStats.__annotations__ if name != "seconds"}
    return {
        "id": run.pk,
        "spider": run.spider.name,
        "version": run.version.number,
        "params": run.params,
        "started_by": run.started_by.username if run.started_by else None,
        "schedule": origin.schedule_id if origin else None,
        "replays": run.replays,
        "fetches_missing": run.fetches_missing,
        "canary": run.is_canary,
        "state": run.state,
        "reason": run.reason or None,
        "diagnosis": report.diagnosis or None,
        "waiting_for": wait or None,
        "priority": run.priority,
        "worker_pool": run.pool,
        "plan": report.plan,
        "blocked": report.blocked > 0,
        "counts": cast(Counts, run.counts),
        "complete": run.complete,
        "stopped_by": run.stopped_by or None,
        "paging": report.paging_ends,
        "fields": {name: cast(FieldFill, report.tally.report(name, run.item_count)) for name in report.tally.names},
        "stats": cast(RunStats, figures | {"seconds": round(report.active_seconds, 3)}),
        "created_at": run.created_at,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
    }


def page_as_json(page: Page) -> ShownPage:
    return {
        "id": page.pk,
        "url": page.url,
        "state": page.shown_state,
        "status": page.status,
        "cause": page.cause or None,
        "reason": page.reason or None,
        "attempts": page.attempts,
        "fetched_at": datetime.fromtimestamp(page.fetched_at, UTC) if page.fetched_at else None,
        "parent": page.parent_id,
    }
