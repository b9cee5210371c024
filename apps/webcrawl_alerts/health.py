from webcrawl_alerts.models import Channel
from webcrawl_monitoring.troubles.base import Kind, Severity, Trouble


def channel_troubles() -> list[Trouble]:
    return [
        Trouble(
            kind=Kind.CHANNEL_DEAD,
            subject=str(pk),
            severity=Severity.CRITICAL,  # It hides every other alert from those who rely on it.
            title=f"The alert channel {name} cannot deliver",
            text=error,
            remedy="Check the channel",
            path="/admin/channels/",
        )
        for pk, name, error in Channel.objects.filter(is_dead=True).order_by("name").values_list("pk", "name", "error")
    ]
