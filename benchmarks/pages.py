"""pages sqlite|postgres: every page and API list, with 1,000 spiders, 100,000 runs and a million items."""

import os
import re
import statistics
import sys
from collections.abc import Iterator
from contextlib import ExitStack

import requests
from aiohttp import web

from benchmarks import installs
from benchmarks.data import fill, signed_in
from benchmarks.sites import answering
from benchmarks.timing import seconds
from tests.support.postgres import Postgres

SPIDERS, RUNS, FEW_SPIDERS, FEW_RUNS = 1000, 100_000, 3, 20
CALLS, SLOW_SECONDS = 20, 0.1
NAMED = re.compile(r"/(?:admin|api/v1)/(?!spiders/)|/templates/")
"""Where `<name>` is not a spider's."""
PARTS = {"host": "n0.example", "side": "after"}
QUERIES = {
    "panel/": ["field=price", "record={item}"],
    "compare/": ["from=2&to=1"],
    "/count/": ["", "q=kettle"],
    "/fields/": ["", "q=kettle"],
    "/runs/": ["", "state=failed"],
    "/pages/": ["", "state=failed"],
    "/spiders/": ["", "q=s1"],
    "/deliveries/": ["", "state=failed"],
    "/audit/": ["", "q=nothing"],
    "/incidents/": ["", "state=open", "spider=big"],
}
"""By the end of the route."""


def routes(patterns, start: str = "/") -> Iterator[str]:
    """Those that may answer a GET."""
    for one in patterns:
        route = start + re.sub(r"<\w+:", "<", str(one.pattern))
        if hasattr(one, "url_patterns"):
            yield from routes(one.url_patterns, route)
        elif hasattr(getattr(one.callback, "cls", None), "get") or not hasattr(one.callback, "cls"):
            yield route


def addresses(admin) -> Iterator[str]:
    from django.urls import get_resolver

    record = admin.get("/api/v1/spiders/big/items/").json()["results"][0]["id"]
    for route in routes(get_resolver().url_patterns):
        parts = PARTS | {"item": record if "/spiders/" in route else "1", "name": "n0" if NAMED.match(route) else "big"}
        path = re.sub(r"<(\w+)>", lambda found, parts=parts: parts.get(found[1], "1"), route)
        for query in next((queries for end, queries in QUERIES.items() if route.endswith(end)), [""]):
            yield f"{path}?{query.format(**parts)}".rstrip("?")


def count_queries(admin) -> dict[str, int | None]:
    """Leaves out downloads, redirects and forms' targets. None for what this install has not, such as stored pages."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    counts = {}
    for address in addresses(admin):
        connection.queries_log.clear()
        with CaptureQueriesContext(connection) as queries:
            answer = admin.get(address)
        assert answer.status_code < 500, address
        if answer.status_code not in (302, 405) and "Content-Disposition" not in answer.headers:
            counts[address] = len(queries) if answer.status_code == 200 else None
    return counts


def measure(reader: requests.Session, url: str, few: dict[str, int | None], many: dict[str, int | None]) -> None:
    def ask(address: str) -> None:
        assert reader.get(url + address, allow_redirects=False).status_code == 200, address

    results = []
    for address in (address for address, count in many.items() if count is not None):
        times = [seconds(ask, address) for _ in range(CALLS)]
        results.append((statistics.quantiles(times, n=20, method="inclusive")[-1], address))
    results.sort(reverse=True)
    print(f"{len(results)} addresses: median {statistics.median(one[0] for one in results) * 1000:.0f} ms", end=", ")
    print(f"at most {max(filter(None, many.values()))} queries. The slowest at the 95th percentile, and any", end=" ")
    print(f"with more queries than at {FEW_SPIDERS + 1} spiders:")
    for number, (took, address) in enumerate(results):
        if number < 5 or took > SLOW_SECONDS or many[address] > (few.get(address) or 0):
            print(f"{took * 1000:7.0f} ms {many[address]:4} queries, from {few.get(address)}  {address}")
    print("Not measured:", *(address for address, count in many.items() if count is None))


def crowded(port: int) -> tuple[dict[str, int | None], dict[str, int | None]]:
    """The queries of each address, before and after the install has grown."""
    from benchmarks.crowd import Crowd
    from tests.accounts.people import client_for, person

    crowd = Crowd(admin := client_for(person("ada", "admin")), port)
    crowd.grow(FEW_SPIDERS, FEW_RUNS)
    few = count_queries(admin)
    crowd.grow(SPIDERS - FEW_SPIDERS - 1, RUNS - FEW_RUNS - 1)
    return few, count_queries(admin)


async def _agree(_: web.Request) -> web.Response:
    return web.Response()


def main(database: str, items: str = "1000000") -> None:
    with ExitStack() as stack:
        port = stack.enter_context(answering(_agree))
        postgres = stack.enter_context(Postgres(options="")) if database == "postgres" else None
        install = stack.enter_context(installs.new_install(postgres))
        os.environ.update(install.env)
        fill(int(items))
        few, many = crowded(port)
        server = install.serve()
        measure(signed_in(server), server.url, few, many)


if __name__ == "__main__":
    main(*sys.argv[1:])
