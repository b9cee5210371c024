from typing import Annotated, cast

from django.db.models import QuerySet
from django.http import HttpResponseBase
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_id, call, listing
from webcrawl.web.query import MAX_ID, id_cursor
from webcrawl.web.shapes import Listing, Media, one_of
from webcrawl_accounts.models import User
from webcrawl_crawling.controls import CONTROLS
from webcrawl_crawling.deleting import delete_runs
from webcrawl_runs import services, shapes, views
from webcrawl_runs.lookups import run_or_404
from webcrawl_runs.models import Run
from webcrawl_runs.pages import list_pages
from webcrawl_runs.shapes import RunFilter, ShownRun, page_as_json, run_as_json
from webcrawl_runs.waits import waiting_for, waits_of
from webcrawl_spiders.lookups import spider_or_404


def _shown(run_id: int) -> ShownRun:
    return run_as_json(run := run_or_404(run_id), waiting_for(run))


def _newest_first(request: Request, runs: QuerySet[Run], query: RunFilter) -> Listing[ShownRun]:
    runs = runs.filter(pk__lt=id_cursor(request.GET, default=MAX_ID), **query)

    def fetch(limit: int) -> list[tuple[Run, str]]:
        found = list(runs.select_related("spider", "version", "started_by", "origin").order_by("-pk")[:limit])
        waits = waits_of(found)
        return [(run, waits.get(run.pk, "")) for run in found]

    return listing(request, fetch, lambda entry: entry[0].pk, lambda entry: run_as_json(*entry))


class RunList(APIView):
    @call("listRuns")
    def get(self, request: Request, query: RunFilter) -> Listing[ShownRun]:
        """List all runs, newest first."""
        return _newest_first(request, Run.objects.all(), query)


class SpiderRuns(APIView):
    @call("listSpiderRuns")
    def get(self, request: Request, name: str, query: RunFilter) -> Listing[ShownRun]:
        """List a spider's runs, newest first."""
        return _newest_first(request, spider_or_404(name).runs.all(), query)

    @call("startRun", status=201, waits=True, keeps_key=True)
    def post(self, request: Request, name: str, body: shapes.RunRequest) -> ShownRun:
        """Start a run. A repeated Idempotency-Key gives the same run, as it is now, for as long as the run is kept."""
        run = services.start_run(
            spider_or_404(name).latest_version(),
            body.get("params", {}),
            cast(User, request.user),
            idempotency_key=request.headers.get("Idempotency-Key") or None,
            full=body.get("full", False),
        )
        return _shown(run.pk)


class RunDetail(APIView):
    @call("getRun", waits=True)
    def get(self, request: Request, run_id: int) -> ShownRun:
        """Read a run."""
        return _shown(run_id)

    @call("deleteRun")
    def delete(self, request: Request, run_id: int) -> None:
        """Delete a run and its items."""
        run = run_or_404(run_id)
        delete_runs(run.spider, [run])


class RunControl(APIView):
    @call("{action}Run", waits=True)
    def post(self, request: Request, run_id: int, action: Annotated[str, one_of(CONTROLS)]) -> ShownRun:
        """{Action} a run. `retry` reopens it for its failed pages. `accept` and `discard` settle a held run."""
        return _shown(CONTROLS[action](run_or_404(run_id).pk, request.user.get_username()).pk)


class RunPages(APIView):
    @call("listPages")
    def get(self, request: Request, run_id: int, query: shapes.PageFilter) -> Listing[shapes.ShownPage]:
        """List a run's pages. Each failed or skipped one has its reason."""
        run, after = run_or_404(run_id), id_cursor(request.GET, default=0)
        state, cause = query.get("state", ""), query.get("cause", "")
        return listing(
            request,
            lambda limit: list_pages(run, state=state, cause=cause, after=after, limit=limit),
            lambda page: page.pk,
            page_as_json,
        )


class PageSource(APIView):
    @call("getPageSource")
    def get(self, request: Request, run_id: int, page_id: int) -> Annotated[HttpResponseBase, Media("text/plain")]:
        """Read a page as it was stored, decoded."""
        return views.page_source(request, run_id, page_id)


class RunLog(APIView):
    @call("listLogLines")
    def get(self, request: Request, run_id: int) -> Listing[shapes.ShownLogLine]:
        """Read a run's log, oldest first."""
        return by_id(request, run_or_404(run_id).log, lambda one: {"at": one.at, "level": one.level, "text": one.text})
