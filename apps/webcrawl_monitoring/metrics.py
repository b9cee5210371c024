"""The install's metrics. All come from the database, so every web process gives the same, for all nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from django.db.models import Count, Max, Min, Sum
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from webcrawl.rules.schema import DEFAULT_POOL
from webcrawl_datasets.models import Dataset
from webcrawl_deliveries.models import Delivery
from webcrawl_monitoring.counting import BUCKETS
from webcrawl_monitoring.models import Total
from webcrawl_monitoring.overview import WAITING
from webcrawl_monitoring.troubles.base import Kind, Trouble
from webcrawl_monitoring.troubles.machines import data_disk, proxy_counts
from webcrawl_runs.models import Run
from webcrawl_runs.nodes import has_scheduler, live_workers, workers_by_pool
from webcrawl_spiders.services import server_spiders

# A total's name: its help, its label, and the value of that label that every spider has from the start.
# Prometheus takes no account of a series' first sample, so the usual ones begin at zero.
_COUNTERS = {
    "requests": ("Requests sent, with redirects, retries and those of browsers.", "status", "2xx"),
    "pages": ("Tries at pages, by how they ended.", "outcome", "done"),
    "items": ("Items stored.", "", ""),
    "runs": ("Runs that came to their end.", "state", None),
    "bytes": ("Bytes of answers, unpacked.", "", None),
    "browser_seconds": ("Time for which pages were open in a browser.", "", None),
}


class Metrics(Collector):
    def __init__(self, troubles: Sequence[Trouble]) -> None:
        self.troubles = troubles

    def collect(self) -> Iterator[Metric]:
        spiders = list(server_spiders().order_by("name").values_list("name", flat=True))
        yield from _counters(spiders)
        yield _latency()
        yield from _work(spiders)
        yield from _surroundings()
        kinds = dict.fromkeys(map(str, Kind), 0) | Counter(str(trouble.kind) for trouble in self.troubles)
        yield _gauge("troubles", "What the home page lists as needing attention.", "kind", kinds)


def _counters(spiders: Iterable[str]) -> Iterator[Metric]:
    sums: dict[str, dict[tuple[str, str], float]] = defaultdict(dict)
    totals = Total.objects.filter(name__in=list(_COUNTERS)).values_list("name", "spider", "label")
    for name, spider, label, value in totals.annotate(Sum("value")):
        sums[name][spider, label] = value
    for name, (about, label, usual) in _COUNTERS.items():
        family = CounterMetricFamily(f"crawler_{name}", about, labels=["spider", label] if label else ["spider"])
        zeros = {} if usual is None else {(spider, usual): 0.0 for spider in spiders}
        for labels, value in sorted((zeros | sums[name]).items()):
            family.add_metric(labels if label else labels[:1], value)
        yield family


def _latency() -> Metric:
    sums = dict(Total.objects.filter(name="latency").values_list("label").annotate(Sum("value")))
    buckets = list(zip(BUCKETS, accumulate(sums.get(bucket, 0) for bucket in BUCKETS), strict=True))
    about = "From sending a request to the end of its answer."
    return HistogramMetricFamily(
        "crawler_request_latency_seconds", about, buckets=buckets, sum_value=sums.get("sum", 0)
    )


def _work(spiders: Iterable[str]) -> Iterator[Metric]:
    active = Run.objects.filter(state__in=Run.ACTIVE, foreground=False)
    due = active.filter(state__in=Run.DUE)
    waiting = dict.fromkeys(spiders, 0) | dict(due.values_list("spider__name").annotate(sum=Sum(WAITING)))
    yield _gauge("queue_size", "Pages that wait in queued and running runs.", "spider", waiting)
    states = dict.fromkeys(map(str, Run.ACTIVE), 0) | dict(active.values_list("state").annotate(Count("pk")))
    yield _gauge("active_runs", "Runs that have not ended.", "state", states)
    yield GaugeMetricFamily("crawler_active_workers", "Worker processes that answer.", live_workers().count())
    pools = dict.fromkeys([DEFAULT_POOL, *due.values_list("pool", flat=True).distinct()], 0) | workers_by_pool()
    yield _gauge("pool_workers", "Worker processes that take runs of a pool.", "pool", pools)
    yield GaugeMetricFamily("crawler_scheduler_up", "Whether a scheduler is ticking.", int(has_scheduler()))
    datasets = Dataset.objects.filter(spider__file="", generation__gt=0).values_list("spider__name")
    updated = dict(datasets.annotate(Max("updated_at")))
    yield _gauge("data_updated_timestamp_seconds", "When a run was last accepted.", "spider", updated)


def _surroundings() -> Iterator[Metric]:
    proxies = GaugeMetricFamily("crawler_proxies", "Proxies in each pool.", labels=["pool", "state"])
    for _, name, total, live in proxy_counts():
        proxies.add_metric([name, "live"], live)
        proxies.add_metric([name, "down"], total - live)
    yield proxies
    states = dict(Delivery.objects.values_list("state").annotate(Count("pk")))
    yield _gauge("deliveries", "Deliveries that are kept.", "state", dict.fromkeys(Delivery.State.values, 0) | states)
    oldest = Delivery.objects.unsent().filter(foreground=False).aggregate(at=Min("created_at"))["at"]
    seconds = (timezone.now() - oldest).total_seconds() if oldest else 0
    yield GaugeMetricFamily("crawler_delivery_wait_seconds", "The age of the oldest unsent delivery.", seconds)
    yield GaugeMetricFamily("crawler_disk_free_bytes", "Free space on the data's disk.", data_disk()[0])


def _gauge(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"crawler_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
