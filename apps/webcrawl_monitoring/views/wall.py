"""The status wall: its page, and the websocket that keeps it current."""

from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from webcrawl.rules.values import dump_json
from webcrawl_monitoring import overview
from webcrawl_monitoring.views.home import all_troubles
from webcrawl_runs.consumers import SnapshotConsumer
from webcrawl_runs.live import Hub

POLL_SECONDS = 2.0
SHOWN_TROUBLES = 4
SHOWN_RUNS = 6
REGIONS = ("verdict", "figures", "troubles", "runs")


def _context() -> dict[str, Any]:
    troubles = all_troubles()
    return {
        "count": len(troubles),
        "troubles": troubles[:SHOWN_TROUBLES],
        "more": len(troubles[SHOWN_TROUBLES:]),
        "figures": overview.figures(),
        "runs": overview.latest_runs(SHOWN_RUNS),
        "schedules": overview.next_schedules(SHOWN_RUNS),
    }


def wall(request: HttpRequest) -> HttpResponse:
    return render(request, "monitoring/wall.html", _context())


def _poll(known: dict[int, object]) -> dict[int, tuple[object, str]]:
    context = _context()
    html = {region: render_to_string(f"monitoring/wall/{region}.html", context) for region in REGIONS}
    snapshot = dump_json({"troubles": context["count"], **asdict(context["figures"]), "html": html})
    return {key: (snapshot, snapshot) for key, before in known.items() if before != snapshot}


class WallConsumer(SnapshotConsumer):
    hub = Hub(_poll, POLL_SECONDS)
