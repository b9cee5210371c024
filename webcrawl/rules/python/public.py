"""What the author of a Python spider uses: `webcrawl.Spider`, `Request`, `Response` and `DropItem`."""

import logging
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from parsel import Selector, SelectorList
from w3lib.html import get_base_url

from webcrawl.rules import interface
from webcrawl.rules.documents import sniff
from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.documents.json import JsonDocument
from webcrawl.rules.urls import absolute_url

Item = dict[str, Any]
Callback = Callable[..., "Iterable[Item | Request] | Item | Request | None"]


class DropItem(Exception):
    """Raised by a pipeline, to leave an item out."""


@dataclass
class Request:
    url: str
    """Relative to the page that is being parsed, if there is one."""
    callback: Callback | str | None = None
    """A method of the spider, or its name. By default, `parse`."""
    method: str = "GET"
    headers: Mapping[str, str] | None = None
    body: str | bytes | None = None
    meta: dict[str, Any] | None = None
    """JSON. It is stored with the request, and comes back as `response.meta`."""
    priority: int = 0
    dont_filter: bool = False
    cb_kwargs: dict[str, Any] | None = None
    """JSON, which the callback gets as keyword arguments."""


class Response:
    def __init__(self, answer: interface.Response, meta: dict[str, Any], reading: Reading) -> None:
        self._document = Document(answer, reading)
        self.url = answer.url
        self.status = answer.status
        self.body = answer.body
        self.headers = answer.headers or {"Content-Type": answer.content_type}
        self.meta = meta

    @cached_property
    def text(self) -> str:
        return self._document.decode()

    @cached_property
    def _encoding(self) -> str:
        return self._document.detect_encoding()

    @cached_property
    def selector(self) -> Selector:
        kind = "xml" if sniff(self._document.response) == "xml" else "html"
        if self._encoding == "utf-8" and (
            body := self.body.removeprefix(BOM_UTF8)
        ):  # parsel would only encode the text again.
            return Selector(body=body, type=kind)
        return Selector(self.text, type=kind)

    def css(self, query: str) -> SelectorList[Selector]:
        return self.selector.css(query)

    def xpath(self, query: str, **variables: Any) -> SelectorList[Selector]:
        return self.selector.xpath(query, **variables)

    def json(self) -> Any:
        return JsonDocument(self._document.response, self._document.reading).root

    @cached_property
    def _base(self) -> str:
        return get_base_url(self.text[:4096], self.url) if b"<base" in self.body[:8192].lower() else self.url

    def urljoin(self, link: str) -> str:
        return absolute_url(self._base, link, self._encoding) or link

    def follow(self, link: str | Selector, callback: Callback | str | None = None, **options: Any) -> Request:
        """`link` is an address, or a selected link or attribute."""
        if isinstance(link, Selector):
            link = link.root if isinstance(link.root, str) else link.attrib.get("href") or link.get()
        if not isinstance(link, str):
            raise TypeError(f"follow takes an address or one selected link, not {type(link).__name__}")
        return Request(self.urljoin(link), callback, **options)

    def follow_all(
        self,
        links: Iterable[str | Selector] = (),
        callback: Callback | str | None = None,
        *,
        css: str = "",
        **options: Any,
    ) -> list[Request]:
        return [self.follow(link, callback, **options) for link in (self.css(css) if css else links)]


class Spider:
    """Each shift of a run makes a new instance, so whatever must last travels in `meta`."""

    name: str = ""
    start_urls: Sequence[str] = ()
    allowed_domains: Sequence[str] = ()
    """If there are any, requests that callbacks make to other hosts than these and their subdomains are left out."""
    pipelines: Sequence[Any] = ()
    """Each is a function of an item, or has `process_item(item, spider)`. It gives the item on, or None to drop it."""
    runtime: Mapping[str, Any] = {}
    params: Mapping[str, Any] = {}
    """Defaults. On an instance, the run's own."""
    key: Sequence[str] = ()

    @property
    def logger(self) -> logging.Logger:
        return logging.getLogger(self.name or type(self).__name__)

    def start_requests(self) -> Iterable[Request]:
        return map(Request, self.start_urls)

    def parse(self, response: Response) -> Iterable[Item | Request] | Item | Request | None:
        raise NotImplementedError(f"{type(self).__name__} has no parse method")
