"""long_run [PAGES]: whether one run of a million small pages keeps its speed and its memory, on SQLite."""

import sys
import time

from benchmarks import installs
from benchmarks.sites import endless_tree, tree_rules

SHORT = 10_000


def crawl(port: int, pages: int) -> float:
    """Gives the peak memory of a worker, in MB."""
    with installs.embedded("--workers", 1) as running:
        web, worker = running.web, installs.worker_of(running)
        web.api("POST", "spiders/", {"rules": tree_rules("tree", port, pages, workers=32, rate_limit=0)})
        run, samples, memory = web.api("POST", "spiders/tree/runs/").json(), [], 0
        while run["state"] in ("queued", "running"):
            run = web.get(f"runs/{run['id']}/?wait=0.5")
            samples.append((run["counts"]["done"], time.monotonic(), sum(worker.cpu_times()[:2])))
            memory = max(memory, worker.memory_info().rss)
        assert (run["state"], run["counts"]["items"]) == ("succeeded", pages), run
    print(f"{pages:,} pages in {samples[-1][1] - samples[0][1]:.0f} s, {memory / 1e6:.0f} MB")
    for tenth in range(10) if pages > SHORT else ():
        first, *_, last = (one for one in samples if tenth < one[0] * 10 / pages < tenth + 1)
        done, wall, cpu = (after - before for before, after in zip(first, last, strict=True))
        print(f"  tenth {tenth + 1}: {done / wall:,.0f} pages a second, {done / cpu:,.0f} a CPU-second")
    return memory


def main(pages: int = 1_000_000) -> None:
    with endless_tree() as port:
        short = crawl(port, SHORT)
        print(f"memory: {crawl(port, pages) / short:.2f} times the short run's")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
