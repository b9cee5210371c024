from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from prometheus_client import generate_latest
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_place, call, listing
from webcrawl.web.query import MAX_ID, id_cursor
from webcrawl.web.shapes import Answer, Json, Listing, Query, one_of, picked
from webcrawl_monitoring import cluster, overview, trends
from webcrawl_monitoring.cluster import NodeState
from webcrawl_monitoring.metrics import Metrics
from webcrawl_monitoring.troubles.base import Kind, Severity
from webcrawl_monitoring.views.home import all_troubles
from webcrawl_runs import nodes
from webcrawl_spiders.installed import Plugin, list_plugins
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.services import server_spiders


class TroubleFilter(Query, total=False):
    kind: Annotated[str, one_of(Kind)]
    severity: Annotated[str, one_of(Severity)]


class ShownTrouble(Answer):
    kind: Annotated[str, one_of(Kind)]
    subject: str
    severity: Annotated[str, one_of(Severity)]
    title: str
    text: str
    remedy: str
    path: str
    """The page that shows it."""
    spider: str | None


class ServerStatus(Answer):
    troubles: int
    spiders: int
    records: int
    running: int
    queued: int
    waiting_pages: int
    pages_per_second: float
    workers: int


class TrendFilter(Query, total=False):
    dataset: str


class TrendPoint(Answer):
    run: int
    state: str
    params: Json
    dataset: str
    finished_at: datetime | None
    items: int
    success_rate: float | None
    seconds: float
    fill: dict[str, float | None]
    cost: trends.Cost


class Trends(Listing[TrendPoint]):
    total_cost: trends.Cost


class Nodes(Listing[NodeState]):
    has_scheduler: bool
    unserved_pools: dict[str, int]
    """How many runs wait in each pool that has no worker."""


class TroubleList(APIView):
    @call("listTroubles")
    def get(self, request: Request, query: TroubleFilter) -> Listing[ShownTrouble]:
        """List what needs attention now."""
        names: dict[int | None, str] = dict(server_spiders().values_list("pk", "name"))
        wanted = (one for one in all_troubles() if all(getattr(one, key) == value for key, value in query.items()))
        return by_place(request, (picked(ShownTrouble, one, spider=names.get(one.spider_id)) for one in wanted))


class Status(APIView):
    @call("getStatus")
    def get(self, request: Request) -> ServerStatus:
        """Read the home page's figures."""
        return picked(ServerStatus, overview.figures(), troubles=len(all_troubles()))


class SpiderTrends(APIView):
    @call("listTrends")
    def get(self, request: Request, name: str, query: TrendFilter) -> Trends:
        """List the figures and costs of a spider's ended runs, newest first."""
        spider = spider_or_404(name)
        runs = trends.ended_runs(spider, query.get("dataset", ""), before=id_cursor(request.GET, default=MAX_ID))
        points = listing(
            request,
            lambda limit: list(runs[:limit]),
            lambda run: run.pk,
            lambda run: picked(TrendPoint, trends.point_of(run), dataset=run.dataset),
        )
        return {**points, "total_cost": trends.total_cost(spider)}


class MetricsText(APIView):
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(Metrics(all_troubles())), "text/plain; version=0.0.4; charset=utf-8")


class NodeList(APIView):
    @call("listWorkers")
    def get(self, request: Request) -> Nodes:
        """List the nodes and their worker processes."""
        found = by_place(request, cluster.node_states())
        return {**found, "has_scheduler": nodes.has_scheduler(), "unserved_pools": cluster.unserved_pools()}


class NodeControl(APIView):
    @call("{action}Worker")
    def post(self, request: Request, node_id: str, action: Annotated[str, one_of(nodes.CONTROLS)]) -> NodeState | None:
        """{Action} a node. A drained node takes no new work, and only a lost one can be forgotten."""
        nodes.CONTROLS[action](cluster.node_or_404(node_id))
        return next((node for node in cluster.node_states() if node.id == node_id), None)


class PluginList(APIView):
    @call("listPlugins")
    def get(self, request: Request) -> Listing[Plugin]:
        """List the installed plug-ins."""
        return by_place(request, list_plugins())
