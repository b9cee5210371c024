from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.web.query import BadInput, choice
from webcrawl_alerts import channels
from webcrawl_alerts.lookups import channel_or_404, origin_of
from webcrawl_alerts.models import Channel
from webcrawl_alerts.sending import send_test
from webcrawl_alerts.transports import TRANSPORTS

_TAKES = {"info": "Everything", "warning": "Warnings and worse", "critical": "Only what is critical"}


def channel_list(request: HttpRequest) -> HttpResponse:
    waiting = channels.waiting_by_channel()
    rows = [
        (one, TRANSPORTS[one.type].title, channels.place_of(one), _TAKES[one.least_severity], waiting.get(one.pk))
        for one in channels.all_channels()
    ]
    return render(request, "alerts/channels.html", {"rows": rows})


def channel_form(request: HttpRequest, channel_id: int | None = None) -> HttpResponse:
    old = Channel() if channel_id is None else channel_or_404(channel_id)
    kind = old.type or choice(request.GET, "type", TRANSPORTS) or "email"
    boxes, error = TRANSPORTS[kind].boxes, None
    typed = {
        "name": old.name,
        "least_severity": old.least_severity,
        **(channels.masked_settings(old) if old.pk else {}),
    }
    if request.method == "POST":
        typed = {key: request.POST.get(key, "") for key in ("name", "least_severity", *(box.name for box in boxes))}
        given = {**typed, "type": kind, "settings": {box.name: typed[box.name] for box in boxes}}
        try:
            saved = channels.save_channel(old, given, origin_of(request))
        except (BadInput, Conflict) as refusal:
            error = refusal
        else:
            messages.success(request, f"Saved {saved.name}.")
            is_ok = "test" not in request.POST or _test(request, saved)
            return redirect("channels") if is_ok else redirect("channel", saved.pk)
    context = {
        "channel": old,
        "kind": kind,
        "transport": TRANSPORTS[kind],
        "transports": TRANSPORTS,
        "boxes": [(box, typed.get(box.name, "")) for box in boxes],
        "typed": typed,
        "takes": _TAKES,
        "origin": settings.PUBLIC_URL or origin_of(request),
        "error": error,
    }
    return render(request, "alerts/channel.html", context, status=400 if error else 200)


@require_POST
def try_channel(request: HttpRequest, channel_id: int) -> HttpResponse:
    _test(request, channel_or_404(channel_id))
    return redirect("channels")


def delete(request: HttpRequest, channel_id: int) -> HttpResponse:
    channel = channel_or_404(channel_id)
    if request.method != "POST":
        context = {"channel": channel, "waiting": channels.waiting_by_channel().get(channel.pk)}
        return render(request, "alerts/delete_channel.html", context)
    channel.delete()
    messages.success(request, f"Deleted {channel.name}.")
    return redirect("channels")


def _test(request: HttpRequest, channel: Channel) -> bool:
    is_ok, message = send_test(channel)
    messages.add_message(request, messages.SUCCESS if is_ok else messages.ERROR, f"{channel.name}: {message}")
    return is_ok
