"""data sqlite|postgres [ITEMS]: how a real server finishes, lists, searches and exports a million items."""

import json
import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

import psutil
import requests

from benchmarks import installs
from benchmarks.timing import seconds
from tests.support.install import PASSWORD, Server
from tests.support.postgres import Postgres

WORDS = ["lamp", "kettle", "desk", "chair", "oak", "steel", "blue", "red", "台灯", "水壶", "书桌", "small", "large"]
FIELDS = ["id", "title", "price", "url", "tags", "in_stock"]
VIEWS = {
    "search, common": "q=kettle",
    "search, Chinese": "q=水壶+台灯",
    "search, one hit": "q=needle",
    "search, Chinese, one hit": "q=绣花针",
    "filter, common": "filter.price.min=500",
    "filter, rare number": "filter.price.min=999.9",
    "filter, one value": "filter.id.is=77777",
    "filter, rare text": "filter.title.contains=needle",
    "sort": "sort=-price",
}


def fill(count: int) -> int:
    """A held run, written as a crawl writes one."""
    from webcrawl import boot

    boot.set_up()
    boot.migrate()
    from django.db import transaction

    from webcrawl.rules.interface import Record
    from webcrawl.rules.trail import ordinal
    from webcrawl.rules.values import digest
    from webcrawl_items.storing import ItemWriter
    from webcrawl_runs.models import Run
    from webcrawl_runs.services import start_run
    from webcrawl_spiders.services import save_spider

    def record(n: int) -> Record:
        title = " ".join(chance.choices(WORDS, k=4)) + " needle 绣花针" * (n == count - 1)
        price, url = chance.randint(100, 99999) / 100, f"http://example.com/product/{n}.html"
        data = dict(zip(FIELDS, (n, title, price, url, chance.choices(WORDS, k=2), n % 5 > 0), strict=True))
        return Record(data, f"b0{ordinal(n // 20)}{ordinal(n % 20)}", f"http://example.com/list/{n // 20}", digest(n))

    rules = {"source": {"url": "http://example.com/"}, "extract": {"fields": dict.fromkeys(FIELDS, "a")}}
    run = start_run(save_spider(json.dumps({"name": "big", "key": ["id"], **rules}), None), {}, None)
    writer, chance = ItemWriter(run.pk, run.spider_id, run.report, 0), random.Random(1)
    for start in range(0, count, 5000):
        with transaction.atomic():
            writer.add([(record(n), 0, time.time()) for n in range(start, min(count, start + 5000))], None)
    ended = {"state": "held", "complete": True, "item_count": count, "report_data": writer.report.as_json()}
    Run.objects.filter(pk=run.pk).update(**ended)
    return run.pk


def watching(work: Callable[[], Any], look: Callable[[], float]) -> tuple[float, list[float]]:
    with ThreadPoolExecutor() as pool:
        working, seen = pool.submit(seconds, work), [look()]
        while not working.done():
            time.sleep(0.2)
            seen.append(look())
        return working.result(), seen


def signed_in(server: Server) -> requests.Session:
    server.install.run("password", "tester", "--role", "admin", typed=PASSWORD)
    reader, sign_in = requests.Session(), f"{server.url}/sign-in/"
    token = reader.get(sign_in).cookies["webcrawl_csrf"]
    reader.post(sign_in, {"username": "tester", "password": PASSWORD, "csrfmiddlewaretoken": token})
    reader.headers["Authorization"] = f"Bearer {server.token}"
    return reader


def measure(server: Server, run_id: int, count: int) -> None:
    reader = signed_in(server)

    def show(path: str) -> None:
        assert reader.get(f"{server.url}/{path}", allow_redirects=False).status_code == 200

    def export(path: str) -> None:
        answer = server.api("GET", f"{path}?format=jsonl", stream=True)
        assert sum(chunk.count(b"\n") for chunk in answer.iter_content(1 << 20)) == count

    def accept() -> None:
        server.api("POST", f"runs/{run_id}/accept/").raise_for_status()

    processes = psutil.Process(server.process.pid)
    family, items = [processes, *processes.children()], f"runs/{run_id}/items/"
    took, waits = watching(accept, lambda: seconds(partial(show, items)))
    print(f"finishing: {took:.1f} s; pages meanwhile: median {statistics.median(waits):.3f} s, most {max(waits):.3f} s")
    for page, api in (("spiders/big/data/", "spiders/big/items/"), (items, items)):
        following = server.get(f"{api}?limit=50")["next"].rpartition("?")[2]
        for name, query in ({"first page": "", "next page": following} | VIEWS).items():
            times = [seconds(partial(show, f"{page}?{query}")) for _ in range(1 if name == "sort" else 3)]
            print(f"{page:20}{name:28}{statistics.median(times) * 1000:7.0f} ms", flush=True)
        took, sizes = watching(partial(export, api), lambda: max(one.memory_info().rss for one in family))
        print(f"{page:20}export: {count / took:,.0f} records a second, {max(sizes) / 1e6:.0f} MB", flush=True)


def main(database: str, count: int = 1_000_000) -> None:
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres(options="")) if database == "postgres" else None
        install = stack.enter_context(installs.new_install(postgres))
        os.environ.update(install.env)
        run_id = fill(count)
        measure(install.serve(), run_id, count)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
