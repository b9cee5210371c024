from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl_monitoring import cluster
from webcrawl_runs import nodes
from webcrawl_runs.models import Run
from webcrawl_spiders.installed import list_plugins

SHOWN_RUNS = 6


def workers(request: HttpRequest) -> HttpResponse:
    states = cluster.node_states()
    shown = Run.objects.filter(pk__in=[run for node in states for run in node.runs[:SHOWN_RUNS]])
    names = dict(shown.values_list("pk", "spider__name"))
    rows = [
        (node, [(run, names.get(run)) for run in node.runs[:SHOWN_RUNS]], len(node.runs[SHOWN_RUNS:]))
        for node in states
    ]
    context = {"rows": rows, "unserved": cluster.unserved_pools(), "has_scheduler": nodes.has_scheduler()}
    return render(request, "monitoring/workers.html", context)


@require_POST
def control(request: HttpRequest, node_id: str, action: str) -> HttpResponse:
    if action not in nodes.CONTROLS:
        raise Http404
    try:
        nodes.CONTROLS[action](cluster.node_or_404(node_id))
    except Conflict as error:
        messages.error(request, str(error))
    return redirect("workers")


def plugins(request: HttpRequest) -> HttpResponse:
    return render(request, "monitoring/plugins.html", {"plugins": list_plugins()})
