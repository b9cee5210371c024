"""A preview's way through robots.txt, sitemaps and a site's front page to the first pages with records."""

import time
from collections.abc import Awaitable, Callable

from webcrawl.engine.aside import parse_aside
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Request, Response, Result, Spider

MAX_SIGNPOSTS = 20


async def find_pages(
    spider: Spider, request: Request, obtain: Callable[[Request], Awaitable[Response]]
) -> list[Request]:
    """At least one. Raises PageError."""
    pending, seen = [request], set[tuple[str, str]]()
    trouble = PageError("Nothing found", "The first sitemaps list no page that the rules want. A run reads them all.")
    while pending and len(seen) < MAX_SIGNPOSTS:
        if "signpost" not in (request := pending.pop()).meta:
            return [request, *(other for other in reversed(pending) if "signpost" not in other.meta)]
        if (request.url, request.context) in seen or "recalls" in request.meta:
            continue
        seen.add((request.url, request.context))
        try:
            result = await parse_aside(spider, request, await obtain(request))
            if not (isinstance(result, Result) and result.points_on):
                return [request]
        except PageError as error:
            result = spider.give_up(request, error, time.time())
            if not (isinstance(result, Result) and result.points_on):
                trouble = error
                continue
        if result.note and not pending:
            trouble = PageError("Nothing found", result.note)
        pending += reversed(result.requests)
    raise trouble
