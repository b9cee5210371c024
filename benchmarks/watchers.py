"""What 200 open websockets cost a crawl, and how old the progress is that they see."""

import asyncio
import json
import statistics
import time
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from websockets.asyncio.client import connect

from benchmarks import installs
from benchmarks.sites import endless_tree, tree_rules

PAGES, WATCHERS, ROUNDS = 20_000, 200, 5
parsed = lru_cache(json.loads)  # The watchers share the server's cores, and must not slow it themselves.


async def watch(running: installs.Running, run_id: int, token: str) -> list[float]:
    """When each snapshot of the running crawl arrived."""
    url, arrivals = f"{running.web.url.replace('http', 'ws')}/ws/runs/{run_id}/", []
    async with connect(url, additional_headers={"Authorization": f"Bearer {token}"}) as socket:
        async for message in socket:
            if (run := parsed(message))["state"] not in ("queued", "running"):
                break
            arrivals += [time.monotonic()] * bool(run["counts"]["waiting"])
    return arrivals


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    worker_cpu_seconds: float
    longest_gap: float


async def crawl(running: installs.Running, tokens: list[str]) -> Cost:
    groups = running.pids, [installs.worker_of(running).pid]
    before = [installs.cpu_seconds(*pids) for pids in groups]
    run = running.web.api("POST", "spiders/tree/runs/", {"full": True}).json()
    seen = await asyncio.gather(*(watch(running, run["id"], token) for token in tokens))
    took = running.web.get(f"runs/{run['id']}/?wait=100")["stats"]["seconds"]
    gaps = [after - earlier for arrivals in seen for earlier, after in pairwise(arrivals)]
    used = [installs.cpu_seconds(*pids) - start for pids, start in zip(groups, before, strict=True)]
    return Cost(took, *used, max(gaps, default=0))


def main() -> None:
    with endless_tree() as port, installs.embedded("--workers", 1) as running:
        running.web.api("POST", "spiders/", {"rules": tree_rules("tree", port, PAGES, workers=32, rate_limit=0)})
        tokens = [running.web.api("POST", "tokens/", {"name": f"w{n}"}).json()["token"] for n in range(WATCHERS)]
        asyncio.run(crawl(running, tokens[:1]))
        rounds = [(asyncio.run(crawl(running, [])), asyncio.run(crawl(running, tokens))) for _ in range(ROUNDS)]
    wall, cpu = (statistics.median(watched[at] / alone[at] - 1 for alone, watched in rounds) for at in (0, 1))
    print(f"{WATCHERS} websockets: the crawl takes {wall:+.0%} longer, and the server {cpu:+.0%} more CPU")
    outside = statistics.median(
        (watched.cpu_seconds - watched.worker_cpu_seconds - alone.cpu_seconds + alone.worker_cpu_seconds)
        / alone.cpu_seconds
        for alone, watched in rounds
    )
    print(f"of that, outside the worker: {outside:+.0%}")
    print(f"the longest wait for a snapshot: {max(watched.longest_gap for _, watched in rounds):.2f} s")


if __name__ == "__main__":
    main()
