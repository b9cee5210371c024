from django.conf import settings
from django.db import models


class KeyedCall(models.Model):
    """A POST that came with an Idempotency-Key."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    key_digest = models.CharField(max_length=64)
    request_digest = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    status = models.IntegerField(null=True)
    """Null while the call is under way."""
    encrypted_answer = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key_digest"], name="key_is_used_once")]
