"""Running servers, and the CPU time of all their processes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.brokers import Redis
from tests.support.cluster import Cluster
from tests.support.install import Install, Server, wait_until
from tests.support.postgres import Postgres


def family(*pids: int) -> list[psutil.Process]:
    return [one for pid in pids for one in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True))]


def cpu_seconds(*pids: int) -> float:
    """With their children's, living or not."""
    seconds = 0.0
    for process in family(*pids):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


@dataclass
class Running:
    web: Server
    pids: list[int]
    """Of every server, the database and the broker too."""
    database_pid: int | None = None
    database_url: str | None = None


@contextmanager
def new_install(postgres: Postgres | None = None) -> Iterator[Install]:
    for name in [name for name in os.environ if name.startswith("WEBCRAWL_")]:
        del os.environ[name]
    os.environ["WEBCRAWL_ALLOW_NETWORKS"] = "127.0.0.0/8"
    with (
        tempfile.TemporaryDirectory() as folder,
        Install(Path(folder), postgres and postgres.new_database()) as install,
    ):
        yield install


@contextmanager
def embedded(*arguments: object) -> Iterator[Running]:
    with new_install() as install:
        server = Server(install, command=["serve", *arguments])
        _wait_for_workers(server, 1 if arguments else min(2, os.cpu_count() or 1))
        yield Running(server, [server.process.pid])


@contextmanager
def cluster(workers: int) -> Iterator[Running]:
    """Postgres with its default settings, Redis, and the three roles."""
    with ExitStack() as stack:
        install = stack.enter_context(new_install(postgres := stack.enter_context(Postgres(options=""))))
        redis = stack.enter_context(Redis(install.folder))
        nodes = stack.enter_context(Cluster(install, redis.url))
        roles = [nodes.web.process, nodes.start("scheduler"), nodes.start("worker", "--processes", workers)]
        _wait_for_workers(nodes.web, workers)
        database = int((postgres.folder / "data/postmaster.pid").read_text().split()[0])
        pids = [database, redis.process.pid, *(role.pid for role in roles)]
        yield Running(nodes.web, pids, database, install.env["WEBCRAWL_DATABASE_URL"])


def worker_of(running: Running) -> psutil.Process:
    return psutil.Process(running.web.get("workers/")["results"][0]["processes"][0]["pid"])


def _wait_for_workers(server: Server, count: int) -> None:
    wait_until(lambda: sum(len(node["processes"]) for node in server.get("workers/")["results"]) == count)
