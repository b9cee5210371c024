from typing import Any, cast

from django.http import Http404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webcrawl.web.api import body_of, paged
from webcrawl.web.query import MAX_ID, BadInput, choice, id_cursor
from webcrawl_accounts.models import User
from webcrawl_alerts import alerts, channels, muting
from webcrawl_alerts.lookups import alert_or_404, alerts_of, channel_or_404, incident_or_404, incidents_of, origin_of
from webcrawl_alerts.matching import describe
from webcrawl_alerts.models import Alert, Channel, Incident, Mute
from webcrawl_alerts.sampling import Sample
from webcrawl_alerts.sending import send_test
from webcrawl_alerts.watching import preview
from webcrawl_spiders.lookups import spider_or_404

_ALERT_KEYS: dict[str, Any] = {
    **dict.fromkeys((*alerts.TEXTS, "spider", "channel", "key", "description", "problem", "matched_at"), str),
    "amount": float,
    "enabled": bool,
    "id": int,
}
_CHANNEL_KEYS: dict[str, Any] = {
    **dict.fromkeys(("name", "type", "least_severity", "error", "sent_at"), str),
    "settings": dict,
    "id": int,
    "is_dead": bool,
}
"""Both take what GET gave, too."""


def _picked(row: Any, *names: str) -> dict[str, Any]:
    return {"id": row.pk, **{name: getattr(row, name) for name in names}}


def _alert(one: Alert) -> dict[str, Any]:
    about = {"spider": one.spider.name, "description": describe(one), "channel": one.channel and one.channel.name}
    return _picked(one, *alerts.TEXTS, "amount", "enabled", "problem", "matched_at") | about


def _channel(request: Request, one: Channel) -> dict[str, Any]:
    settings = channels.masked_settings(one) if cast(User, request.user).is_admin else None
    return _picked(one, "name", "type", "least_severity", "is_dead", "error", "sent_at") | {"settings": settings}


def _incident(one: Incident) -> dict[str, Any]:
    messages = [
        _picked(message, "is_recovery", "state", "error", "sent_at") | {"channel": message.channel.name}
        for message in one.messages.all()
    ]
    shown = _picked(one, "kind", "severity", "title", "text", "remedy", "path", "opened_at", "closed_at")
    return shown | {"spider": one.spider and one.spider.name, "messages": messages}


def _mute(one: Mute) -> dict[str, Any]:
    scope = {"incident": one.incident_id, "spider": one.spider and one.spider.name, "kind": one.kind or None}
    return _picked(one, "until") | scope


def _oldest_first(request: Request, rows: Any, show: Any) -> Response:
    following = rows.filter(pk__gt=id_cursor(request.GET, default=0))
    return paged(request, lambda limit: list(following[:limit]), lambda one: one.pk, show)


def _new_alert(body: dict[str, Any]) -> Alert:
    if not body.get("spider"):
        raise BadInput("spider", "Name the spider whose changes to watch.")
    return Alert(spider=spider_or_404(body["spider"]))


class AlertList(APIView):
    def get(self, request: Request) -> Response:
        return _oldest_first(request, alerts_of(request.GET.get("spider", "")), _alert)

    def post(self, request: Request) -> Response:
        body = body_of(request, **_ALERT_KEYS)
        return Response(_alert(alerts.save_alert(_new_alert(body), body, cast(User, request.user))), 201)


class AlertDetail(APIView):
    def get(self, request: Request, alert_id: int) -> Response:
        return Response(_alert(alert_or_404(alert_id)))

    def put(self, request: Request, alert_id: int) -> Response:
        body, old = body_of(request, **_ALERT_KEYS), alert_or_404(alert_id)
        if body.get("spider", old.spider.name) != old.spider.name:
            raise BadInput("spider", "An alert's spider cannot change. Add another alert.")
        return Response(_alert(alerts.save_alert(old, body, cast(User, request.user))))

    patch = put

    def delete(self, request: Request, alert_id: int) -> Response:
        alert_or_404(alert_id).delete()
        return Response(status=204)


class AlertPreview(APIView):
    def post(self, request: Request) -> Response:
        body = body_of(request, **_ALERT_KEYS)
        alert = alerts.edited(_new_alert(body), body)
        found = preview(alert, Sample(alert.spider), gets_key="key" in body)
        first = list(map(vars, found.first))
        return Response({"runs": found.runs, "count": found.count, "first": first, "problem": found.problem})


class BuiltIn(APIView):
    def get(self, request: Request) -> Response:
        off = muting.kinds_turned_off()
        return Response({kind: kind not in off for kind in muting.BUILT_IN})

    def put(self, request: Request) -> Response:
        muting.turn_kinds(body_of(request, **dict.fromkeys(muting.BUILT_IN, bool)))
        return self.get(request)

    patch = put


class IncidentList(APIView):
    def get(self, request: Request) -> Response:
        rows = incidents_of(request.GET.get("spider", "")).filter(pk__lt=id_cursor(request.GET, default=MAX_ID))
        if state := choice(request.GET, "state", ("open", "closed")):
            rows = rows.filter(closed_at__isnull=state == "open")
        return paged(request, lambda limit: list(rows[:limit]), lambda one: one.pk, _incident)


class MuteList(APIView):
    def get(self, request: Request) -> Response:
        return _oldest_first(request, muting.active_mutes(), _mute)

    def post(self, request: Request) -> Response:
        body = body_of(request, incident=int, spider=str, kind=str, seconds=float)
        made = muting.mute(
            incident=incident_or_404(body["incident"]) if "incident" in body else None,
            spider=spider_or_404(body["spider"]) if "spider" in body else None,
            kind=choice(body, "kind", muting.BUILT_IN),
            seconds=body.get("seconds"),
        )
        return Response(_mute(made), 201)


class MuteDetail(APIView):
    def delete(self, request: Request, mute_id: int) -> Response:
        if not Mute.objects.filter(pk=mute_id).delete()[0]:
            raise Http404(f"There is no mute {mute_id}. It may have ended.")
        return Response(status=204)


class ChannelList(APIView):
    def get(self, request: Request) -> Response:
        return _oldest_first(request, channels.all_channels(), lambda one: _channel(request, one))

    def post(self, request: Request) -> Response:
        saved = channels.save_channel(Channel(), body_of(request, **_CHANNEL_KEYS), origin_of(request))
        return Response(_channel(request, saved), 201)


class ChannelDetail(APIView):
    def get(self, request: Request, channel_id: int) -> Response:
        return Response(_channel(request, channel_or_404(channel_id)))

    def put(self, request: Request, channel_id: int) -> Response:
        body = body_of(request, **_CHANNEL_KEYS)
        return Response(_channel(request, channels.save_channel(channel_or_404(channel_id), body, origin_of(request))))

    patch = put

    def delete(self, request: Request, channel_id: int) -> Response:
        channel_or_404(channel_id).delete()
        return Response(status=204)


class ChannelTest(APIView):
    def post(self, request: Request, channel_id: int) -> Response:
        is_ok, message = send_test(channel_or_404(channel_id))
        return Response({"ok": is_ok, "message": message})
