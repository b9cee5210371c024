"""What 200 open websockets cost a crawl, and how old the progress is that they see."""

import asyncio
import json
import statistics
import time
from itertools import pairwise

from websockets.asyncio.client import connect

from benchmarks import installs
from benchmarks.sites import endless_tree, tree_rules

PAGES, WATCHERS = 20_000, 200


async def watch(running: installs.Running, run_id: int, token: str) -> list[float]:
    """When each snapshot of the running crawl arrived."""
    url, arrivals = f"{running.web.url.replace('http', 'ws')}/ws/runs/{run_id}/", []
    async with connect(url, additional_headers={"Authorization": f"Bearer {token}"}) as socket:
        async for message in socket:
            if (run := json.loads(message))["state"] not in ("queued", "running"):
                break
            arrivals += [time.monotonic()] * bool(run["counts"]["waiting"])
    return arrivals


async def crawl(running: installs.Running, tokens: list[str]) -> tuple[float, float, float]:
    before = installs.cpu_seconds(*running.pids)
    run = running.web.api("POST", "spiders/tree/runs/", {"full": True}).json()
    seen = await asyncio.gather(*(watch(running, run["id"], token) for token in tokens))
    took = running.web.get(f"runs/{run['id']}/?wait=100")["stats"]["seconds"]
    gaps = [after - earlier for arrivals in seen for earlier, after in pairwise(arrivals)]
    return took, installs.cpu_seconds(*running.pids) - before, max(gaps, default=0)


def main() -> None:
    with endless_tree() as port, installs.embedded("--workers", 1) as running:
        running.web.api("POST", "spiders/", {"rules": tree_rules("tree", port, PAGES, workers=32, rate_limit=0)})
        tokens = [running.web.api("POST", "tokens/", {"name": f"w{n}"}).json()["token"] for n in range(WATCHERS)]
        asyncio.run(crawl(running, tokens[:1]))
        rounds = [(asyncio.run(crawl(running, [])), asyncio.run(crawl(running, tokens))) for _ in range(3)]
    wall, cpu = (statistics.median(watched[at] / alone[at] - 1 for alone, watched in rounds) for at in (0, 1))
    print(f"{WATCHERS} websockets: the crawl takes {wall:+.0%} longer, and the server {cpu:+.0%} more CPU")
    print(f"the longest wait for a snapshot: {max(watched[2] for _, watched in rounds):.2f} s")


if __name__ == "__main__":
    main()
