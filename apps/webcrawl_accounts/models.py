from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac


class User(AbstractUser):
    class Role(models.TextChoices):
        VIEWER = "viewer"
        EDITOR = "editor"
        ADMIN = "admin"

    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)
    identity = models.CharField(max_length=64, unique=True, null=True, blank=True)
    """For single sign-on: a digest of the issuer and the subject."""
    session_epoch = models.PositiveIntegerField(default=0)
    """Raised at a deactivation, so that old sessions do not come back with the user."""

    token: "Token | None" = None
    """The one that the present request came with."""

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        state = f"{self.password} {self.session_epoch}"
        return salted_hmac("webcrawl session", state, secret=secret, algorithm="sha256").hexdigest()

    @property
    def can_sign_in(self) -> bool:
        return self.is_active and bool(self.identity or self.has_usable_password())

    @property
    def can_edit(self) -> bool:
        return self.role != self.Role.VIEWER

    @property
    def is_admin(self) -> bool:
        return self.role == self.Role.ADMIN


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    spider_id = models.BigIntegerField(null=True)
    """No foreign key, since spiders are built on accounts. An id is never given twice."""
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    @property
    def is_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Link(models.Model):
    """An invitation or a reset: whoever opens it chooses the user's password."""

    user = models.OneToOneField(User, models.CASCADE, related_name="link")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class Attempt(models.Model):
    """A password that was wrong, or is being checked."""

    name = models.CharField(max_length=64, db_index=True)
    """A digest: people type their password there by mistake."""
    source = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now)


class Event(models.Model):
    """An entry of the audit log. It holds names, not keys, so that it outlives what it is about."""

    class Outcome(models.TextChoices):
        DONE = "done"
        FAILED = "failed"
        REFUSED = "refused"
        STARTED = "started"

    at = models.DateTimeField(default=timezone.now)
    user = models.CharField(max_length=150)
    via = models.CharField(max_length=120)
    address = models.CharField(max_length=64)
    kind = models.CharField(max_length=20)
    action = models.CharField(max_length=400)
    spider = models.CharField(max_length=255)
    outcome = models.CharField(max_length=10, choices=Outcome)

    class Meta:
        indexes = [models.Index(fields=[name, "id"], name=f"event_by_{name}") for name in ("user", "spider", "kind")]


class Secret(models.Model):
    name = models.CharField(max_length=64, unique=True)
    encrypted = models.TextField()
    hosts = models.JSONField(default=list)
    updated_at = models.DateTimeField(auto_now=True)


class SiteSession(models.Model):
    """What a crawled site gave at a sign-in: a session, or the newest refresh token."""

    key = models.CharField(max_length=32, primary_key=True)
    encrypted = models.TextField()
    expires_at = models.DateTimeField(db_index=True)
