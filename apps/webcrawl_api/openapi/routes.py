"""The operations: one for each route, method and choice of action."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.urls import URLPattern, URLResolver, get_resolver

from webcrawl.web.calls import Call

PREFIX = "api/v1/"
METHODS = ("get", "post", "put", "patch", "delete")
_ARGUMENT = re.compile(r"<(\w+):(\w+)>")


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    arguments: dict[str, str]
    """Each one's converter."""
    call: Call
    is_alias: bool
    """It is the PATCH that does what the path's PUT does."""

    @property
    def id(self) -> str:
        name = self.worded(self.call.name)
        return re.sub("^[a-z]+", "patch", name) if self.is_alias else name

    @property
    def app(self) -> str:
        return self.call.handler.__module__.partition(".")[0].removeprefix("webcrawl_")

    @property
    def place(self) -> tuple[str, int]:
        """In the source, where calls stand in the order that a reader wants."""
        return self.call.handler.__module__, self.call.handler.__code__.co_firstlineno

    def worded(self, text: str) -> str:
        parts = self.path.strip("/").split("/")
        owner = {"spiders": "spider", "runs": "run"}.get(parts[0], "")
        for name, word in {"action": parts[-1], "owner": owner}.items():
            text = text.replace(f"{{{name}}}", word).replace(f"{{{name.title()}}}", word.title())
        return text


def api_routes() -> list[URLPattern]:
    found = (one for one in get_resolver().url_patterns if isinstance(one, URLResolver) and str(one.pattern) == PREFIX)
    return [route for one in found for route in one.url_patterns if isinstance(route, URLPattern)]


def handlers_of(route: URLPattern) -> dict[str, Any]:
    view = getattr(route.callback, "cls", None)
    return {method: getattr(view, method) for method in METHODS if hasattr(view, method)}


def operations() -> Iterator[Operation]:
    for route in api_routes():
        handlers = handlers_of(route)
        for method, handler in handlers.items():
            if (call := getattr(handler, "call", None)) is None:
                continue
            paths = [_ARGUMENT.sub(r"{\2}", f"/{route.pattern}")]
            for name, choices in call.choices.items():
                paths = [path.replace(f"{{{name}}}", choice) for path in paths for choice in choices]
            arguments = {name: kind for kind, name in _ARGUMENT.findall(str(route.pattern)) if name not in call.choices}
            for path in paths:
                yield Operation(method, path, arguments, call, method == "patch" and handler is handlers.get("put"))
