"""A small crawl that still reaches every kind of page: a few links from each page, the deepest first."""

from collections.abc import Iterable
from itertools import islice

from webcrawl.rules.interface import Request, Result, Spider
from webcrawl.rules.schema import Rules
from webcrawl.rules.spider import RulesSpider

MAX_PAGES = 60
_SEEDS = _CHAIN_PAGES = _SITEMAPS = 2
_LINKS, _FEW_LINKS = 12, 3


def sample_rules(rules: Rules) -> Rules:
    runtime = rules.runtime.model_copy(update={"max_pages": min(rules.runtime.max_pages or MAX_PAGES, MAX_PAGES)})
    return rules.model_copy(update={"runtime": runtime})


def sample_seeds(spider: Spider, seeds: Iterable[Request]) -> list[Request]:
    leads_on = not isinstance(spider, RulesSpider) or len(spider.steps) > 1 or spider.guide or spider.steps[0].pager
    return _ranked(spider, list(islice(seeds, _SEEDS if leads_on else _LINKS)))


def narrow(spider: Spider, asked: Request, result: Result) -> None:
    """Leaves the result only some of its requests."""
    if not isinstance(spider, RulesSpider):
        result.requests = _spread(result.requests, _LINKS)
        return
    onward: list[Request] = []
    sitemaps: list[Request] = []
    links: list[Request] = []
    for request in result.requests:
        if request.is_later_page:
            # The row that a gathering carries would be lost with its page.
            if request.meta["chain"]["count"] <= _CHAIN_PAGES or request.meta.get("gatherings"):
                onward.append(request)
        else:
            (sitemaps if "signpost" in request.meta else links).append(request)
    room = _room(spider, asked.meta["step"])
    wanted = [one for one in links if _gives_records(spider, one)]
    others = [one for one in links if not _gives_records(spider, one)]
    chosen = _spread(wanted, room) + _spread(others, max(room - len(wanted), _FEW_LINKS))
    result.requests = _ranked(spider, onward + sitemaps[:_SITEMAPS] + chosen)


def _room(spider: RulesSpider, step: int) -> int:
    """Only the first and the last link of a row's way branch out, or the pages would be used up halfway."""
    if len(spider.steps) <= 2:
        return _LINKS if step <= 0 else _FEW_LINKS
    return _FEW_LINKS if step <= 0 or step >= len(spider.steps) - 2 else 1


def _gives_records(spider: RulesSpider, request: Request) -> bool:
    return bool(request.meta["step"]) or spider.when is None or spider.when.matches(request.url)


def _spread(requests: list[Request], count: int) -> list[Request]:
    """From all over the page, whose first links are often its menu or its advertisements."""
    return requests if len(requests) <= count else [requests[at * len(requests) // count] for at in range(count)]


def _ranked(spider: Spider, requests: list[Request]) -> list[Request]:
    if isinstance(spider, RulesSpider):
        for request in requests:
            step = len(spider.steps) if "record" in request.meta else request.meta["step"]
            request.priority = step + ("signpost" not in request.meta and _gives_records(spider, request))
            request.deferred = False
    return requests
