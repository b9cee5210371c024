from typing import Annotated, cast

from django.http import Http404, HttpResponseBase
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.rules.repair.outcome import Mend, Refusal
from webcrawl.web.calls import call
from webcrawl.web.shapes import Answer, Body, Media, one_of
from webcrawl_accounts.models import User
from webcrawl_repairs import services
from webcrawl_runs.lookups import run_or_404
from webcrawl_runs.models import Page
from webcrawl_runs.shapes import ShownRun, run_as_json
from webcrawl_runs.views import page_source


class ProposedRepair(Answer):
    rules: str
    based_on: int
    mends: list[Mend]
    refusals: list[Refusal]


class ChosenRepair(Body, total=False):
    rules: str
    """YAML, saved as a new version. Without it, the current version reads the pages."""
    based_on: int
    """The version that was edited. If it is no longer the current one, the answer is 409."""


class Evidence(APIView):
    @call("getEvidence{Action}")
    def get(
        self, request: Request, run_id: int, side: Annotated[str, one_of(("before", "after"))]
    ) -> Annotated[HttpResponseBase, Media("text/plain")]:
        """Read a page from {action} a site broke. `after` is the held run's, and `before` the last good run's."""
        page = Page.objects.filter(pk=run_or_404(run_id).report.evidence.get(side, 0)).first()
        if page is None:
            raise Http404(f"Run {run_id} has no such page as evidence.")
        return page_source(request, page.run_id, page.pk)


class Proposal(APIView):
    @call("proposeRepair", fetches=True)
    def post(self, request: Request, run_id: int) -> ProposedRepair:
        """Propose rules that read a held run's pages. Nothing is saved."""
        version = (run := run_or_404(run_id)).spider.latest_version()
        repair = services.propose(run, version)
        return {"rules": repair.text, "based_on": version.number, "mends": repair.mends, "refusals": repair.refusals}


class Application(APIView):
    @call("applyRepair", status=201, waits=True)
    def post(self, request: Request, run_id: int, body: ChosenRepair) -> ShownRun:
        """Start a run on a held run's stored pages."""
        return run_as_json(services.read_again(run_or_404(run_id), cast(User, request.user), **body), "")
