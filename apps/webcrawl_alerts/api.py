from typing import cast

from django.http import Http404
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_id, call
from webcrawl.web.query import BadInput
from webcrawl.web.shapes import Listing, Outcome, outcome, picked
from webcrawl_accounts.models import User
from webcrawl_alerts import alerts, channels, muting, shapes
from webcrawl_alerts.lookups import alert_or_404, alerts_of, channel_or_404, incident_or_404, incidents_of, origin_of
from webcrawl_alerts.matching import describe
from webcrawl_alerts.models import Alert, Channel, Incident, Mute
from webcrawl_alerts.sampling import Sample
from webcrawl_alerts.sending import send_test
from webcrawl_alerts.shapes import AlertChange, ChannelChange, ShownAlert, ShownChannel, ShownIncident, ShownMute
from webcrawl_alerts.watching import preview
from webcrawl_spiders.lookups import spider_or_404


def _alert(one: Alert) -> ShownAlert:
    channel = one.channel and one.channel.name
    return picked(ShownAlert, one, spider=one.spider.name, description=describe(one), channel=channel)


def _channel(request: Request, one: Channel) -> ShownChannel:
    settings = channels.masked_settings(one) if cast(User, request.user).is_admin else None
    return picked(ShownChannel, one, settings=settings)


def _incident(one: Incident) -> ShownIncident:
    messages = [picked(shapes.SentMessage, message, channel=message.channel.name) for message in one.messages.all()]
    return picked(ShownIncident, one, spider=one.spider and one.spider.name, messages=messages)


def _mute(one: Mute) -> ShownMute:
    spider = one.spider and one.spider.name
    return picked(ShownMute, one, incident=one.incident_id, spider=spider, kind=one.kind or None)


def _new_alert(body: AlertChange) -> Alert:
    if not body.get("spider"):
        raise BadInput("spider", "Name the spider whose changes to watch.")
    return Alert(spider=spider_or_404(body["spider"]))


def _built_in() -> dict[str, bool]:
    off = muting.kinds_turned_off()
    return {kind: kind not in off for kind in muting.BUILT_IN}


class AlertList(APIView):
    @call("listAlerts")
    def get(self, request: Request, query: shapes.SpiderFilter) -> Listing[ShownAlert]:
        """List the alerts on changes."""
        return by_id(request, alerts_of(query.get("spider", "")), _alert)

    @call("createAlert", status=201)
    def post(self, request: Request, body: AlertChange) -> ShownAlert:
        """Watch a spider's changes."""
        return _alert(alerts.save_alert(_new_alert(body), body, cast(User, request.user)))


class AlertDetail(APIView):
    @call("getAlert")
    def get(self, request: Request, alert_id: int) -> ShownAlert:
        """Read an alert."""
        return _alert(alert_or_404(alert_id))

    @call("updateAlert")
    def put(self, request: Request, alert_id: int, body: AlertChange) -> ShownAlert:
        """Change an alert."""
        old = alert_or_404(alert_id)
        if body.get("spider", old.spider.name) != old.spider.name:
            raise BadInput("spider", "An alert's spider cannot change. Add another alert.")
        return _alert(alerts.save_alert(old, body, cast(User, request.user)))

    patch = put

    @call("deleteAlert")
    def delete(self, request: Request, alert_id: int) -> None:
        """Delete an alert."""
        alert_or_404(alert_id).delete()


class AlertPreview(APIView):
    @call("previewAlert")
    def post(self, request: Request, body: AlertChange) -> shapes.AlertMatches:
        """See what an alert would have matched in recent runs."""
        alert = alerts.edited(_new_alert(body), body)
        return picked(shapes.AlertMatches, preview(alert, Sample(alert.spider), gets_key="key" in body))


class BuiltIn(APIView):
    @call("getBuiltInAlerts")
    def get(self, request: Request) -> dict[str, bool]:
        """See which built-in alerts are on."""
        return _built_in()

    @call("updateBuiltInAlerts")
    def put(self, request: Request, body: shapes.BuiltInChange) -> dict[str, bool]:
        """Turn built-in alerts on or off."""
        muting.turn_kinds(body)
        return _built_in()

    patch = put


class IncidentList(APIView):
    @call("listIncidents")
    def get(self, request: Request, query: shapes.IncidentFilter) -> Listing[ShownIncident]:
        """List incidents and their messages, newest first."""
        rows = incidents_of(query.get("spider", ""))
        if "state" in query:
            rows = rows.filter(closed_at__isnull=query["state"] == "open")
        return by_id(request, rows, _incident, newest_first=True)


class MuteList(APIView):
    @call("listMutes")
    def get(self, request: Request) -> Listing[ShownMute]:
        """List the mutes that hold."""
        return by_id(request, muting.active_mutes(), _mute)

    @call("createMute", status=201)
    def post(self, request: Request, body: shapes.NewMute) -> ShownMute:
        """Mute an incident, a spider or a kind of alert."""
        incident = incident_or_404(body["incident"]) if "incident" in body else None
        spider = spider_or_404(body["spider"]) if "spider" in body else None
        kind, seconds = body.get("kind", ""), body.get("seconds")
        return _mute(muting.mute(incident=incident, spider=spider, kind=kind, seconds=seconds))


class MuteDetail(APIView):
    @call("deleteMute")
    def delete(self, request: Request, mute_id: int) -> None:
        """End a mute."""
        if not Mute.objects.filter(pk=mute_id).delete()[0]:
            raise Http404(f"There is no mute {mute_id}. It may have ended.")


class ChannelList(APIView):
    @call("listChannels")
    def get(self, request: Request) -> Listing[ShownChannel]:
        """List the channels that alerts go to."""
        return by_id(request, channels.all_channels(), lambda one: _channel(request, one))

    @call("createChannel", status=201)
    def post(self, request: Request, body: ChannelChange) -> ShownChannel:
        """Add a channel."""
        return _channel(request, channels.save_channel(Channel(), body, origin_of(request)))


class ChannelDetail(APIView):
    @call("getChannel")
    def get(self, request: Request, channel_id: int) -> ShownChannel:
        """Read a channel."""
        return _channel(request, channel_or_404(channel_id))

    @call("updateChannel")
    def put(self, request: Request, channel_id: int, body: ChannelChange) -> ShownChannel:
        """Change a channel."""
        return _channel(request, channels.save_channel(channel_or_404(channel_id), body, origin_of(request)))

    patch = put

    @call("deleteChannel")
    def delete(self, request: Request, channel_id: int) -> None:
        """Delete a channel."""
        channel_or_404(channel_id).delete()


class ChannelTest(APIView):
    @call("testChannel", fetches=True)
    def post(self, request: Request, channel_id: int) -> Outcome:
        """Send a test message."""
        return outcome(*send_test(channel_or_404(channel_id)))
