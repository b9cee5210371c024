"""Patterns of paths, and the spider that a path is about."""

import re
from functools import cache

from django.apps import apps

_SPIDERS_OWN = re.compile(r"/(?:api/v1/|ws/)?(?:spiders/([^/\x00]+)|(runs|deliveries|schedules|alerts)/([0-9]{1,18}))/")
_MODELS = {
    "runs": "runs.Run",
    "deliveries": "deliveries.Delivery",
    "schedules": "schedules.Schedule",
    "alerts": "alerts.Alert",
}


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    marks = {"**": ".*", "*": "[^/]+", "{": "(?:", ",": "|", "}": ")", "~": "/(?:api/v1/)?"}
    parts = re.split(r"(\*\*|[*{,}~])", pattern)
    return re.compile("".join(marks.get(part) or re.escape(part) for part in parts), re.DOTALL)


def matches(path: str, *patterns: str) -> bool:
    """`*` is one part of a path, `**` the rest of it, `{a,b}` either word, and `~` the root of the pages or the API."""
    return any(_compiled(pattern).fullmatch(path) for pattern in patterns)


# By name, since those apps are built on this one.
def spider_at(path: str) -> tuple[int, str] | None:
    """Its id and name."""
    if not (found := _SPIDERS_OWN.match(path)):
        return None
    if found[1]:
        return (spider_id, found[1]) if (spider_id := id_of_spider(found[1])) else None
    owners = apps.get_model(_MODELS[found[2]]).objects.filter(pk=found[3]).values_list("spider_id", "spider__name")
    return next(iter(owners), None)


def id_of_spider(name: str) -> int | None:
    spiders = apps.get_model("spiders.Spider").objects.filter(file="", name=name)
    return next(iter(spiders.values_list("pk", flat=True)), None)


def spider_names(ids: list[int] | None = None) -> dict[int, str]:
    spiders = apps.get_model("spiders.Spider").objects.filter(file="").order_by("name")
    return dict((spiders if ids is None else spiders.filter(pk__in=ids)).values_list("pk", "name"))
