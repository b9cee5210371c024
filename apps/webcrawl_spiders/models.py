from django.conf import settings
from django.db import models


class Spider(models.Model):
    name = models.CharField(max_length=255)
    file = models.TextField(default="")
    """The rules file of a spider that `webcrawl crawl` ran. The server's own spiders have none."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "name"], name="spider_name_is_unique")]

    def latest_version(self) -> "Version":
        return self.versions.latest("number")


class Version(models.Model):
    spider = models.ForeignKey(Spider, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    text = models.TextField()
    description = models.TextField(default="")
    """For lists, which should not have to parse the rules: their description, or else the first URL."""
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["spider", "number"], name="version_number_is_unique")]
