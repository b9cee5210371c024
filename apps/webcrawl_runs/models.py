"""The tables that a crawl writes thousands of rows a second to have no foreign key constraints.

Postgres checks each with a trigger per row. `webcrawl_crawling.deleting` removes their rows instead.
"""

from typing import Any

from django.conf import settings
from django.db import models

from webcrawl.db.fields import JsonText
from webcrawl.engine.sharing import Holder
from webcrawl.rules.schema import DEFAULT_POOL
from webcrawl_runs.report import Report
from webcrawl_spiders.models import Spider, Version

UNCHECKED: dict[str, Any] = {"on_delete": models.DO_NOTHING, "db_constraint": False, "db_index": False}


class Run(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PAUSED = "paused"
        SUCCEEDED = "succeeded"
        PARTIAL = "partial"
        HELD = "held"
        FAILED = "failed"
        CANCELLED = "cancelled"

    DUE = (State.QUEUED, State.RUNNING)
    ACTIVE = (*DUE, State.PAUSED)
    ACCEPTED = (State.SUCCEEDED, State.PARTIAL)
    CANARIES = "canaries"

    spider = models.ForeignKey(Spider, models.PROTECT, related_name="runs", db_index=False)
    version = models.ForeignKey(Version, models.PROTECT, related_name="runs")
    params = JsonText(default=dict)
    dataset = models.CharField(max_length=32)
    """A digest of the params. A spider's runs with the same one take turns."""
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    reason = models.TextField(default="")
    priority = models.IntegerField(default=0)
    pool = models.CharField(max_length=50, default=DEFAULT_POOL)
    max_shifts = models.IntegerField(default=1)
    """How many workers its limits leave work for."""
    foreground = models.BooleanField(default=False)
    """Worked by `webcrawl crawl`, never by a server's workers."""
    is_full = models.BooleanField(default=False)
    """Asked to fetch and parse everything, whatever earlier runs found."""
    replays = models.BigIntegerField(null=True)
    """An earlier run, whose stored pages stand in for the site's answers."""
    fetches_missing = models.BooleanField(default=False)
    """A replay that asks the site for the pages that are not stored."""
    pages_from = models.BigIntegerField(null=True)
    """The run that fetched the replayed pages, through any replays between. It tells how old they are."""
    went_on_from = JsonText(null=True)
    """An incremental run's `{since}`, and the generation whose keys it knew. A replay asks for the same pages."""
    is_canary = models.BooleanField(default=False)
    """Tries a version on a sample. Its `dataset` is CANARIES, so it neither waits for a real run nor stands for one."""
    output_pending = models.BooleanField(default=False)
    idempotency_key = models.CharField(max_length=255, null=True)
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    next_wake_at = models.DateTimeField(null=True)
    stopped_by = models.CharField(max_length=20, default="")
    complete = models.BooleanField(default=False)
    unswept = models.BooleanField(default=False, db_index=True)
    """Ended, with pages that the tick has yet to mark as skipped."""

    item_count = models.BigIntegerField(default=0)
    discovered = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)
    failed = models.BigIntegerField(default=0)
    skipped = models.BigIntegerField(default=0)
    report_data = JsonText(default=dict)

    class Meta:
        indexes = [models.Index(fields=["spider", "id"], name="run_by_spider")]
        constraints = [models.UniqueConstraint(fields=["spider", "idempotency_key"], name="run_is_started_once")]

    @property
    def waiting(self) -> int:
        return self.discovered - self.done - self.failed - self.skipped

    @property
    def counts(self) -> dict[str, int]:
        pages = {name: getattr(self, name) for name in ("discovered", "done", "failed", "skipped", "waiting")}
        return {"items": self.item_count, **pages}

    @property
    def report(self) -> Report:
        return Report.from_json(self.report_data)

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def can_repair(self) -> bool:
        return self.state in (self.State.HELD, self.State.FAILED) and not (self.foreground or self.is_canary)

    @property
    def can_retry(self) -> bool:
        has_failed = self.failed > 0 and self.state in (self.State.PARTIAL, self.State.HELD, self.State.FAILED)
        return has_failed and not (self.is_canary or self.is_offline)

    @property
    def is_offline(self) -> bool:
        return self.replays is not None and not self.fetches_missing


