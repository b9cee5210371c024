"""The plug-ins that a spider's `runtime` names: a fetcher of its own, and hooks around each request."""

import inspect
from typing import Any

from webcrawl.engine.fetchers.base import Answer, Fetcher, Outgoing
from webcrawl.engine.fetchers.http import HttpFetcher
from webcrawl.engine.guard import Guard
from webcrawl.engine.proxies import ProxyFault
from webcrawl.rules import plugins
from webcrawl.rules.errors import PageError, RulesError
from webcrawl.rules.problems import Problems
from webcrawl.rules.schema import Runtime
from webcrawl.rules.urls import web_url
from webcrawl.rules.values import clean_text


class Hooks:
    """A hook is a class with any of `before_request`, `after_answer` and `when_blocked`, plain or async."""

    def __init__(self, runtime: Runtime | None = None) -> None:
        """Raises RulesError."""
        self.hooks: dict[str, Any] = {}
        self.fetcher: tuple[str, Any] | None = None
        problems = Problems()
        for index, name in enumerate(runtime.hooks if runtime else ()):
            with problems.at("runtime", "hooks", index):
                self.hooks[name] = plugins.make("hooks", name)
        if runtime and runtime.fetcher:
            with problems.at("runtime", "fetcher"):
                self.fetcher = runtime.fetcher, plugins.load("fetchers", runtime.fetcher)
        if problems:
            raise RulesError(problems)

    def new_fetcher(self, guard: Guard) -> Fetcher:
        return _PluggedFetcher(*self.fetcher, guard) if self.fetcher else HttpFetcher(guard)

    def around(self, fetcher: Fetcher) -> Fetcher:
        return _HookedFetcher(self, fetcher) if self.hooks else fetcher

    async def ask(self, event: str, *arguments: Any) -> Answer | None:
        """The first answer that a hook gives."""
        for name, hook in self.hooks.items():
            if (method := getattr(hook, event, None)) and isinstance(
                answer := await _call(name, method, *arguments), Answer
            ):
                return answer
        return None


class _HookedFetcher:
    def __init__(self, hooks: Hooks, fetcher: Fetcher) -> None:
        self.hooks = hooks
        self.fetcher = fetcher

    async def fetch(self, request: Outgoing) -> Answer:
        if not (answer := await self.hooks.ask("before_request", request)):
            request.url = web_url(request.url) or request.url  # A hook writes an address as a person would.
            answer = await self.fetcher.fetch(request)
        return await self.hooks.ask("after_answer", request, answer) or answer

    async def close(self) -> None:
        await self.fetcher.close()


class _PluggedFetcher:
    def __init__(self, name: str, kind: Any, guard: Guard) -> None:
        self.name = name
        self.kind = kind
        self.guard = guard
        self.made: Any = None

    async def fetch(self, request: Outgoing) -> Answer:
        self.made = self.made or await _call(self.name, self.kind, self.guard)
        if not isinstance(answer := await _call(self.name, lambda: self.made.fetch(request)), Answer):
            raise PageError("A plug-in failed", f"The fetcher {self.name!r} gave no Answer.")
        return answer

    async def close(self) -> None:
        if close := getattr(self.made, "close", None):
            await _call(self.name, close)


async def _call(name: str, function: Any, *arguments: Any) -> Any:
    try:
        return await result if inspect.isawaitable(result := function(*arguments)) else result
    except (PageError, ProxyFault):
        raise
    except Exception as error:
        raise PageError(
            "A plug-in failed", clean_text(f"The plug-in {name!r} raised {plugins.blame(error)}")
        ) from error
