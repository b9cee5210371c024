"""`type: feed`: from a page of a site to its feed."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from webcrawl.rules.documents import is_feed, sniff
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.errors import PageError, excerpt
from webcrawl.rules.guides.base import ELSEWHERE, Guide
from webcrawl.rules.interface import Request, Response, Result
from webcrawl.rules.urls import origin_of, request_url

_USUAL = ("feed", "feed.xml", "rss.xml", "atom.xml", "index.xml", "rss", "feed.json")
_FEED_TYPE = re.compile(r"\s*application/((rss|atom|rdf)\+xml|feed\+json)", re.IGNORECASE)
_MAX_ADVERTISED = 5


class FeedGuide(Guide):
    def __init__(self, reading: Reading) -> None:
        super().__init__("feed")
        self.reading = reading

    def open(self, request: Request) -> Request:
        request.meta["signpost"] = 0
        return request

    def read(self, request: Request, response: Response, params: Mapping[str, Any]) -> Result | None:
        if is_feed(response):
            return None
        if "guesses" in request.meta:
            raise PageError(ELSEWHERE, "This is not a feed.")
        if sniff(response) != "html" or request.is_later_page:
            start = excerpt(response.body[:400].decode(errors="replace"))
            raise PageError("Not a feed", f"This is not RSS, Atom or JSON Feed. It begins {start}. Check the address.")
        advertised = list(advertised_feeds(HtmlDocument(response, self.reading, None)))[:_MAX_ADVERTISED]
        urls = list(dict.fromkeys([*advertised, *_usual_addresses(response.url)]))
        return Result(requests=[self.guess(request, urls)], points_on=True)


def advertised_feeds(document: HtmlDocument) -> Iterator[str]:
    """In the page's order, in which sites put their main feed first."""
    for link in document.root.css("link[rel][type][href]"):
        attribute = link.attrs.sget
        is_offered = "alternate" in attribute("rel").lower().split() and _FEED_TYPE.match(attribute("type"))
        if is_offered and (url := request_url(document.base, attribute("href"), document.link_encoding)):
            yield url


def _usual_addresses(url: str) -> list[str]:
    folder = url.partition("?")[0].rstrip("/")
    return [f"{base}/{name}" for base in (folder, origin_of(url)) for name in _USUAL]
