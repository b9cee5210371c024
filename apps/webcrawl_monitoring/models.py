from django.db import models

from webcrawl.db.fields import JsonText


class Total(models.Model):
    """A count that only grows. It outlives runs, and the spider itself."""

    spider_id = models.BigIntegerField()
    """Cost goes by this, so that it survives a renaming."""
    spider = models.TextField()
    """Metrics go by the name that it had, so that a series goes on when a spider is made anew."""
    name = models.TextField()
    label = models.TextField()
    value = models.FloatField()
    touched_at = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name", "spider_id", "spider", "label"], name="total_is_kept_once")
        ]


class Condition(models.Model):
    """A figure that is out of bounds, or lately was. It becomes a trouble once it has lasted."""

    kind = models.CharField(max_length=20)
    subject = models.TextField()
    trouble = JsonText()
    began_at = models.FloatField()
    seen_at = models.FloatField()
    is_raised = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "subject"], name="condition_is_kept_once")]
