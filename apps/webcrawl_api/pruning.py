from datetime import timedelta

from django.utils import timezone

from webcrawl_api.models import KeyedCall

KEPT_FOR = timedelta(hours=24)
_BATCH = 5000


def prune_keyed_calls() -> None:
    old = KeyedCall.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    if ids := list(old.values_list("pk", flat=True)[:_BATCH]):
        KeyedCall.objects.filter(pk__in=ids).delete()
