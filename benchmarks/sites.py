"""The sites that benchmarks crawl, each in a process of its own, whose CPU time is not counted."""

import asyncio
import gzip
import multiprocessing
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import trustme
from aiohttp import web

from tests.support.postgres import free_port

HERE = Path(__file__).parent
HOSTS = [f"127.0.0.{number}" for number in range(1, 51)]
LATENCY_SECONDS = 0.05


def make_shop(folder: Path, products: int, seed: int = 1) -> Path:
    sizes = ["--products", str(products), "--seed", str(seed)]
    subprocess.run([sys.executable, HERE / "make_shop.py", folder, *sizes], check=True)
    return folder


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """By nginx. Gives the first host's origin."""
    with subprocess.Popen([HERE / "serve.sh", folder, str(port := free_port())]) as server:
        try:
            while not _answers(port):
                if server.poll() is not None:
                    sys.exit("nginx did not start. On Debian and Ubuntu, install nginx-light.")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@contextmanager
def served_far_away(folder: Path, authority_file: Path) -> Iterator[list[str]]:
    """With latency, TLS and gzip. Gives each host's origin."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*HOSTS).configure_cert(tls)
    authority.cert_pem.write_to_path(authority_file)

    async def page(request: web.Request) -> web.Response:
        await asyncio.sleep(LATENCY_SECONDS)
        if not (file := folder / request.path.lstrip("/")).is_file():
            raise web.HTTPNotFound
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Encoding": "gzip"}
        return web.Response(body=gzip.compress(file.read_bytes(), 1), headers=headers)

    with answering(page, tls) as port:
        yield [f"https://{host}:{port}" for host in HOSTS]


def endless_tree(latency_seconds: float = 0) -> AbstractContextManager[int]:
    """/LAST/N links to its ten children, as far as page LAST."""

    async def page(request: web.Request) -> web.Response:
        await asyncio.sleep(latency_seconds)
        if request.path == "/robots.txt":
            raise web.HTTPNotFound
        last, number = map(int, request.path.split("/")[1:])
        links = "".join(f'<a href="{n}">{n}</a>' for n in range(number * 10 - 8, min(number * 10 + 1, last) + 1))
        return web.Response(text=f"<h1>Page {number}</h1><p>{number * 7919:x}</p>{links}", content_type="text/html")

    return answering(page)


def tree_rules(name: str, port: int, pages: int, host: str = HOSTS[0], **runtime: object) -> dict[str, object]:
    source = {"url": f"http://{host}:{port}/{pages}/1", "links": {}}
    return {"name": name, "source": source, "extract": {"fields": {"title": "h1", "code": "p"}}, "runtime": runtime}


@contextmanager
def answering(handler, tls: ssl.SSLContext | None = None) -> Iterator[int]:
    """Any path of every host, by one aiohttp handler. Gives the port."""
    app, port = web.Application(), free_port()
    app.router.add_get("/{path:.*}", handler)
    options = {"host": HOSTS, "port": port, "ssl_context": tls, "print": None, "access_log": None, "backlog": 1024}
    server = multiprocessing.get_context("fork").Process(target=web.run_app, args=(app,), kwargs=options)
    server.start()
    try:
        while not _answers(port):
            time.sleep(0.05)
        yield port
    finally:
        server.kill()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOSTS[-1], port)) == 0