class Shift(models.Model):
    """The right to write to a run. Deleting the row takes it away."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="shifts")
    worker = models.CharField(max_length=64, db_index=True)
    leads = models.BooleanField()
    """It began as the run's only shift. The others only help."""
    expires_at = models.DateTimeField()
    trying_page_id = models.BigIntegerField(null=True)

    @property
    def holder(self) -> Holder:
        return Holder(f"shift {self.pk}", f"run {self.run_id}", self.run.priority)


class Node(models.Model):
    id = models.CharField(max_length=32, primary_key=True)
    hostname = models.TextField()
    pools = JsonText()
    version = models.TextField()
    key_mark = models.TextField()
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()
    is_draining = models.BooleanField(default=False)


class Worker(models.Model):
    name = models.CharField(max_length=64, primary_key=True)
    node = models.ForeignKey(Node, models.CASCADE, related_name="workers")
    pid = models.IntegerField()
    seen_at = models.DateTimeField()
    cpu_percent = models.FloatField()
    memory_bytes = models.BigIntegerField()


class Pulse(models.Model):
    """One row: when a scheduler last ticked."""

    seen_at = models.DateTimeField()


class Page(models.Model):
    class State(models.TextChoices):
        DEFERRED = "deferred"
        QUEUED = "queued"
        LEASED = "leased"
        DONE = "done"
        FAILED = "failed"
        SKIPPED = "skipped"

    WAITING = (State.DEFERRED, State.QUEUED, State.LEASED)

    run = models.ForeignKey(Run, related_name="pages", **UNCHECKED)
    request_digest = models.BinaryField()
    context_digest = models.BinaryField()
    url = models.TextField()
    host = models.TextField()
    request = JsonText(null=True)
    """Method, body, headers and the spider's meta. Cleared once the page is done."""
    parent = models.ForeignKey("self", null=True, related_name="+", **UNCHECKED)
    incomplete = models.BooleanField(db_default=False)

    state = models.CharField(max_length=10, choices=State)
    due_at = models.FloatField()
    leased_by = models.BigIntegerField(null=True)
    attempts = models.IntegerField(db_default=0)
    crashes = models.IntegerField(db_default=0)

    status = models.IntegerField(null=True)
    fetched_at = models.FloatField(null=True)
    response = JsonText(null=True)
    """The URL after redirects if it differs, the Content-Type, the Link header, and the ETag or Last-Modified."""
    body_digest = models.BinaryField(null=True)
    cause = models.TextField(db_default="")
    reason = models.TextField(db_default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "request_digest", "context_digest"], name="page_is_queued_once")
        ]
        indexes = [
            # State comes first so that no planner takes this for the index above, which serves other look-ups.
            models.Index(fields=["state", "run", "id"], name="page_by_state"),
            models.Index(fields=["run", "host", "due_at", "id"], condition=models.Q(state="queued"), name="page_queue"),
        ]

    @property
    def shown_state(self) -> str:
        return "waiting" if self.state in self.WAITING else self.state


class Mark(models.Model):
    """Something a run has seen: a chain's rows or link, a part of an `into`, or a `dedupe` key."""

    run = models.ForeignKey(Run, related_name="+", **UNCHECKED)
    digest = models.BinaryField()
    value = models.BinaryField()
    """The parked rows, or the position of the record that holds the key."""
    incomplete = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "digest"], name="mark_is_left_once")]


class Memory(models.Model):
    """What outlives a shift: cookies, robots.txt files and each host's pace."""

    run = models.ForeignKey(Run, related_name="+", **UNCHECKED)
    key = models.TextField()
    value = models.TextField()
    """JSON, encrypted if it is a credential."""
    revision = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="memory_has_one_value")]


class LogLine(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="log")
    at = models.DateTimeField(auto_now_add=True)
    level = models.CharField(max_length=10)
    text = models.TextField()


class Dictionary(models.Model):
    """A page of the site that its other pages are compressed against."""

    spider = models.ForeignKey(Spider, related_name="+", **UNCHECKED)
    data = models.BinaryField()


class Body(models.Model):
    spider = models.ForeignKey(Spider, related_name="+", **UNCHECKED)
    digest = models.BinaryField()
    dictionary = models.ForeignKey(Dictionary, related_name="+", **UNCHECKED)
    memo = models.TextField(null=True)
    """What the rules found in it. See `webcrawl.rules.memos`."""
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["spider", "digest"], name="body_is_stored_once")]
