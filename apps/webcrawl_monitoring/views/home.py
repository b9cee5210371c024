from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webcrawl_alerts.health import channel_troubles
from webcrawl_monitoring import overview
from webcrawl_monitoring.troubles.base import Trouble, by_severity
from webcrawl_monitoring.troubles.current import current_troubles

TROUBLES_PER_PAGE = 30
SHOWN_ROWS = 6


def all_troubles() -> list[Trouble]:
    return by_severity([*channel_troubles(), *current_troubles()])


def home(request: HttpRequest) -> HttpResponse:
    context = {
        "page": Paginator(all_troubles(), TROUBLES_PER_PAGE).get_page(request.GET.get("page")),
        "figures": overview.figures(),
        "runs": overview.latest_runs(SHOWN_ROWS),
        "schedules": overview.next_schedules(SHOWN_ROWS),
    }
    return render(request, "monitoring/home.html", context)
