from typing import cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.errors import RulesError
from webcrawl.rules.loading import load_rules
from webcrawl.web.display import cells
from webcrawl.web.query import number
from webcrawl_accounts.models import User
from webcrawl_repairs import services
from webcrawl_runs.bodies import stored_response
from webcrawl_runs.lookups import run_or_404
from webcrawl_runs.models import Page
from webcrawl_spiders.editor import frames

_COLUMNS = ["before", "broken", "mended"]


@xframe_options_sameorigin
def evidence(request: HttpRequest, run_id: int, side: str) -> HttpResponse:
    run = run_or_404(run_id)
    page = Page.objects.filter(pk=run.report.evidence.get(side, 0)).first()
    if not (response := page and stored_response(page, run.spider_id)):
        return render(request, "repairs/no_page.html", status=404)
    rules = load_rules(run.version.text).rules
    return frames.frame(request, frames.show(response, Reading(rules.source.encoding), rules.runtime).key)


def propose(request: HttpRequest, run_id: int) -> HttpResponse:
    """A POST, since it may fetch pages."""
    run = run_or_404(run_id)
    if request.method != "POST":
        return redirect("run", run_id)
    version = run.spider.latest_version()
    try:
        repair = services.propose(run, version)
    except (Conflict, RulesError) as error:
        messages.error(request, str(error))
        return redirect("run", run_id)
    mends = [(mend, [(one.url, cells(vars(one), _COLUMNS, [])) for one in mend.examples]) for mend in repair.mends]
    return render(request, "repairs/proposal.html", {"run": run, "version": version, "repair": repair, "mends": mends})


@require_POST
def apply(request: HttpRequest, run_id: int) -> HttpResponse:
    form = request.POST
    based_on = int(number(form, "based_on", default=0, least=0, most=2**31 - 1)) or None
    try:
        again = services.read_again(
            run_or_404(run_id), cast(User, request.user), rules=form.get("rules"), based_on=based_on
        )
    except (Conflict, RulesError) as error:
        messages.error(request, str(error))
        return redirect("run", run_id)
    return redirect("run", again.pk)
