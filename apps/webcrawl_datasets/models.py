"""A dataset moves in generations, one for each accepted run. Rows of the next are unseen until it is published."""

from django.db import models

from webcrawl.db.fields import JsonText
from webcrawl_runs.models import UNCHECKED
from webcrawl_spiders.models import Spider


class Dataset(models.Model):
    spider = models.ForeignKey(Spider, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=32)
    """As `Run.dataset`: a digest of the params."""
    params = JsonText()
    generation = models.IntegerField(default=0)
    writer = models.CharField(max_length=32, default="")
    """Whoever began the next generation last. No other may go on with it."""
    key = JsonText(null=True)
    """The fields that the records are keyed by. Empty for pages' addresses, or whole records."""
    columns = JsonText(default=list)
    count = models.BigIntegerField(default=0)
    run_id = models.BigIntegerField(null=True)
    """The last accepted run, which may have been deleted since."""
    updated_at = models.FloatField(null=True)
    complete_at = models.FloatField(null=True)
    """When the last complete run ended. It saw every record that was there then."""
    baseline = JsonText(null=True)
    """What the checks compare a run with. See `webcrawl.rules.checks.Figures`."""
    since = JsonText(null=True)
    since_field = models.TextField(null=True)
    """The `incremental.field` that `since` is a value of."""
    has_gaps = models.BooleanField(default=False)
    """The last accepted run lost pages, or hit a limit."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["spider", "name"], name="dataset_is_made_once")]


class Update(models.Model):
    """What one accepted run did to a dataset."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="updates")
    generation = models.IntegerField()
    run_id = models.BigIntegerField(db_index=True)
    at = models.FloatField()
    added = models.BigIntegerField()
    changed = models.BigIntegerField()
    removed = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "generation"], name="generation_has_one_update")]


class Revision(models.Model):
    """A record as it was from generation `born` until `died`. Each is also one entry of the change feed."""

    class Kind(models.TextChoices):
        ADDED = "added"
        CHANGED = "changed"
        REMOVED = "removed"
        """Has no data, and dies as it is born."""
        MERGED = "merged"
        """Like a removal, but left out of the feed: a new `key` has made the record one with another."""

    dataset = models.ForeignKey(Dataset, related_name="revisions", **UNCHECKED)
    key = models.BinaryField()
    born = models.IntegerField()
    died = models.IntegerField(null=True)
    kind = models.CharField(max_length=7, choices=Kind)
    previous = models.ForeignKey("self", null=True, related_name="+", **UNCHECKED)
    position = models.BinaryField()
    digest = models.BinaryField()
    is_incomplete = models.BooleanField()
    """Some of its fields have never been read."""
    first_seen_at = models.FloatField()
    seen_at = models.FloatField()
    """Not moved by a complete run, which would have to rewrite every row. See `Dataset.complete_at`."""
    run_id = models.BigIntegerField()
    page_id = models.BigIntegerField(null=True)
    url = models.TextField()
    data = models.TextField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["dataset", "key", "id"], name="revision_by_key"),
            models.Index(fields=["dataset", "position", "id"], name="revision_by_position"),
            models.Index(fields=["dataset", "born", "id"], name="revision_by_birth"),
        ]
