from django.db.models import Prefetch, QuerySet
from django.http import Http404, HttpRequest

from webcrawl_alerts.models import Alert, Channel, Incident, Message


def alerts_of(spider: str) -> QuerySet[Alert]:
    """Of every spider, if none is named."""
    alerts = Alert.objects.select_related("spider", "channel").order_by("pk")
    return alerts.filter(spider__name=spider.replace("\0", "")) if spider else alerts


def incidents_of(spider: str) -> QuerySet[Incident]:
    """The newest first, with their messages."""
    messages = Prefetch("messages", Message.objects.select_related("channel").order_by("pk"))
    incidents = Incident.objects.select_related("spider").prefetch_related(messages).order_by("-pk")
    return incidents.filter(spider__name=spider.replace("\0", "")) if spider else incidents


def alert_or_404(alert_id: int) -> Alert:
    if alert := alerts_of("").filter(pk=alert_id).first():
        return alert
    raise Http404(f"There is no alert {alert_id}. It may have been deleted.")


def incident_or_404(incident_id: int) -> Incident:
    if incident := incidents_of("").filter(pk=incident_id).first():
        return incident
    raise Http404(f"There is no incident {incident_id}. Old ones are removed.")


def channel_or_404(channel_id: int) -> Channel:
    if channel := Channel.objects.filter(pk=channel_id).first():
        return channel
    raise Http404(f"There is no channel {channel_id}. It may have been deleted.")


def origin_of(request: HttpRequest) -> str:
    """Only of an admin's request: anyone can send a Host header."""
    return request.build_absolute_uri("/").rstrip("/")
