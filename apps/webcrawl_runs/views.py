from typing import Any

from django.contrib import messages
from django.db.models import QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.values import clean_text
from webcrawl.web.query import MAX_ID, choice, id_cursor
from webcrawl_accounts.audit.recording import reword
from webcrawl_crawling.controls import CONTROLS
from webcrawl_crawling.deleting import delete_runs
from webcrawl_datasets.models import Update
from webcrawl_datasets.views.browser import formats
from webcrawl_items.listing import latest_items
from webcrawl_runs.bodies import stored_response
from webcrawl_runs.lookups import run_or_404
from webcrawl_runs.models import Run
from webcrawl_runs.pages import SHOWN_STATES, causes, list_pages, parent_urls
from webcrawl_runs.remarks import remarks
from webcrawl_runs.verdicts import verdict_of
from webcrawl_runs.waits import waiting_for

RUNS_PER_PAGE = 30
PAGES_PER_PAGE = 100
LOG_LINES = 100
REGIONS = ("state", "controls", "tabs", "verdict", "summary", "causes", "latest", "fields", "log")


def recent_runs(runs: QuerySet[Run], before: int) -> dict[str, Any]:
    found = list(runs.filter(pk__lt=before).select_related("spider").order_by("-pk")[: RUNS_PER_PAGE + 1])
    return {"runs": found[:RUNS_PER_PAGE], "cursor": found[-2].pk if len(found) > RUNS_PER_PAGE else None}


def run_list(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/list.html", recent_runs(Run.objects.all(), id_cursor(request.GET, default=MAX_ID)))


def _live_context(run: Run, wait: str) -> dict[str, Any]:
    report = run.report
    return {
        "run": run,
        "tab": "overview",
        "report": report,
        "rate": report.recent_rate if run.is_active else (run.done + run.failed) / (report.active_seconds or 1),
        "waiting_for": wait,
        "remarks": remarks(run),
        "causes": causes(run),
        "formats": formats(),
        **_changes(run),
        **verdict_of(run),
        "columns": list(report.tally.filled),
        "items": latest_items(run),
        "fields": {name: report.tally.report(name, run.item_count) for name in report.tally.names},
        "log": list(run.log.order_by("-pk")[:LOG_LINES]),
    }


def _changes(run: Run) -> dict[str, Any]:
    """What the run did to its dataset."""
    if run.state not in Run.ACCEPTED or run.foreground:
        return {}
    sums = {kind: Sum(kind) for kind in ("added", "changed", "removed")}
    update = Update.objects.filter(run_id=run.pk).aggregate(**sums)
    return {"update": None if update["added"] is None else update}


def render_regions(run: Run, wait: str) -> dict[str, str]:
    """The parts of the run's page that change, from the templates that drew them first."""
    context = _live_context(run, wait)
    return {region: render_to_string(f"runs/live/{region}.html", context) for region in REGIONS}


def run_detail(request: HttpRequest, run_id: int) -> HttpResponse:
    return render(request, "runs/detail.html", _live_context(run := run_or_404(run_id), waiting_for(run)))


@require_POST
def control(request: HttpRequest, run_id: int, action: str) -> HttpResponse:
    if action not in CONTROLS:
        raise Http404
    run = run_or_404(run_id)
    is_emptying = run.state == Run.State.HELD and run.complete and not run.item_count
    if action == "accept" and is_emptying and "confirmed" not in request.POST:
        reword(request, f"Ask to accept run {run_id}, without confirming yet")
        return render(request, "runs/accept_empty.html", {"run": run})
    try:
        CONTROLS[action](run.pk, request.user.get_username())
    except Conflict as error:
        messages.error(request, str(error))
    return redirect("run", run_id)


def delete(request: HttpRequest, run_id: int) -> HttpResponse:
    run = run_or_404(run_id)
    if request.method != "POST":
        return render(request, "runs/delete.html", {"run": run})
    delete_runs(run.spider, [run])
    messages.success(request, f"Deleted run {run_id}.")
    return redirect("runs") if run.foreground else redirect("spider", run.spider.name)


def page_table(request: HttpRequest, run_id: int) -> HttpResponse:
    run = run_or_404(run_id)
    state, cause = choice(request.GET, "state", SHOWN_STATES), clean_text(request.GET.get("cause", ""))
    pages = list_pages(run, state=state, cause=cause, after=id_cursor(request.GET, default=0), limit=PAGES_PER_PAGE + 1)
    parents = parent_urls(pages)
    context = {
        "run": run,
        "tab": "pages",
        "state": state,
        "cause": cause,
        "states": [(name, run.counts[name]) for name in SHOWN_STATES],
        "rows": [(page, parents.get(page.parent_id)) for page in pages[:PAGES_PER_PAGE]],
        "cursor": pages[-2].pk if len(pages) > PAGES_PER_PAGE else None,
    }
    return render(request, "runs/pages.html", context)


def page_source(request: HttpRequest, run_id: int, page_id: int) -> HttpResponse:
    run = run_or_404(run_id)
    page = run.pages.filter(pk=page_id).first()
    if not (stored := page and stored_response(page, run.spider_id)):
        raise Http404("This page is not stored. The page cache dropped it, it was not read, or store_pages is off.")
    response = HttpResponse(Document(stored, Reading()).decode(), "text/plain; charset=utf-8")
    response["Content-Security-Policy"] = "sandbox; default-src 'none'"
    return response
