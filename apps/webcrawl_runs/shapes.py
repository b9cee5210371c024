"""A run and a page as the API and the websocket give them."""

from datetime import UTC, datetime
from typing import Any

from webcrawl_runs.models import Page, Run


def run_as_json(run: Run, wait: str) -> dict[str, Any]:
    report = run.report
    figures = (
        "rejected",
        "filtered",
        "duplicates",
        "repeated_keys",
        "incomplete",
        "retries",
        "blocked",
        "unchanged",
        "bytes",
    )
    return {
        "id": run.pk,
        "spider": run.spider.name,
        "version": run.version.number,
        "params": run.params,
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
        "counts": run.counts,
        "complete": run.complete,
        "stopped_by": run.stopped_by or None,
        "paging": report.paging_ends,
        "fields": {name: report.tally.report(name, run.item_count) for name in report.tally.names},
        "stats": {name: getattr(report, name) for name in figures} | {"seconds": round(report.active_seconds, 3)},
        "created_at": run.created_at,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
    }


def page_as_json(page: Page) -> dict[str, Any]:
    return {
        "id": page.pk,
        "url": page.url,
        "state": page.shown_state,
        "status": page.status,
        "cause": page.cause or None,
        "reason": page.reason or None,
        "attempts": page.attempts,
        "fetched_at": page.fetched_at and datetime.fromtimestamp(page.fetched_at, UTC),
        "parent": page.parent_id,
    }
