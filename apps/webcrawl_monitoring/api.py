from dataclasses import asdict

from django.http import Http404, HttpResponse
from prometheus_client import generate_latest
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webcrawl.rules.errors import suggest_name
from webcrawl.rules.values import clean_text
from webcrawl.web.api import paged
from webcrawl.web.query import MAX_ID, choice, id_cursor
from webcrawl_monitoring import cluster, overview, trends
from webcrawl_monitoring.metrics import Metrics
from webcrawl_monitoring.troubles.base import Kind, Severity, Trouble
from webcrawl_monitoring.views.home import all_troubles
from webcrawl_runs import nodes
from webcrawl_spiders.installed import list_plugins
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.services import server_spiders


class TroubleList(APIView):
    def get(self, request: Request) -> Response:
        kind, severity = (
            choice(request.GET, "kind", list(map(str, Kind))),
            choice(request.GET, "severity", list(map(str, Severity))),
        )
        troubles = [one for one in all_troubles() if kind in ("", one.kind) and severity in ("", one.severity)]
        names: dict[int | None, str] = dict(server_spiders().values_list("pk", "name"))

        def show(trouble: Trouble) -> dict[str, object]:
            shown = dict(vars(trouble))
            shown["spider"] = names.get(shown.pop("spider_id"))
            return shown

        return Response({"results": list(map(show, troubles)), "next": None})


class Status(APIView):
    def get(self, request: Request) -> Response:
        return Response({"troubles": len(all_troubles()), **asdict(overview.figures())})


class SpiderTrends(APIView):
    def get(self, request: Request, name: str) -> Response:
        spider, dataset = spider_or_404(name), clean_text(request.GET.get("dataset", ""))
        runs = trends.ended_runs(spider, dataset, before=id_cursor(request.GET, default=MAX_ID))
        response = paged(
            request,
            lambda limit: list(runs[:limit]),
            lambda run: run.pk,
            lambda run: asdict(trends.point_of(run)) | {"dataset": run.dataset},
        )
        response.data["total_cost"] = asdict(trends.total_cost(spider))
        return response


class MetricsText(APIView):
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(Metrics(all_troubles())), "text/plain; version=0.0.4; charset=utf-8")


class NodeList(APIView):
    def get(self, request: Request) -> Response:
        about = {"has_scheduler": nodes.has_scheduler(), "unserved_pools": cluster.unserved_pools()}
        return Response({"results": list(map(asdict, cluster.node_states())), "next": None, **about})


class NodeControl(APIView):
    def post(self, request: Request, node_id: str, action: str) -> Response:
        if action not in nodes.CONTROLS:
            raise Http404(f"A node has no control {action!r}. {suggest_name(action, nodes.CONTROLS)}")
        nodes.CONTROLS[action](cluster.node_or_404(node_id))
        state = next((asdict(node) for node in cluster.node_states() if node.id == node_id), None)
        return Response(state, 200 if state else 204)


class PluginList(APIView):
    def get(self, request: Request) -> Response:
        return Response({"results": list(map(asdict, list_plugins())), "next": None})
