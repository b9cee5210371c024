from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from webcrawl_datasets.models import Dataset
from webcrawl_monitoring.troubles.base import Severity
from webcrawl_spiders.models import Spider

SEVERITIES = [one.value for one in Severity]
"""From the least to the worst."""


class Channel(models.Model):
    name = models.CharField(max_length=64, unique=True)
    type = models.CharField(max_length=20)
    encrypted_settings = models.TextField()
    least_severity = models.CharField(max_length=8, default=Severity.INFO.value)
    origin = models.TextField(default="")
    """The server's address as the admin who saved the channel saw it."""

    due_at = models.DateTimeField(db_default=Now())
    """The next attempt. During one, the end of its lease."""
    holder = models.CharField(max_length=32, default="")
    failures = models.IntegerField(default=0)
    is_dead = models.BooleanField(default=False)
    error = models.TextField(default="")
    sent_at = models.DateTimeField(null=True)

    def takes(self, severity: str) -> bool:
        return SEVERITIES.index(severity) >= SEVERITIES.index(self.least_severity)


class Alert(models.Model):
    """A user's own, on a spider's changes."""

    spider = models.ForeignKey(Spider, models.CASCADE, related_name="alerts")
    when = models.CharField(max_length=10)
    field = models.TextField(default="")
    amount = models.FloatField(null=True)
    unit = models.CharField(max_length=10, default="percent")
    only_field = models.TextField(default="")
    only_test = models.CharField(max_length=10, default="contains")
    only_value = models.TextField(default="")
    condition = models.TextField(default="")
    severity = models.CharField(max_length=8, default=Severity.INFO.value)
    channel = models.ForeignKey(Channel, models.SET_NULL, null=True, related_name="alerts")
    """None stands for all that take its severity."""
    enabled = models.BooleanField(default=True)
    problem = models.TextField(default="")
    """Why it could not judge the last run."""
    matched_at = models.DateTimeField(null=True)


class Bookmark(models.Model):
    """How far an alert has read a dataset's changes. Without one, it begins after the first run."""

    FIRST = 1

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="bookmarks")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    generation = models.IntegerField(default=FIRST)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["alert", "dataset"], name="alert_reads_a_dataset_once")]


class Incident(models.Model):
    """A trouble from its start to its end. What an alert matched in one run is one too, and ends as it begins."""

    CHANGES = "changes"

    kind = models.CharField(max_length=30)
    subject = models.TextField()
    severity = models.CharField(max_length=8)
    title = models.TextField()
    text = models.TextField()
    remedy = models.TextField()
    path = models.TextField()
    spider = models.ForeignKey(Spider, models.CASCADE, null=True, related_name="incidents")
    opened_at = models.DateTimeField(db_default=Now())
    missed_at = models.DateTimeField(null=True)
    """Since when its trouble has not been seen."""
    closed_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "subject"], condition=Q(closed_at=None), name="trouble_opens_once")
        ]


class Message(models.Model):
    """The outbox, and then the record of who was told."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="messages", db_index=False)
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="messages", db_index=False)
    is_recovery = models.BooleanField(default=False)
    state = models.CharField(max_length=7, choices=State, default=State.WAITING)
    error = models.TextField(default="")
    created_at = models.DateTimeField(db_default=Now())
    sent_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["incident", "channel", "is_recovery"], name="told_once")]
        indexes = [models.Index(fields=["channel", "state", "sent_at"], name="message_by_channel")]


class Mute(models.Model):
    """Of an incident, a spider or a built-in kind. With none of them, of everything."""

    incident = models.ForeignKey(Incident, models.CASCADE, null=True, related_name="+")
    spider = models.ForeignKey(Spider, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=30, default="")
    until = models.DateTimeField(null=True)
