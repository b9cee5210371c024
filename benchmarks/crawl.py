"""Crawls beside tuned Scrapy, in pages per CPU-second. Each round runs Scrapy, a first crawl and a repeat, in turn.

A result counts only if its records equal the shop's truth, or for real pages, Scrapy's.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

from ruamel.yaml import YAML

from benchmarks import installs
from benchmarks.sites import HERE, make_shop, served, served_far_away

DOCS = Path("/usr/share/doc/python3/html")
COPIES_OF_DOCS = 4
Used = tuple[float, float]
"""CPU seconds, and peak MB."""


@dataclass(frozen=True)
class Job:
    rules: Path
    scrapy: list[str]
    """The module and its arguments."""
    site: str = ""
    has_truth: bool = True


class Bench:
    def __init__(self, stack: ExitStack, products: int, seed: int) -> None:
        self.stack, self.folder = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.shop, self.output = make_shop(self.folder / "shop", products, seed), self.folder / "items.jsonl"
        self.origin = stack.enter_context(served(self.shop))
        self.environment = {"WEBCRAWL_ALLOW_NETWORKS": "127.0.0.0/8"}

    def on_shop(self, rules: str, peer: str = "", path: str = "") -> Job:
        own = ["scrapy_peers", peer, str(self.output), self.origin + path]
        return Job(
            HERE / "spiders" / rules, own if peer else ["scrapy_baseline", self.origin, str(self.output)], self.origin
        )

    @cached_property
    def hosts(self) -> Job:
        origins = self.stack.enter_context(served_far_away(self.shop, authority := self.folder / "authority.pem"))
        self.environment["SSL_CERT_FILE"] = str(authority)
        lists = sorted((self.shop / "list").iterdir())
        urls = [f"{origins[number % len(origins)]}/list/{page.name}" for number, page in enumerate(lists)]
        return self._starting_at(urls, "shop.yaml", "hosts", has_truth=True)

    @cached_property
    def docs(self) -> Job:
        """Each copy's pages end in a mark of their own, since equal bodies would be stored only once."""
        for page, number in product(DOCS.rglob("*.html"), range(COPIES_OF_DOCS)):
            (copy := self.folder / "docs" / str(number) / page.relative_to(DOCS)).parent.mkdir(
                parents=True, exist_ok=True
            )
            copy.write_bytes(page.read_bytes() + f"<!-- {number} -->".encode())
        origin = self.stack.enter_context(served(self.folder / "docs"))
        urls = [f"{origin}/{number}/index.html" for number in range(COPIES_OF_DOCS)]
        return self._starting_at(urls, "docs.yaml", "docs", has_truth=False)

    def _starting_at(self, urls: list[str], name: str, peer: str, *, has_truth: bool) -> Job:
        rules = YAML(typ="safe").load(HERE / "spiders" / name)
        rules["source"] = {"urls": urls, **({"links": rules["source"]["links"]} if "links" in rules["source"] else {})}
        rules["runtime"]["workers"] = 8
        (file := self.folder / f"{peer}.json").write_text(json.dumps(rules))
        return Job(file, ["scrapy_peers", peer, str(self.output), *urls], has_truth=has_truth)

    def measure(self, command: list[str | Path], **settings: str) -> Used:
        self.output.unlink(missing_ok=True)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("WEBCRAWL_")}
        process = subprocess.Popen(command, env=inherited | self.environment | settings, stderr=subprocess.DEVNULL)
        _, status, used = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(map(str, command))}")
        return used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6

    def by_command(self, job: Job) -> Iterator[Used]:
        command = [Path(sys.executable).with_name("webcrawl"), "crawl", job.rules, "-o", self.output]
        with tempfile.TemporaryDirectory() as home:
            for _ in range(2):
                yield self.measure(command + ["--param", f"site={job.site}"] * bool(job.site), WEBCRAWL_HOME=home)

    def by_server(self, start: Callable, job: Job) -> Iterator[Used]:
        """From the trigger to the end of the download."""
        with start() as running:
            name = running.web.api("POST", "spiders/", {"rules": job.rules.read_text()}).json()["name"]
            for _ in range(2):
                before = installs.cpu_seconds(*running.pids)
                run = running.web.api("POST", f"spiders/{name}/runs/?wait=110", {"params": {"site": job.site}}).json()
                self.output.write_bytes(running.web.api("GET", f"runs/{run['id']}/items/?format=jsonl").content)
                memory = max(process.memory_info().rss for process in installs.family(*running.pids))
                yield installs.cpu_seconds(*running.pids) - before, memory / 1e6

    def compare(self, name: str, job: Job, ours: Callable[[Job], Iterator[Used]], rounds: int) -> None:
        results: list[list[Used]] = []
        for _ in range(rounds):
            results.append([self.measure([sys.executable, "-m", f"benchmarks.{job.scrapy[0]}", *job.scrapy[1:]])])
            truth = fingerprints(self.shop / "truth.jsonl" if job.has_truth else self.output)
            if fingerprints(self.output) != truth:
                sys.exit(f"{name}: Scrapy's records differ from truth.jsonl.")
            for used in ours(job):
                if fingerprints(self.output) != truth:
                    sys.exit(f"{name}: webcrawl's records are wrong.")
                results[-1].append(used)
        line = f"{name:10}{len(truth):8,}{statistics.median(one[0][0] for one in results):8.1f} s"
        for at in (1, 2):
            ratios = [one[0][0] / one[at][0] for one in results]
            line += f"{statistics.median(ratios):7.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"{line}{results[0][0][1]:7.0f}{max(one[1][1] for one in results):6.0f} MB", flush=True)


def fingerprints(file: Path) -> list[int]:
    """Not the records themselves: a child's peak memory starts at its parent's."""
    with file.open(encoding="utf-8") as lines:
        records = (record | {"url": urlsplit(record["url"]).path} for record in map(json.loads, lines))
        return sorted(hash(json.dumps(record, sort_keys=True)) for record in records)


CASES: dict[str, Callable[[Bench], tuple[Job, Callable]]] = {
    "shop": lambda bench: (bench.on_shop("shop.yaml"), bench.by_command),
    "server": lambda bench: (bench.on_shop("shop.yaml"), partial(bench.by_server, installs.embedded)),
    "cluster": lambda bench: (bench.on_shop("shop.yaml"), partial(bench.by_server, partial(installs.cluster, 2))),
    "xpath": lambda bench: (bench.on_shop("xpath.yaml"), bench.by_command),
    "python": lambda bench: (bench.on_shop("shop.py"), bench.by_command),
    "api": lambda bench: (bench.on_shop("api.yaml", "api", "/api/1.json"), bench.by_command),
    "sitemap": lambda bench: (bench.on_shop("sitemap.yaml", "sitemap", "/sitemap.xml"), bench.by_command),
    "hosts": lambda bench: (bench.hosts, bench.by_command),
    "docs": lambda bench: (bench.docs, bench.by_command),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"Of {', '.join(CASES)}. All by default.")
    parser.add_argument("--products", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        bench = Bench(stack, options.products, options.seed)
        print(f"{'':10}{'records':>8}{'Scrapy':>10}{'first crawl':>23}{'repeat':>23}  Scrapy's and our memory")
        for name in options.cases or CASES:
            bench.compare(name, *CASES[name](bench), options.rounds)


if __name__ == "__main__":
    main()
