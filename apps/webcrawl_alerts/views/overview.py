"""The Alerts page, its mutes and its history."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webcrawl.web.query import MAX_ID, BadInput, id_cursor, number
from webcrawl_alerts import muting
from webcrawl_alerts.channels import all_channels
from webcrawl_alerts.lookups import alerts_of, incident_or_404, incidents_of
from webcrawl_alerts.matching import describe
from webcrawl_alerts.models import Mute
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.services import server_spiders

ROWS = 30
_TIMES = {3600: "for an hour", 28800: "for 8 hours", 86400: "for a day", 604800: "for a week", 0: "until undone"}


def overview(request: HttpRequest) -> HttpResponse:
    still_open, silence, off = incidents_of("").filter(closed_at=None), muting.Silence(), muting.kinds_turned_off()
    page = Paginator(alerts_of("").order_by("spider__name", "pk"), ROWS).get_page(request.GET.get("page"))
    context = {
        "channels": list(all_channels()),
        "incidents": [(one, silence.covers(one)) for one in still_open[:ROWS]],
        "open_count": still_open.count(),
        "page": page,
        "alerts": [(one, describe(one)) for one in page],
        "mutes": muting.active_mutes().filter(kind=""),
        "kinds": [(kind, about, kind not in off) for kind, about in muting.BUILT_IN.items()],
        "names": server_spiders().order_by("name").values_list("name", flat=True),
        "times": _TIMES,
    }
    return render(request, "alerts/overview.html", context)


def history(request: HttpRequest) -> HttpResponse:
    rows = incidents_of(request.GET.get("spider", "")).filter(pk__lt=id_cursor(request.GET, default=MAX_ID))
    listed = list((rows.filter(closed_at=None) if request.GET.get("state") == "open" else rows)[: ROWS + 1])
    silence, cursor = muting.Silence(), listed[ROWS - 1].pk if len(listed) > ROWS else None
    incidents = [(one, not one.closed_at and silence.covers(one)) for one in listed[:ROWS]]
    return render(request, "alerts/history.html", {"incidents": incidents, "cursor": cursor, "times": _TIMES})


@require_POST
def turn_kinds(request: HttpRequest) -> HttpResponse:
    muting.turn_kinds({kind: kind in request.POST for kind in muting.BUILT_IN})
    messages.success(request, "Saved the built-in alerts.")
    return redirect("alerts")


@require_POST
def mute(request: HttpRequest) -> HttpResponse:
    incident_id = int(number(request.POST, "incident", default=0, least=0, most=2**53))
    name = request.POST.get("spider", "").replace("\0", "")
    try:
        muting.mute(
            incident=incident_or_404(incident_id) if incident_id else None,
            spider=spider_or_404(name) if name else None,
            seconds=number(request.POST, "seconds", default=0, least=0, most=muting.MAX_SECONDS) or None,
        )
    except BadInput as refusal:
        messages.error(request, str(refusal))
    return redirect("alerts")


@require_POST
def unmute(request: HttpRequest, mute_id: int) -> HttpResponse:
    Mute.objects.filter(pk=mute_id).delete()
    return redirect("alerts")
