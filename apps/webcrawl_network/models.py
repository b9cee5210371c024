import json
from datetime import UTC, datetime
from functools import lru_cache

from django.conf import settings
from django.db import models
from django.utils import timezone

from webcrawl.db.encryption import decrypt, encrypt
from webcrawl.engine.proxies import Health, Proxy
from webcrawl.engine.roster import Policy
from webcrawl.keys import lasting_digest

MAX_PROXIES = 10_000
HEALTH_FIELDS = ["score", "latency_seconds", "strikes", "resting_until", "last_error"]

_decrypt = lru_cache(2 * MAX_PROXIES)(decrypt)


class ProxyPool(models.Model):
    name = models.CharField(max_length=50, unique=True)
    max_requests = models.PositiveIntegerField(null=True)
    sticky = models.BooleanField(default=False)
    cooldown_seconds = models.PositiveIntegerField(default=30)
    ban_seconds = models.PositiveIntegerField(default=600)
    default_scheme = models.CharField(max_length=10, default="http")
    check_seconds = models.PositiveIntegerField(default=300)
    check_url = models.TextField(default="")
    """Encrypted, like `list_url`."""
    check_error = models.TextField(default="")
    list_url = models.TextField(default="")
    pull_seconds = models.PositiveIntegerField(default=3600)
    next_pull_at = models.DateTimeField(null=True)
    pulled_at = models.DateTimeField(null=True)
    pull_error = models.TextField(default="")
    revision = models.BigIntegerField(default=0)
    """Rises with each change that running shifts must hear of at once."""

    @property
    def policy(self) -> Policy:
        return Policy(self.max_requests, self.sticky, self.cooldown_seconds, self.ban_seconds)

    def announce(self) -> None:
        """Also locks the pool. Every writer of its proxies takes that lock first, so none can deadlock."""
        ProxyPool.objects.filter(pk=self.pk).update(revision=models.F("revision") + 1)


class PoolProxy(models.Model):
    pool = models.ForeignKey(ProxyPool, models.CASCADE, related_name="proxies")
    scheme = models.CharField(max_length=10)
    host = models.CharField(max_length=255)
    port = models.PositiveIntegerField()
    credentials = models.TextField(default="")
    """The user name and the password, encrypted: either may be a key."""
    fingerprint = models.CharField(max_length=64)
    from_vendor = models.BooleanField(default=False)
    successes = models.BigIntegerField(default=0)
    failures = models.BigIntegerField(default=0)
    score = models.FloatField(default=1.0)
    latency_seconds = models.FloatField(default=0.0)
    strikes = models.PositiveIntegerField(default=0)
    resting_until = models.DateTimeField(null=True)
    last_error = models.TextField(default="")
    used_at = models.DateTimeField(null=True)
    checked_at = models.DateTimeField(null=True)
    next_check_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pool", "fingerprint"], name="proxy_is_unique")]

    @property
    def proxy(self) -> Proxy:
        """Raises ConfigError if the secret key has changed."""
        credentials = json.loads(_decrypt(self.credentials)) if self.credentials else ()
        return Proxy(self.scheme, self.host, self.port, *credentials)

    def set_proxy(self, proxy: Proxy) -> None:
        self.scheme, self.host, self.port, self.fingerprint = proxy.scheme, proxy.host, proxy.port, fingerprint(proxy)
        self.credentials = encrypt(json.dumps([proxy.user, proxy.password])) if proxy.user else ""

    @property
    def health(self) -> Health:
        until = self.resting_until.timestamp() if self.resting_until else 0.0
        return Health(self.score, self.latency_seconds, self.strikes, until, self.last_error)

    def set_health(self, health: Health) -> None:
        self.score, self.latency_seconds = health.score, health.latency_seconds
        self.strikes, self.last_error = health.strikes, health.last_error
        self.resting_until = datetime.fromtimestamp(health.resting_until, UTC) if health.resting_until else None

    @property
    def state(self) -> str:
        if self.resting_until and self.resting_until > timezone.now():
            return "down"
        if self.strikes:
            return "failing"
        return "live" if self.successes or self.checked_at else "untested"


def fingerprint(proxy: Proxy) -> str:
    """With the password, since some vendors name the session in it."""
    parts = json.dumps([proxy.scheme, proxy.address, proxy.user, proxy.password])
    return lasting_digest(settings.SECRET_KEY, f"proxy {parts}").hex()


class Ban(models.Model):
    proxy = models.ForeignKey(PoolProxy, models.CASCADE, related_name="bans")
    host = models.TextField()
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["proxy", "host"], name="ban_is_unique")]


class AgentPool(models.Model):
    name = models.CharField(max_length=50, unique=True)
    text = models.TextField()
    """One agent a line."""

    @property
    def agents(self) -> list[str]:
        return self.text.splitlines()
