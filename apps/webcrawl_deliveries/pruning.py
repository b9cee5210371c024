"""Shortens the log, but keeps what tells the next delivery where its target stands."""

from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.db.models.functions import Now

from webcrawl_deliveries.models import Delivery

KEEP = timedelta(days=90)
_AT_ONCE = 1000


def prune_deliveries() -> None:
    """Of each target and dataset, the last stays, and the last that arrived, or else the first."""
    alike = Delivery.objects.filter(target=OuterRef("target"), update__dataset=OuterRef("update__dataset"))
    later = alike.filter(pk__gt=OuterRef("pk"), update__generation__gte=OuterRef("update__generation"))
    old = Delivery.objects.filter(finished_at__lt=Now() - KEEP)
    # Each names its states, so that the index of turns serves it.
    overtaken = old.filter(Exists(later.filter(state__in=Delivery.ARRIVED)))
    ended = Delivery.objects.filter(state__in=(Delivery.State.FAILED, Delivery.State.CANCELLED))
    earlier = alike.filter(state__in=Delivery.State.values, pk__lt=OuterRef("pk"))
    between = (old & ended).filter(Exists(earlier), Exists(later.filter(state__in=Delivery.State.values)))
    for found in (overtaken, between):
        Delivery.objects.filter(pk__in=list(found.order_by("pk").values_list("pk", flat=True)[:_AT_ONCE])).delete()
