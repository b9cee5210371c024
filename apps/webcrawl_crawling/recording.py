"""Writes one batch: its items, its new pages and the fate of its own. All of it is committed, or none."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from xxhash import xxh3_128_digest

from webcrawl.db.statements import load_statements
from webcrawl.engine.conditions import body_digest, validator_in
from webcrawl.engine.frontier import Batch, Outcome, ShiftOver
from webcrawl.engine.journal import Level, Traffic
from webcrawl.rules.interface import Request
from webcrawl.rules.schema import Runtime
from webcrawl.rules.urls import host_of
from webcrawl.rules.values import dump_json, load_json
from webcrawl_items.files import store_files
from webcrawl_items.storing import ItemWriter, leave_marks
from webcrawl_monitoring.counting import Amounts, add_totals, traffic_amounts
from webcrawl_runs.bodies import BodyWriter
from webcrawl_runs.log import log_lines
from webcrawl_runs.models import Shift
from webcrawl_runs.report import Report

SQL = load_statements(__file__)
_REMEMBERED_LINKS = 20_000
_LOGGED_PER_BATCH = 10
_MAX_NOTES = 20


@dataclass(slots=True)
class Totals:
    items: int
    discovered: int
    done: int
    failed: int
    skipped: int
    report: Report
    stopped_by: str = ""

    @property
    def waiting(self) -> int:
        return self.discovered - self.done - self.failed - self.skipped


class Recorder:
    """Belongs to one shift, which ends if a transaction fails. So what it remembers was committed."""

    def __init__(self, shift: Shift, runtime: Runtime) -> None:
        self.shift_id = shift.pk
        self.run_id = shift.run_id
        self.spider_id = shift.run.spider_id
        self.run = shift.run
        self.runtime = runtime
        self.bodies = BodyWriter(self.spider_id)
        self.known_links: set[str] = set()
        self.began_at = time.time()

    def lock(self) -> Totals:
        for items, discovered, done, failed, skipped, report, stopped_by in SQL["lock_run"](run=self.run_id):
            if not stopped_by:
                return Totals(items, discovered, done, failed, skipped, Report.from_json(load_json(report)))
        raise ShiftOver

    def save(self, totals: Totals) -> None:
        now, report = time.time(), totals.report
        report.active_seconds += max(0.0, now - max(self.began_at, report.timed_at))
        report.timed_at = max(now, report.timed_at)
        report.sample(now, totals.done + totals.failed)
        totals.stopped_by = totals.stopped_by or (
            self._limit_reached(totals) if totals.waiting or report.is_open else ""
        )
        counts = {name: getattr(totals, name) for name in ("items", "discovered", "done", "failed", "skipped")}
        SQL["save_run"](run=self.run_id, report=dump_json(report.as_json()), stopped_by=totals.stopped_by, **counts)

    def _limit_reached(self, totals: Totals) -> str:
        used = {
            "max_items": totals.items,
            "max_pages": totals.done + totals.failed,
            "max_seconds": totals.report.active_seconds,
        }
        return next((name for name in used if (limit := getattr(self.runtime, name)) and used[name] >= limit), "")

    def record(self, batch: Batch, totals: Totals) -> None:
        before = _progress(totals)
        if outcomes := self._adopt(batch.outcomes, totals):
            self._settle_pages(outcomes, totals)
            self.add_pages(((r, outcome.page.id) for outcome in outcomes for r in outcome.result.requests), totals)
            self._add_items(outcomes, totals)
            if files := [outcome.result.file for outcome in outcomes if outcome.result.file]:
                store_files(self.run_id, self.spider_id, files)
            marks = {
                mark: (o.page.request.incomplete or o.error is not None, kept)
                for o in outcomes
                for mark, kept in o.result.marks.items()
            }
            leave_marks(self.run_id, ((mark, *rest) for mark, rest in marks.items()))
            batch.log += _report_on(outcomes, totals.report)[:_LOGGED_PER_BATCH]
        log_lines(self.run_id, batch.log)
        self._count(batch.traffic, totals, before)

    def _count(self, traffic: Traffic | None, totals: Totals, before: Amounts) -> None:
        if traffic:
            totals.report.requests += len(traffic.statuses)
            totals.report.bytes += traffic.bytes
            totals.report.browser_seconds += traffic.browser_seconds
        if not self.run.foreground:
            made = {} if self.run.is_canary else {key: now - before[key] for key, now in _progress(totals).items()}
            add_totals(self.run.spider, {**made, **(traffic_amounts(traffic) if traffic else {})})

    def _adopt(self, outcomes: list[Outcome], totals: Totals) -> list[Outcome]:
        """Gives the pages that ran ahead their rows. One that the run already had gets none, and counts for nothing."""
        for outcome in outcomes:
            if outcome.ahead and outcome.page.id:
                added = self.add_pages([(outcome.ahead.request, outcome.page.id)], totals, state="leased")
                outcome.ahead.id = added[0] if added else 0
        return [outcome for outcome in outcomes if outcome.page.id]

    def add_pages(
        self, requests: Iterable[tuple[Request, int | None]], totals: Totals, state: str = "queued"
    ) -> list[int]:
        rows, now = [], time.time()
        if len(self.known_links) > _REMEMBERED_LINKS:
            self.known_links.clear()
        for request, parent_id in requests:
            if not request.context and request.method == "GET" and not request.headers:
                # A walk finds the site's menus on every page. The database would refuse them too, more slowly.
                if request.url in self.known_links:
                    continue
                self.known_links.add(request.url)
            rows.append((
                request.digest(),
                xxh3_128_digest(request.context.encode()),
                request.url,
                host_of(request.url),
                dump_json([request.method, request.body, request.headers, request.meta]),
                parent_id,
                request.incomplete,
                "deferred" if request.deferred else state,
                now if request.priority is None else now - _head_start(request.priority),
            ))  # fmt: skip
        added = [row[0] for row in SQL["insert_pages"](rows, run=self.run_id, shift=self.shift_id)]
        totals.discovered += len(added)
        return added

    def _settle_pages(self, outcomes: list[Outcome], totals: Totals) -> None:
        rows: list[tuple[Any, ...]] = []
        bodies, memos, now = {}, {}, time.time()
        for outcome in outcomes:
            page, response, error, result = outcome.page, outcome.response, outcome.error, outcome.result
            if error is None:
                state, cause, reason = "done", "", result.note
                totals.done += 1
            elif outcome.retry_at:
                state, cause, reason = "queued", error.cause, error.message
            elif result.excuse:
                state, cause, reason = "skipped", error.cause, result.excuse
                totals.skipped += 1
            else:
                state, cause, reason = "failed", error.cause, error.message
                totals.failed += 1
            if response is None:
                rows.append(
                    (page.id, state, outcome.retry_at or now, error and error.status, now, None, None, cause, reason)
                )
                continue
            digest = None
            if self.runtime.store_pages and not (result.excuse or result.holds_file or response.is_recalled):
                digest = response.digest or body_digest(response.body)
                if not response.is_unchanged:
                    bodies[digest] = response.body
                if result.memo:
                    memos[digest] = result.memo
            totals.report.unchanged += response.is_unchanged
            validator = response.validator or (response.headers and validator_in(response.headers)) or None
            moved_to = None if response.url == page.request.url else response.url
            about = dump_json([moved_to, response.content_type, response.link_header, validator])
            rows.append((page.id, state, now, response.status, response.fetched_at, about, digest, cause, reason))
        self.bodies.store(bodies, memos, totals.report)
        SQL["settle_pages"](rows)

    def _add_items(self, outcomes: list[Outcome], totals: Totals) -> None:
        now = time.time()
        found = [
            (record, outcome.page.id, outcome.response.fetched_at if outcome.response else now)
            for outcome in outcomes
            for record in outcome.result.records
        ]
        writer = ItemWriter(self.run_id, self.spider_id, totals.report, totals.items)
        writer.add(found, self.runtime.max_items)
        totals.items = writer.count
        if writer.was_cut:
            totals.stopped_by = "max_items"


def _progress(totals: Totals) -> Amounts:
    pages = {"done": totals.done, "failed": totals.failed, "skipped": totals.skipped, "retried": totals.report.retries}
    return {("items", ""): totals.items, **{("pages", outcome): count for outcome, count in pages.items()}}


def _head_start(priority: int) -> float:
    """A page with a higher priority has been due for longer, so that the queue needs no second order."""
    return 500_000 * (1000 + max(-1000, min(priority, 1000)))


def _report_on(outcomes: list[Outcome], report: Report) -> list[tuple[Level, str]]:
    lines: list[tuple[Level, str]] = []
    for outcome in outcomes:
        result, error, url = outcome.result, outcome.error, outcome.page.request.url
        report.filtered += result.filtered
        report.lost_records |= result.lost_records
        if result.field_errors:
            report.tally.add_errors(result.field_errors)
        if result.note and (result.note in report.notes or len(report.notes) < _MAX_NOTES):
            report.notes[result.note] = report.notes.get(result.note, 0) + 1
        if error and outcome.retry_at:
            report.retries += 1
            lines.append(
                ("warning", f"{error.cause} at {url}: trying again in {outcome.retry_at - time.time():.0f} s.")
            )
        elif result.falls_back:
            report.plan, report.is_seeded = report.plan + 1, False
            lines.append(("warning", f"{url}: {result.excuse}"))
        elif error and not result.excuse:
            report.blocked += error.is_block
            report.fatal = error.message if result.fails_run else report.fatal
            lines.append(("error", f"Failed: {url}: {error.message}"))
        if result.paging_end:
            report.paging_ends[result.paging_end] = report.paging_ends.get(result.paging_end, 0) + 1
            if report.paging_ends[result.paging_end] <= _LOGGED_PER_BATCH:
                lines.append(("info", f"Paging ended at {url}: {result.paging_end}."))
    return lines
