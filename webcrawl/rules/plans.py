"""`fallback`: a run's first page decides which of its plans serves."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from webcrawl.rules.errors import Location, PageError, Problem, RulesError
from webcrawl.rules.interface import BodyNeeded, Question, Request, Response, Result
from webcrawl.rules.rendered import finds_data
from webcrawl.rules.schema import Rules
from webcrawl.rules.spider import RulesSpider

NOTHING_FOUND = "Nothing found"
"""The cause for a first page that was passed over for a fallback. It is not stored."""


class Plan(RulesSpider):
    """One of several. While another could take over, it starts with its first page alone."""

    number = 0
    has_next = False
    rendering = ""

    def start(self) -> Iterator[Request]:
        for index, request in enumerate(super().start()):
            if self.number:  # An earlier plan may have asked for the same page.
                request.context += f" plan {self.number}"
                request.rendering += self.rendering
            if self.has_next and not index:
                request.meta["on_trial"] = True
            yield request

    def seeds(self) -> Iterator[Request]:
        return islice(self.start(), 1 if self.has_next else None)

    def parse(self, request: Request, response: Response) -> Result | Question:
        if response.lacks_body and "on_trial" in request.meta:
            raise BodyNeeded
        result = super().parse(request, response)
        if request.meta.get("on_trial") and isinstance(result, Question):
            result = result.answer({})  # A first page asks only which records are known. None counts as that yet.
        if request.meta.get("on_trial") and isinstance(result, Result) and not _is_guessing(result):
            if not self._is_fruitful(result, response):
                raise PageError(NOTHING_FOUND, result.note or "The page's fields are empty.")
            result.requests += islice(self.start(), 1, None)
        return result

    def _is_fruitful(self, result: Result, response: Response) -> bool:
        if self.guide or self.walk:
            return bool(result.requests or result.records or result.filtered)
        return any(request.leads for request in result.requests) or finds_data(self.steps[0], response, self.reading)

    def give_up(self, request: Request, error: PageError, now: float) -> Result | Question:
        if not request.meta.get("on_trial"):
            return super().give_up(request, error, now)
        if self.guide and (onward := self.guide.look_on(request, error)):
            return onward
        return Result(excuse=f"{error.message} So {plan_name(self.number + 1)} takes over.", falls_back=True)


def compile_plans(rules: Rules, params: Mapping[str, Any]) -> Iterator[Plan]:
    """Raises RulesError."""
    columns: set[str] = set()
    for number, other in enumerate([None, *rules.fallback]):
        at: Location = ("fallback", number - 1) if other else ()
        own = rules.model_copy(update={"source": other.source, "extract": other.extract}) if other else rules
        try:
            plan = Plan(own, params)
        except RulesError as error:
            raise RulesError([replace(one, location=(*at, *one.location)) for one in error.problems]) from None
        if own.source.queue:
            raise RulesError([Problem("A queue has no first page to judge, so it takes no fallback.", ("fallback",))])
        if columns and plan.columns and (odd := sorted(columns ^ set(plan.columns))):
            message = f"A fallback gives the same fields as the source, and these are in only one: {', '.join(odd)}."
            raise RulesError([Problem(message, (*at, "extract"))])
        columns = columns or set(plan.columns)
        plan.number, plan.has_next = number, number < len(rules.fallback)
        plan.rendering = "" if own.source.manner == rules.source.manner else own.source.manner or "never"
        yield plan


def plan_name(number: int) -> str:
    return f"fallback {number}" if number else "the source"


def _is_guessing(result: Result) -> bool:
    """The trial has passed to the next address at which a feed or sitemap may be."""
    return any("on_trial" in request.meta for request in result.requests[:1])
