"""What the page of a held or failed run shows and offers."""

from typing import Any

from webcrawl.engine.diagnosis import DIAGNOSES
from webcrawl_runs.models import Page, Run


def verdict_of(run: Run) -> dict[str, Any]:
    if run.state not in (Run.State.HELD, Run.State.FAILED):
        return {}
    report = run.report
    diagnosis = DIAGNOSES.get(report.diagnosis)
    accepted = run.spider.datasets.filter(name=run.dataset).values_list("run_id", flat=True).first() or 0
    pages = Page.objects.only("url", "run_id").in_bulk(report.evidence.values())
    is_open = run.can_repair and accepted < run.pk and bool(report.evidence or run.done)
    current = run.spider.latest_version().number
    return {
        "diagnosis": diagnosis,
        "findings": run.reason.removeprefix(diagnosis.title if diagnosis else ""),
        "evidence": [(side, pages[at]) for side in ("before", "after") if (at := report.evidence.get(side)) in pages],
        "overtaken_by": accepted if accepted > run.pk else None,
        "last_accepted": accepted if run.item_count and Run.objects.filter(pk=accepted).exists() else None,
        "offers_repair": is_open and accepted and report.diagnosis in ("redesign", "fewer", "edited", ""),
        "newer_version": current if is_open and current != run.version.number else None,
    }
