"""Keeps a page's cookies and the run's in step. The run's jar decides, but for what the page's scripts have set."""

import time
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from webcrawl.engine.cookies import with_cookies
from webcrawl.engine.visitor import Visitor


class PageJar:
    def __init__(self, visitor: Visitor, url: str) -> None:
        self.cookies = visitor.cookies
        pairs = _pairs(visitor.headers_for(url).get("Cookie", ""))
        hidden = {morsel.key for morsel in self.cookies.jar if morsel["httponly"]}
        self.root = root = "/".join(url.split("/")[:3]) + "/"
        self.first = [{"name": n, "value": v, "url": root, "httpOnly": n in hidden} for n, v in pairs.items() if n]
        self.given = set(pairs.items())
        """What the browser got from us. Any other cookie is a script's."""

    def note_given(self, set_cookie_headers: Iterable[str]) -> None:
        for header in set_cookie_headers:
            self.given.update(_pairs(header.partition(";")[0]).items())

    def header(self, ours: str, theirs: str) -> str:
        scripted = {name: value for name, value in _pairs(theirs).items() if (name, value) not in self.given}
        return with_cookies(ours, scripted) if scripted else ours

    def take_back(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        for cookie in cookies:
            if (cookie["name"], cookie["value"]) in self.given:
                continue
            parts = [f"{cookie['name']}={cookie['value']}", f"Path={cookie['path']}"]
            parts += [f"Domain={cookie['domain']}"] if cookie["domain"].startswith(".") else []
            parts += [f"Max-Age={int(cookie['expires'] - time.time())}"] if cookie["expires"] > 0 else []
            parts += ["Secure"] if cookie["secure"] else []
            domain = cookie["domain"].lstrip(".")
            is_ours = f".{urlsplit(self.root).hostname}".endswith(f".{domain}")
            self.cookies.receive(self.root if is_ours else f"https://{domain}/", ["; ".join(parts)])


def _pairs(header: str) -> dict[str, str]:
    split = (part.partition("=") for part in header.split(";"))
    return {name.strip(): value.strip() for name, equals, value in split if equals}
