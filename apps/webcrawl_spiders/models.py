from collections.abc import Sequence

from django.conf import settings
from django.db import models

from webcrawl_accounts.models import Secret


class Spider(models.Model):
    name = models.CharField(max_length=255)
    file = models.TextField(default="")
    """The rules file of a spider that `webcrawl crawl` ran. The server's own spiders have none."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "name"], name="spider_name_is_unique")]

    def latest_version(self) -> "Version":
        return self.versions.filter(is_candidate=False).latest("number")


class Version(models.Model):
    spider = models.ForeignKey(Spider, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    text = models.TextField()
    description = models.TextField(default="")
    """For lists, which should not have to parse the rules: their description, or else the first URL."""
    note = models.TextField(default="")
    """Why it was made."""
    is_candidate = models.BooleanField(default=False)
    """Made for a canary, and not promoted. Only that run uses it."""
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    notes: Sequence[str] = ()
    """What to tell the person who has just saved it. Not stored."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["spider", "number"], name="version_number_is_unique")]


class PastedSecret(Secret):
    """Was taken out of a spider's rules. Saving that spider may replace it, and deleting the spider deletes it."""

    spider = models.ForeignKey(Spider, models.CASCADE, related_name="secrets")
