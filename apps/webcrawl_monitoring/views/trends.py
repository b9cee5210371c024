from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webcrawl.rules.values import clean_text
from webcrawl.web.query import MAX_ID, id_cursor
from webcrawl_monitoring import charts
from webcrawl_monitoring.trends import ended_runs, point_of, total_cost
from webcrawl_monitoring.troubles.runs import params_label
from webcrawl_spiders.lookups import spider_or_404

RUNS_PER_PAGE = 50
SHOWN_DATASETS = 200


def trends(request: HttpRequest, name: str) -> HttpResponse:
    spider, dataset = spider_or_404(name), clean_text(request.GET.get("dataset", ""))
    runs = list(ended_runs(spider, dataset, before=id_cursor(request.GET, default=MAX_ID))[: RUNS_PER_PAGE + 1])
    points = [point_of(run) for run in reversed(runs[:RUNS_PER_PAGE])]
    fields = charts.field_names(points)
    datasets = spider.datasets.order_by("-pk").values_list("name", "params")[:SHOWN_DATASETS]
    context = {
        "spider": spider,
        "dataset": dataset,
        "datasets": [(key, params_label(params) or "no params") for key, params in datasets],
        "points": points,
        "states": sorted({point.state for point in points}),
        "health": charts.health_charts(points),
        "costs": charts.cost_charts(points),
        "fills": [charts.fill_chart(field, points) for field in fields[: charts.MOST_FIELDS]],
        "more_fields": len(fields[charts.MOST_FIELDS :]),
        "total": total_cost(spider),
        "cursor": runs[-2].pk if len(runs) > RUNS_PER_PAGE else None,
    }
    return render(request, "monitoring/trends.html", context)
