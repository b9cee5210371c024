"""pages sqlite|postgres: every page and API list, with 1,000 spiders, 100,000 runs and a million items."""

import os
import re
import statistics
import sys
from collections.abc import Iterator
from contextlib import ExitStack

import requests

from benchmarks import installs
from benchmarks.data import fill, signed_in
from benchmarks.timing import seconds
from tests.support.postgres import Postgres

SPIDERS, RUNS, CALLS, SLOW_SECONDS = 1000, 100_000, 20, 0.1
PARTS = {"name": "big", "run_id": "1", "version": "1", "schedule_id": "1"}


def crowd() -> None:
    """Copies of the spider and its run, each with a dataset and a schedule. One spider has a tenth of the runs."""
    from django.db import transaction
    from django.utils import timezone

    from webcrawl_crawling.accepting import accept_run
    from webcrawl_datasets.models import Dataset
    from webcrawl_runs.models import Run
    from webcrawl_schedules.services import create_schedule
    from webcrawl_schedules.timing import Timing
    from webcrawl_spiders.services import save_spider

    Run.objects.update(started_at=timezone.now(), finished_at=timezone.now())
    run, dataset = accept_run(1, "a benchmark"), Dataset.objects.get()

    def copy(row, **changes):
        values = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
        return type(row)(**values | {"id": None} | changes)

    with transaction.atomic():
        versions = [
            run.version,
            *(save_spider(run.version.text.replace("big", f"s{n}"), None) for n in range(1, SPIDERS)),
        ]
        owners = [versions[number // 10 % SPIDERS if number % 10 else 0] for number in range(1, RUNS)]
        Run.objects.bulk_create(
            copy(run, spider_id=one.spider_id, version_id=one.pk, state="held" if number % 97 == 0 else run.state)
            for number, one in enumerate(owners)
        )
        Dataset.objects.bulk_create(copy(dataset, spider_id=one.spider_id) for one in versions[1:])
        for one in versions:
            create_schedule(one.spider, Timing(cron="0 0 29 2 *"), {})


def paths(patterns, start: str = "/") -> Iterator[str]:
    for one in patterns:
        path = start + re.sub(r"<(?:\w+:)?(\w+)>", lambda found: PARTS.get(found[1], found[0]), str(one.pattern))
        yield from paths(one.url_patterns, path) if hasattr(one, "url_patterns") else [path] * ("<" not in path)


def count_queries(path: str, headers: dict[str, str]) -> int:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        Client(headers=headers).get(path)
    return len(queries)


def measure(reader: requests.Session, url: str) -> None:
    from django.urls import get_resolver

    results = []
    for path in paths(get_resolver().url_patterns):
        answer = reader.get(url + path, allow_redirects=False, stream=True)
        assert answer.status_code < 500, path
        if answer.status_code == 200 and "Content-Disposition" not in answer.headers:
            times = [seconds(reader.get, url + path) for _ in range(CALLS)]
            sent = {name: answer.request.headers[name] for name in ("Cookie", "Authorization")}
            results.append((statistics.quantiles(times, n=20, method="inclusive")[-1], count_queries(path, sent), path))
        answer.close()
    results.sort(reverse=True)
    print(f"{len(results)} addresses: median {statistics.median(one[0] for one in results) * 1000:.0f} ms", end=", ")
    print(f"at most {max(one[1] for one in results)} queries. The slowest, at the 95th percentile:")
    for number, (took, queries, path) in enumerate(results):
        if number < 5 or took > SLOW_SECONDS or queries > 40:
            print(f"{took * 1000:7.0f} ms {queries:4} queries  {path}")


def main(database: str, items: str = "1000000") -> None:
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres(options="")) if database == "postgres" else None
        install = stack.enter_context(installs.new_install(postgres))
        os.environ.update(install.env)
        fill(int(items))
        crowd()
        server = install.serve()
        measure(signed_in(server), server.url)


if __name__ == "__main__":
    main(*sys.argv[1:])
