"""`webcrawl serve`: keeps a web process and the workers alive, and runs the tick."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from django.conf import settings
from django.db import Error, connection

from webcrawl import boot
from webcrawl.cli.failures import say
from webcrawl.config import ConfigError

TICK_SECONDS = 1.0
STOP_SECONDS = 10.0

logger = logging.getLogger(__name__)


def run_server(host: str, port: int, workers: int) -> None:
    boot.set_up()
    listener = _listen(host, port)
    boot.migrate()
    from webcrawl_crawling.tick import tick

    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    roles: list[tuple[Callable[..., None], tuple[Any, ...]]] = [(_web, (listener,)), *[(_worker, ())] * workers]
    children = [_start(*role) for role in roles]
    _greet(host, listener.getsockname()[1])
    try:
        while not stopping.wait(TICK_SECONDS):
            for index, child in enumerate(children):
                if not child.is_alive():
                    logger.warning("The %s process ended with code %s. Starting another.", child.name, child.exitcode)
                    children[index] = _start(*roles[index])
            try:
                tick()
            except Error as error:
                logger.warning("The database cannot be used: %s", error)
                connection.close()
    finally:
        _stop(children)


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


def _greet(host: str, port: int) -> None:
    from webcrawl_accounts.services import make_setup_code, needs_first_admin

    name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"http://{name}:{port}"
    print(f"webcrawl is running at {address}/\nIts data is in {settings.HOME}. Ctrl-C stops it.", flush=True)
    if needs_first_admin():
        print(
            f"\nOpen this link to create the first admin. It works once.\n\n  {address}/setup/{make_setup_code()}/\n",
            flush=True,
        )


def _start(role: Callable[..., None], arguments: tuple[Any, ...]) -> BaseProcess:
    context = multiprocessing.get_context("spawn")
    child = context.Process(target=_as_child, args=(role, *arguments), name=role.__name__.strip("_"))
    child.start()
    return child


def _stop(children: list[BaseProcess]) -> None:
    say("Stopping. Unfinished runs go on at the next start.")
    for child in children:
        child.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.join(max(0.0, deadline - time.monotonic()))
        child.kill()


def _as_child(role: Callable[..., None], *arguments: Any) -> None:
    os.setsid()  # Ctrl-C reaches the supervisor alone, which then stops its children in order.
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    boot.set_up()
    role(*arguments)


def _leave_with_parent() -> None:
    """A supervisor that was killed must leave nothing behind that holds its port or its runs."""
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _web(listener: socket.socket) -> None:
    import uvicorn

    gc.set_threshold(20_000, 20, 20)  # A preview of a long page makes objects by the million, and frees them itself.
    config = uvicorn.Config(
        "webcrawl.asgi:application", lifespan="off", log_config=None, access_log=False, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run([listener])


def _worker() -> None:
    from webcrawl.cli.process import run_until_signalled
    from webcrawl_crawling.worker import work

    run_until_signalled(work)
