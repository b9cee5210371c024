"""Outputs that data does not reach."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Exists, Max, OuterRef, Q
from django.db.models.functions import Now

from webcrawl.rules.errors import RulesError
from webcrawl.rules.loading import load_rules
from webcrawl_deliveries.models import Delivery
from webcrawl_deliveries.outbox import settings_of
from webcrawl_monitoring.troubles.base import Kind, Severity, Trouble
from webcrawl_spiders.models import Version
from webcrawl_spiders.services import latest_versions

STUCK_AFTER = timedelta(minutes=10)
State = Delivery.State


def stuck_deliveries() -> Iterator[Trouble]:
    """One for each output, until a later delivery arrives there or the output is removed."""
    failing = Q(state__in=Delivery.UNSENT, failures__gt=0, created_at__lt=Now() - STUCK_AFTER)
    bad = Delivery.objects.filter(failing | Q(state=State.FAILED), foreground=False)
    last = bad.values("spider", "target").annotate(last=Max("pk")).values("last")
    arrived = Delivery.objects.filter(
        state__in=Delivery.ARRIVED, target=OuterRef("target"), spider=OuterRef("spider"), pk__gt=OuterRef("pk")
    )
    edited = Version.objects.filter(spider=OuterRef("spider"), created_at__gt=OuterRef("created_at"))
    found = Delivery.objects.newest().filter(~Exists(arrived), pk__in=last).annotate(was_edited=Exists(edited))
    deliveries = list(found.only("state", "target", "label", "error", "failures", "settings", "spider__name"))
    versions = latest_versions([one.spider for one in deliveries if one.was_edited and not one.is_unsent])
    for delivery in deliveries:
        if delivery.is_unsent or not delivery.was_edited or _still_has(versions[delivery.spider_id], delivery):
            yield _trouble(delivery)


def _still_has(version: Version, delivery: Delivery) -> bool:
    try:
        return delivery.settings in map(settings_of, load_rules(version.text).rules.output)
    except RulesError:
        return True


def _trouble(delivery: Delivery) -> Trouble:
    fate = "It is still being tried." if delivery.is_unsent else "It is no longer being tried."
    return Trouble(
        Kind.DELIVERY_STUCK,
        f"{delivery.spider_id}:{delivery.target}",
        Severity.WARNING if delivery.is_unsent else Severity.CRITICAL,
        f"{delivery.spider.name}: data does not reach {delivery.label}",
        f"{delivery.error} {fate}".strip(),
        "Open the delivery",
        f"/deliveries/{delivery.pk}/",
        delivery.spider_id,
    )
