"""The long-running commands. `serve` is a cluster's three roles on one machine."""

import gc
import os
import socket
import uuid
from functools import partial

from django.conf import settings
from django.db import connection

from webcrawl import boot
from webcrawl.cli.failures import UsageError, say
from webcrawl.cli.supervising import Role, supervise
from webcrawl.config import ConfigError
from webcrawl.rules.schema import DEFAULT_POOL, check_pool_name


def run_server(host: str, port: int, processes: int) -> None:
    boot.set_up()
    listener = _listen(host, port)
    boot.migrate()
    from webcrawl_crawling.tick import scheduler

    roles: list[Role] = [("web", partial(_web, listener)), *_workers([DEFAULT_POOL], processes)]
    supervise(roles, scheduler().tick, started=partial(_greet, host, listener))
    say("Stopped. Unfinished runs go on at the next start.")


def run_web(host: str, port: int) -> None:
    boot.set_up()
    listener = _listen(host, port)
    boot.migrate()
    _greet(host, listener)
    connection.close()
    _reach_broker()
    _web(listener)


def run_scheduler() -> None:
    boot.set_up()
    boot.migrate()
    from webcrawl_crawling.tick import scheduler

    _reach_broker()
    supervise([], scheduler().tick, started=partial(say, "The scheduler is running."))


def run_worker(pools: list[str], processes: int | None) -> None:
    try:
        pools = sorted({*map(check_pool_name, pools)}) or [DEFAULT_POOL]
    except ValueError as error:
        raise UsageError(f"--pool: {error}") from None
    boot.set_up()
    boot.migrate()
    from webcrawl_alerts.upkeep import SchedulerWatch
    from webcrawl_crawling.recovery import recover
    from webcrawl_crawling.tick import Ticker

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    roles = _workers(pools, processes or cores)
    greeting = f"The worker is running for the pool {', '.join(pools)}. Processes: {len(roles)}."
    ticker = Ticker({recover: 0, SchedulerWatch().look: SchedulerWatch.SECONDS})
    supervise(roles, ticker.tick, started=partial(say, greeting))
    say("Stopped. Its runs were handed back.")


def _reach_broker() -> None:
    """Now, so that the first run does not wait for Celery to load, and a wrong address is logged at once."""
    from webcrawl_runs.waking import wake_workers

    wake_workers(DEFAULT_POOL, 1)


def _workers(pools: list[str], processes: int) -> list[Role]:
    return [("worker", partial(_worker, uuid.uuid4().hex[:12], pools))] * processes


def _worker(node_id: str, pools: list[str]) -> None:
    boot.set_up()
    from webcrawl.cli.process import run_until_signalled
    from webcrawl_crawling.heartbeat import NodeIdentity
    from webcrawl_crawling.worker import work

    run_until_signalled(partial(work, NodeIdentity(node_id, pools)), supervised=True)


def _web(listener: socket.socket) -> None:
    import uvicorn

    boot.set_up()
    gc.set_threshold(20_000, 20, 20)  # A preview of a long page makes objects by the million, and frees them itself.
    config = uvicorn.Config(
        "webcrawl.asgi:application",
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        lifespan="off",
        log_config=None,
        access_log=False,
        ws_per_message_deflate=False,  # Each snapshot would be compressed once for every watcher.
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise ConfigError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greet(host: str, listener: socket.socket) -> None:
    from webcrawl_accounts.users import make_setup_code, needs_first_admin
    from webcrawl_spiders.installed import add_installed_spiders

    for problem in add_installed_spiders():
        say(problem)
    name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"http://{name}:{listener.getsockname()[1]}"
    place = settings.HOME if connection.vendor == "sqlite" else "Postgres"
    print(f"webcrawl is running at {address}/\nIts data is in {place}. Ctrl-C stops it.", flush=True)
    if needs_first_admin():
        link = f"{settings.PUBLIC_URL or address}/setup/{make_setup_code()}/"
        print(f"\nOpen this link to create the first admin. It works once.\n\n  {link}\n", flush=True)
