from django.db import models

from webcrawl_runs.models import Run
from webcrawl_spiders.models import Version


class Canary(models.Model):
    """The trial of a candidate version on a sample of the site."""

    class Outcome(models.TextChoices):
        PROMOTED = "promoted"
        REJECTED = "rejected"
        OVERTAKEN = "overtaken"
        """It passed, but another version had become current."""

    version = models.OneToOneField(Version, models.CASCADE, related_name="canary")
    run = models.OneToOneField(Run, models.SET_NULL, null=True, related_name="canary")
    based_on = models.PositiveIntegerField()
    """The number of the only version that it may replace."""
    outcome = models.CharField(max_length=10, choices=Outcome, default="")
    reason = models.TextField(default="")

    @property
    def state(self) -> str:
        return self.outcome or ("trying" if self.run and self.run.is_active else "cancelled")
