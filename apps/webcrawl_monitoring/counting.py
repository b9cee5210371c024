"""The totals behind the metrics' counters. Each grows in the transaction that stores what it counts."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping

from django.db import transaction

from webcrawl.db.statements import load_statements
from webcrawl.engine.journal import Traffic
from webcrawl_monitoring.models import Total
from webcrawl_runs.models import Run
from webcrawl_spiders.models import Spider

SQL = load_statements(__file__)
LATENCY_BOUNDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0)
BUCKETS = (*map(str, LATENCY_BOUNDS), "+Inf")
KEPT_SECONDS = 30 * 86400

Amounts = Mapping[tuple[str, str], float]
"""By a total's name and label."""


def add_totals(spider: Spider, amounts: Amounts) -> None:
    rows = sorted((name, label, float(value)) for (name, label), value in amounts.items() if value > 0)
    SQL["add_totals"](rows, spider_id=spider.pk, spider=spider.name, now=time.time())


def traffic_amounts(traffic: Traffic) -> Amounts:
    amounts = {("bytes", ""): traffic.bytes, ("browser_seconds", ""): traffic.browser_seconds}
    amounts["latency", "sum"] = sum(traffic.latencies)
    for bucket, count in Counter(bisect_left(LATENCY_BOUNDS, seconds) for seconds in traffic.latencies).items():
        amounts["latency", BUCKETS[bucket]] = count
    for status, count in Counter(traffic.statuses).items():
        key = "requests", f"{status // 100}xx" if 200 <= status < 600 else "error"
        amounts[key] = amounts.get(key, 0) + count
    return amounts


def count_end(run: Run) -> None:
    """Before the run is saved. A run that is retried ends, and counts, again."""
    report = run.report
    report.ended_as = run.state
    run.report_data = report.as_json()
    if not (run.foreground or run.is_canary):
        add_totals(run.spider, {("runs", run.state): 1})


@transaction.atomic
def prune_totals() -> None:
    """Those of spiders that are long gone. The latency histogram is of all spiders together, so it keeps their part."""
    old = Total.objects.filter(touched_at__lt=time.time() - KEPT_SECONDS).exclude(spider="")
    gone = old.exclude(spider__in=Spider.objects.values("name")).exclude(spider_id__in=Spider.objects.values("pk"))
    totals = list(gone.select_for_update(skip_locked=True)[:5000])
    kept: dict[tuple[str, str], float] = {}
    for total in totals:
        if total.name == "latency":
            kept[total.name, total.label] = kept.get((total.name, total.label), 0) + total.value
    add_totals(Spider(pk=0, name=""), kept)
    Total.objects.filter(pk__in=[total.pk for total in totals]).delete()
