"""How soon the command and the server start, and what an idle server uses."""

import statistics
import time

import requests

from benchmarks import installs
from benchmarks.timing import seconds
from tests.support.install import Server
from tests.support.site import Site

IDLE_SECONDS = 30


def main() -> None:
    with installs.new_install() as install, Site() as site:
        rules = {"source": {"url": site.serve("/", "<h1>One</h1>")}, "extract": {"fields": {"title": "h1"}}}
        crawl = ("crawl", install.write_rules(rules))
        print(f"--help: {statistics.median(seconds(install.run, '--help') for _ in range(5)):.2f} s")
        print(f"a one-page crawl: {seconds(install.run, *crawl):.2f} s with a new database", end=", ")
        print(f"then {statistics.median(seconds(install.run, *crawl) for _ in range(3)):.2f} s")
    with installs.new_install() as install:
        began, server = time.perf_counter(), Server(install, command=["serve"])
        requests.get(f"{server.url}/sign-in/").raise_for_status()
        print(f"serve answers after {time.perf_counter() - began:.1f} s, with a new database and a new token")
        time.sleep(10)
        before = installs.cpu_seconds(server.process.pid)
        time.sleep(IDLE_SECONDS)
        share = (installs.cpu_seconds(server.process.pid) - before) / IDLE_SECONDS
        memory = [process.memory_full_info() for process in installs.family(server.process.pid)]
        resident, proportional = (sum(getattr(one, kind) for one in memory) / 1e6 for kind in ("rss", "pss"))
        print(f"idle: {share:.1%} of a core; {len(memory)} processes, {resident:.0f} MB RSS, {proportional:.0f} MB PSS")


if __name__ == "__main__":
    main()
