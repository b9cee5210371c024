"""A Python spider as the engine's Spider."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Set
from decimal import Decimal
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pydantic_core import to_jsonable_python

from webcrawl.rules.blocking import BlockTest
from webcrawl.rules.documents import sniff
from webcrawl.rules.documents.base import Kind, Reading
from webcrawl.rules.errors import DISALLOWED, PageError, SettingError, excerpt
from webcrawl.rules.finishing import identity
from webcrawl.rules.interface import Record, Request, Response, Result
from webcrawl.rules.plugins import blame
from webcrawl.rules.python import public
from webcrawl.rules.schema import Rules
from webcrawl.rules.trail import ordinal
from webcrawl.rules.urls import host_of, origin_of, request_url, web_url
from webcrawl.rules.values import clean, clean_text, digest

MAX_YIELDED = 1_000_000
CODE_FAILED = "The spider's code failed"
_LINEAGE_CHARACTERS = 100
_INSTEAD = {
    "custom_settings": "Put limits in `runtime`, as in {'workers': 4, 'rate_limit': 2}, and pipelines in `pipelines`.",
    "start": "Write a plain `start_requests`.",
}


class PythonSpider:
    columns: list[str] = []
    headers: Mapping[str, str] = {}
    trusts_own_requests = True

    def __init__(self, kind: type[public.Spider], rules: Rules, params: Mapping[str, Any]) -> None:
        """Raises SettingError."""
        self.rules = rules
        self.reading = Reading()
        self.block_test = BlockTest()
        if unknown := next((name for name in _INSTEAD if hasattr(kind, name)), None):
            raise SettingError(f"{kind.__name__} has `{unknown}`, which webcrawl does not use. {_INSTEAD[unknown]}")
        try:
            self.spider = kind()
            self.domains = tuple(f".{name.lower().partition(':')[0]}" for name in self.spider.allowed_domains)
            self.spider.params = params
            self.pipelines = list(map(self._as_function, self.spider.pipelines))
            if isinstance(self.spider.start_urls, str):
                raise TypeError("start_urls must be a list of addresses")
            self.origins: Set[str] = {origin_of(url) for url in map(web_url, self.spider.start_urls) if url}
        except Exception as error:
            raise SettingError(f"{kind.__name__} could not be made: {blame(error)}") from error
        self.hosts: Set[str] = {host_of(origin) for origin in self.origins}

    def _as_function(self, pipeline: Any) -> Callable[[public.Item], public.Item | None]:
        made: Any = pipeline() if inspect.isclass(pipeline) else pipeline
        if hasattr(made, "open_spider") or hasattr(made, "close_spider"):
            raise TypeError(
                "a run may move between processes, so a pipeline has no open_spider or close_spider. "
                "Set it up in __init__, and let `output` store the items"
            )
        if hasattr(made, "process_item"):
            takes_spider = len(inspect.signature(made.process_item).parameters) > 1
            return (lambda item: made.process_item(item, self.spider)) if takes_spider else made.process_item
        return partial(made)

    def kind_of(self, response: Response) -> Kind:
        return sniff(response)

    def takes_unchanged(self, request: Request) -> bool:
        return False  # Its code may read any header.

    def seeds(self) -> Iterator[Request]:
        """Raises PageError."""
        try:
            for index, asked in enumerate(_each(self.spider.start_requests())):
                request = self._request(asked, "about:blank", 0, ordinal(index))
                if request is None:
                    raise ValueError(f"{excerpt(asked.url)} is not a web address")
                yield request
        except Exception as error:
            raise PageError(CODE_FAILED, f"start_requests raised {blame(error)}") from error

    def first_request(self) -> Request:
        if request := next(self.seeds(), None):
            return request
        raise PageError(CODE_FAILED, "The spider has no start_urls, and start_requests gave nothing.")

    def parse(self, request: Request, response: Response) -> Result:
        trail, result = request.meta, Result()
        meta, named = json.loads(trail["meta"])
        page = public.Response(response, meta, self.reading)
        # Records sort by depth, and then as they were yielded. A long chain's path is shortened to stay an index key.
        if len(lineage := trail["lineage"]) > _LINEAGE_CHARACTERS:
            lineage = lineage[: _LINEAGE_CHARACTERS // 2] + digest(lineage).hex()[:24]
        try:
            for index, given in enumerate(_each(getattr(self.spider, trail["callback"])(page, **named))):
                if isinstance(given, Mapping):
                    self._add_item(dict(given), ordinal(trail["level"]) + lineage + ordinal(index), response, result)
                elif onward := self._request(given, page, trail["level"] + 1, lineage + ordinal(index), trail):
                    result.requests.append(onward)
        except PageError:
            raise
        except (Exception, SystemExit) as error:
            raise PageError(CODE_FAILED, clean_text(f"{trail['callback']} raised {blame(error)}")) from error
        return result

    def give_up(self, request: Request, error: PageError, now: float) -> Result:
        if error.cause != DISALLOWED:
            return Result(lost_records=True)
        return Result(excuse=error.message) if request.meta["level"] else Result(fails_run=True, lost_records=True)

    def _add_item(self, item: public.Item | None, position: str, response: Response, result: Result) -> None:
        try:
            for pipeline in self.pipelines:
                item = None if item is None else pipeline(item)
        except public.DropItem:
            item = None
        if item is None:
            result.filtered += 1
            return
        if not isinstance(item, Mapping):
            raise TypeError(f"a pipeline must give a dict or None, not {type(item).__name__}")
        data = clean(to_jsonable_python({name: float(v) if isinstance(v, Decimal) else v for name, v in item.items()}))
        key = identity(data, self.rules.key) if self.rules.key else None
        result.records.append(Record(data, position, response.url, key))

    def _request(
        self, asked: Any, page: public.Response | str, depth: int, lineage: str, parent: Mapping[str, Any] = {}
    ) -> Request | None:
        """None for a link that leads to no web page, such as mailto:, or out of the allowed domains."""
        if not isinstance(asked, public.Request):
            raise TypeError(f"yield a dict or a webcrawl.Request, not {type(asked).__name__}")
        link = (
            asked.url
            if isinstance(page, str) or asked.url.startswith(("http://", "https://"))
            else page.urljoin(asked.url)
        )
        if (url := request_url("about:blank", link)) is None:
            return None
        if depth and self.domains and not f".{urlsplit(url).hostname}".endswith(self.domains):
            return None
        callback = self._name_of(asked.callback)
        # `step` tells a preview which requests are further pages, and which are followed links.
        step = int(bool(parent.get("step")) or parent.get("callback", callback) != callback)
        meta = json.dumps([asked.meta or {}, asked.cb_kwargs or {}], allow_nan=False)
        trail = {"callback": callback, "meta": meta, "level": depth, "lineage": lineage, "step": step}
        body = asked.body.decode() if isinstance(asked.body, bytes) else asked.body
        headers = {name.title(): str(value) for name, value in (asked.headers or {}).items()}
        request = Request(url, asked.method.upper(), body, headers or None, trail, priority=int(asked.priority))
        if asked.dont_filter:
            request.repeat = int.from_bytes(digest(depth, lineage)[:7])
            request.context = f"{depth} {lineage}"
        return request

    def _name_of(self, callback: public.Callback | str | None) -> str:
        name = callback if isinstance(callback, str) else getattr(callback, "__name__", "") if callback else "parse"
        method = getattr(self.spider, name, None)
        if not callable(method) or not (callback is None or isinstance(callback, str) or method == callback):
            raise TypeError(f"a callback must be a method of the spider, so that a run can resume: {callback!r}")
        return name


def _each(given: Any) -> Iterator[Any]:
    if inspect.isasyncgen(given) or inspect.iscoroutine(given):
        getattr(given, "close", bool)()
        raise TypeError("a callback must be a plain function or generator, not async")
    for count, one in enumerate([given] if isinstance(given, Mapping | public.Request) else given or ()):
        if count == MAX_YIELDED:
            raise ValueError(f"more than {MAX_YIELDED:,} things were yielded")
        if one is not None:
            yield one
