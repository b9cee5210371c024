"""Walks a spider a short way, to get a few pages of each of its steps."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Question, Request, Response
from webcrawl.rules.repair.outcome import Pages
from webcrawl.rules.spider import RulesSpider

MAX_PAGES = 24
_LIST_PAGES, _DETAIL_PAGES, _SIGNPOSTS = 3, 6, 5
_MAX_WAITING = 200


class Site:
    """Asks for each page once, and for a limited number."""

    def __init__(self, pages: Pages, limit: int) -> None:
        self.pages, self.limit = pages, limit
        self.answers: dict[bytes, Response | None] = {}

    def get(self, request: Request) -> Response | None:
        if (key := request.digest()) not in self.answers and len(self.answers) < self.limit:
            self.answers[key] = self.pages(request)
        return self.answers.get(key)


def sample(
    spider: RulesSpider, site: Site, number: int, is_preferred: Callable[[Request], bool] = lambda _: True
) -> list[tuple[Request, Response]]:
    """Pages of one step, reached through the steps before it as they now stand."""
    starts = spider.start()
    waiting = [request for request, _ in zip(starts, range(_DETAIL_PAGES), strict=False)]
    share = max(2, MAX_PAGES // len(spider.steps))
    taken, tried, seen = Counter[int](), Counter[int](), set[bytes]()
    found = []
    while waiting:
        request = waiting.pop(0)
        step = spider.steps[request.meta["step"]]
        lane = step.number if _gives_records(spider, request) else -1
        quota = _SIGNPOSTS if lane < 0 else _LIST_PAGES if step.pager and not step.follow else _DETAIL_PAGES
        if request.digest() in seen or taken[lane] >= min(quota, share) or tried[lane] >= 2 * quota:
            continue
        seen.add(request.digest())
        tried[lane] += 1
        if (response := site.get(request)) is None:
            continue
        taken[lane] += 1
        if lane == number:
            found.append((request, response))
        onward = [one for one in _onward(spider, request, response) if one.meta["step"] <= number]
        onward = sorted(onward, key=lambda one: not _gives_records(spider, one))[:_MAX_WAITING]
        waiting += sorted(onward[:20], key=lambda one: not is_preferred(one)) + onward[20:]
    return found


def _gives_records(spider: RulesSpider, request: Request) -> bool:
    if "signpost" in request.meta:
        return False
    return bool(request.meta["step"]) or spider.when is None or spider.when.matches(request.url)


def _onward(spider: RulesSpider, request: Request, response: Response) -> list[Request]:
    with suppress(PageError):
        result = spider.parse(request, response)
        for _ in range(5):
            if not isinstance(result, Question):
                return [one for one in result.requests if "record" not in one.meta]
            result = result.answer({})
    return []
