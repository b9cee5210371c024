"""The engine's frontier, kept in the page table."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from webcrawl.db.statements import load_statements
from webcrawl.db.thread import ahead_of_commits, in_database_thread
from webcrawl.engine import frontier as engine
from webcrawl.engine.frontier import Batch, Lease, ShiftOver
from webcrawl.engine.journal import Journal
from webcrawl.rules.interface import Request, Response, Result
from webcrawl.rules.schema import Runtime
from webcrawl.rules.values import load_json
from webcrawl_crawling import memory
from webcrawl_crawling.history import History
from webcrawl_crawling.recording import Recorder, Totals
from webcrawl_items.storing import known_marks
from webcrawl_runs.bodies import BodyReader, stored_response
from webcrawl_runs.log import log
from webcrawl_runs.models import Page, Shift
from webcrawl_runs.report import Report

SQL = load_statements(__file__)
QUIET_SECONDS = 3.0
"""How often a shift that has nothing to write brings its run's time and rate up to date."""
_BUSY_SECONDS = 0.25


class DatabaseFrontier:
    def __init__(
        self,
        shift: Shift,
        runtime: Runtime,
        journal: Journal,
        history: History,
        narrow: Callable[[Request, Result], None] | None = None,
    ) -> None:
        """`narrow` takes requests out of a page's result before they are queued."""
        self.shift = shift
        self.run = shift.run
        self.narrow = narrow
        self.runtime = runtime
        self.journal = journal
        self.history = history
        self.has_begun = False
        self.bodies = BodyReader(self.run.spider_id)
        self.recorder = Recorder(shift, runtime)
        report = self.run.report
        self.active_seconds = report.active_seconds
        self.memory_revision = report.memory_revision
        self.held_up_by = report.held_up_by
        self.saved_at = time.monotonic()

    @contextmanager
    def _writing(self) -> Iterator[Totals]:
        with transaction.atomic():
            totals = self.recorder.lock()
            if not SQL["has_shift"](shift=self.shift.pk):
                raise ShiftOver
            yield totals
        self.active_seconds = totals.report.active_seconds
        if totals.stopped_by:
            raise ShiftOver

    @in_database_thread
    def totals(self) -> Totals:
        with self._writing() as totals:
            return totals

    @ahead_of_commits
    def seed(self, requests: Iterable[Request], *, taken: int = 0, fatal: str = "") -> None:
        with self._writing() as totals:
            self.recorder.add_pages(((request, None) for request in requests), totals)
            totals.report.taken += taken
            totals.report.is_seeded, totals.report.fatal = True, fatal or totals.report.fatal
            self.recorder.save(totals)

    @in_database_thread
    def close_intake(self, error: str) -> None:
        """With an error, a run that got no page fails."""
        with self._writing() as totals:
            totals.report.is_open = False
            if error:
                log(self.run.pk, "error", error)
                totals.report.fatal = "" if totals.discovered else error
            self.recorder.save(totals)

    @ahead_of_commits
    def due_times(self) -> dict[str, float]:
        with self._writing():
            if not (due := SQL["due_times"](run=self.run.pk)) and not SQL["count_leased"](run=self.run.pk)[0][0]:
                self.run.pages.filter(state=Page.State.DEFERRED).update(state=Page.State.QUEUED)
                due = SQL["due_times"](run=self.run.pk)
        return {row[0]: row[1] for row in due}

    async def exchange(self, batch: Batch) -> dict[str, Lease]:
        is_quiet = batch.is_empty and batch.held_up_by == self.held_up_by and not self.runtime.max_seconds
        if is_quiet and time.monotonic() - self.saved_at < QUIET_SECONDS:
            return {}
        thread, self.has_begun = in_database_thread if self.has_begun else ahead_of_commits, True
        leases, news = await thread(self._exchange)(batch)
        self.saved_at = time.monotonic()
        self.journal.learn(news)
        return leases

    def _exchange(self, batch: Batch) -> tuple[dict[str, Lease], dict[str, Any]]:
        if self.narrow:
            for outcome in batch.outcomes:
                self.narrow(outcome.page.request, outcome.result)
        with self._writing() as totals:
            self.recorder.record(batch, totals)
            news = self._swap_memory(batch.memory, totals.report)
            if batch.held_up_by or self.held_up_by:
                totals.report.held_up_by = self.held_up_by = batch.held_up_by
            self.recorder.save(totals)
            return {} if totals.stopped_by else self._lease(batch.wanted, totals), news

    def _swap_memory(self, changed: dict[str, Any], report: Report) -> dict[str, Any]:
        """Gives what other shifts have remembered since the last exchange."""
        has_news = report.memory_revision > self.memory_revision
        news = memory.recall(self.run.pk, after_revision=self.memory_revision) if has_news else {}
        # A value that was made without knowing the other's is not written. Its owner merges the two, or lets it go.
        if changed := {key: value for key, value in changed.items() if key not in news}:
            report.memory_revision += 1
            memory.remember(self.run.pk, changed, report.memory_revision)
        self.memory_revision = report.memory_revision
        return news

    def _lease(self, wanted: dict[str, int], totals: Totals) -> dict[str, Lease]:
        room = sum(wanted.values())
        if wanted and self.runtime.max_pages:
            room = self.runtime.max_pages - totals.done - totals.failed - SQL["count_leased"](run=self.run.pk)[0][0]
        leases, now = {}, time.time()
        for host, count in wanted.items():
            limit = max(0, min(count, room))
            head = SQL["next_pages"](run=self.run.pk, host=host, limit=limit + 1)
            pages = [_as_page(*row[1:]) for row in head[:limit] if row[0] <= now]
            room -= len(pages)
            due_at = head[len(pages)][0] if len(head) > len(pages) else None
            leases[host] = Lease(pages, due_at and (due_at if limit else now + _BUSY_SECONDS))
        leased = [page for lease in leases.values() for page in lease.pages]
        SQL["lease_pages"]([(page.id,) for page in leased], shift=self.shift.pk)
        self.history.annotate(leased)
        return leases

    @in_database_thread
    def known_marks(self, marks: list[bytes]) -> dict[bytes, bytes]:
        return {**known_marks(self.run.pk, marks), **self.history.known(marks)}

    @in_database_thread
    def stored_response(self, page_id: int) -> Response | None:
        page = Page.objects.filter(pk=page_id).first()
        return stored_response(page, self.run.spider_id) if page else None

    @in_database_thread
    def stored_body(self, digest: bytes) -> bytes | None:
        return self.bodies.read(digest)

    async def earlier_page(self, page: engine.Page) -> None:
        if self.history.earlier or self.history.replay:
            await in_database_thread(self.history.annotate)([page])

    @in_database_thread
    def note_trying(self, page_id: int | None) -> None:
        Shift.objects.filter(pk=self.shift.pk).update(trying_page_id=page_id)


def _as_page(
    page_id: int, url: str, request: str, digest: bytes, incomplete: int, attempts: int, crashes: int, twin: int | None
) -> engine.Page:
    method, body, headers, meta = load_json(request)
    asked = Request(url, method, body, headers, meta, incomplete=bool(incomplete))
    return engine.Page(page_id, asked, digest, attempts, crashes, twin)
