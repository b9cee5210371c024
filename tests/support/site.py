"""A real HTTP server on loopback that serves what a test tells it to, and remembers what it was asked."""

import json
import mimetypes
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass
class Reply:
    body: object = ""
    """Text, bytes, JSON, or an iterator of bytes to stream."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    method: str
    target: str
    headers: Message
    body: bytes
    at: float

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


class Site:
    def __init__(self, tls=None, address="127.0.0.1"):
        self.routes, self.asked, self.fallback = {}, [], lambda _: Reply("Not found", 404)
        self.server = _Server((address, 0), _Handler)
        self.server.site = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://{address}:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def url(self, path="/"):
        return self.origin + path

    def serve(self, path, *answers):
        """Each answer is a body, a Reply, or a function of the request. They are given in turn; the last stays."""
        self.routes[path] = list(answers)
        return self.url(path)

    def serve_folder(self, folder):
        def read(asked):
            file = folder / asked.path.lstrip("/")
            if not file.is_file():
                return Reply("Not found", 404)
            return Reply(file.read_bytes(), headers={"Content-Type": mimetypes.guess_type(file)[0] or "text/plain"})

        self.fallback = read

    @property
    def pages(self):
        return [asked for asked in self.asked if asked.path != "/robots.txt"]

    @property
    def targets(self):
        return [asked.target for asked in self.pages]

    def hits(self, path):
        return sum(asked.path == path for asked in self.asked)

    def answer(self, asked):
        self.asked.append(asked)
        answers = self.routes.get(asked.target) or self.routes.get(asked.path) or [self.fallback]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        answer = answer(asked) if callable(answer) else answer
        return answer if isinstance(answer, Reply) else Reply(answer)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        pass  # Crawlers under test hang up, and are killed.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.requestline.split(" ")[1]
        reply = self.server.site.answer(Asked(self.command, target, self.headers, body, time.time()))
        content, headers = reply.body, {"Content-Type": "text/html"}
        if isinstance(content, dict | list):
            content, headers = json.dumps(content), {"Content-Type": "application/json"}
        if isinstance(content, str):
            content, headers["Content-Type"] = content.encode(), headers["Content-Type"] + "; charset=utf-8"
        if isinstance(content, bytes):
            content, headers["Content-Length"] = [content], len(content)
        else:
            self.close_connection = True
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            for chunk in content:
                self.wfile.write(chunk)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
