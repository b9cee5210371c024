"""Which pages go to the browser. Every document is fetched over plain HTTP first, and only once."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from webcrawl.engine.browser.finding import find_chromium
from webcrawl.engine.visitor import Visitor
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Request, Response, Spider
from webcrawl.rules.placeholders import fill
from webcrawl.rules.rendered import (
    NO_BROWSER,
    Rendered,
    finds_data,
    finds_next_link,
    has_links,
    has_scripts,
    is_web_page,
)
from webcrawl.rules.schema.browser import Rendering
from webcrawl.rules.spider import RulesSpider
from webcrawl.rules.steps import Step
from webcrawl.rules.urls import host_of
from webcrawl.rules.values import as_text, dump_json

if TYPE_CHECKING:
    from webcrawl.engine.browser.rendering import Renderer

Keep = Callable[[Request, str, Callable[[], Awaitable[Response]]], Awaitable[Response]]
_FRUITLESS_TRIES = 3
_KEPT_ENDPOINTS, _KEPT_FACTS = 20, 500


class Chooser:
    def __init__(self, spider: RulesSpider, visitor: Visitor, keep: Keep | None) -> None:
        self.spider = spider
        self.visitor = visitor
        self.keep = keep
        self.renderer: Renderer | None = None
        self.needs_checking = any(self._rules(step).render == "always" for step in spider.steps)
        self.learned: set[str] = set()
        self.fruitless: dict[str, int] = {}

    @classmethod
    def of(cls, spider: Spider, visitor: Visitor, keep: Keep | None) -> "Chooser | None":
        if not isinstance(spider, RulesSpider):
            return None
        renders = any((step.follow or spider.rules.source).render != "never" for step in spider.steps)
        return cls(spider, visitor, keep) if renders else None

    def check(self) -> None:
        """Rules that are sure to need a browser fail before their first request."""
        if self.needs_checking:
            find_chromium()
            self.needs_checking = False

    def _rules(self, step: Step) -> Rendering:
        return step.follow or self.spider.rules.source

    async def finish(self, request: Request, plain: Response) -> Response:
        if "record" in request.meta or "signpost" in request.meta:  # A download, or the way to a feed or a sitemap.
            return plain
        step = self.spider.steps[request.meta["step"]]
        if (render := self._rules(step).render) == "never" or step.reads_entries or not is_web_page(plain):
            return plain
        return await (self._render if render == "always" else self._render_if_needed)(step, request, plain)

    async def _render_if_needed(self, step: Step, request: Request, plain: Response) -> Response:
        kind = "records" if self._gives_records(step, plain) else "links"
        topic = f"render {getattr(self.spider, 'number', 0)} {step.number} {kind} {host_of(plain.url)}"
        by_browser, by_http = self._knows(f"{topic} browser"), self._knows(f"{topic} http")
        if by_http or not by_browser:
            has_next = finds_next_link(step, plain, self.spider.reading)
            if self._finds(step, plain):
                self._learn(f"{topic} http")
                if has_next:
                    self._learn(f"{topic} next by http")
                is_doubted = has_next is False and has_scripts(plain) and not self._knows(f"{topic} next by http")
                return await self._look_for_next_link(step, request, plain, f"{topic} next") if is_doubted else plain
            is_past_the_end = request.is_later_page and not has_next
            is_hopeless = by_http and self.fruitless.get(topic, 0) >= _FRUITLESS_TRIES
            if not has_scripts(plain) or (not by_browser and (is_past_the_end or is_hopeless)):
                return plain
        try:
            page = await self._render(step, request, plain)
        except PageError as error:
            if error.cause == NO_BROWSER and by_http and not by_browser:
                return plain  # Among pages that need none, this one is most likely just empty.
            raise
        if by_browser:
            return page
        if not self._finds(step, page):
            self.fruitless[topic] = self.fruitless.get(topic, 0) + 1
        elif self._learn(f"{topic} browser"):
            message = f"The rules find nothing on {host_of(plain.url)} without its scripts, so a browser is used."
            self.visitor.journal.log("info", message)
        return page

    async def _look_for_next_link(self, step: Step, request: Request, plain: Response, topic: str) -> Response:
        """The rows are in the page's source and the next link is not. A script may draw it."""
        if self.fruitless.get(topic, 0) >= _FRUITLESS_TRIES and not self._knows(f"{topic} by browser"):
            return plain
        try:
            page = await self._render(step, request, plain)
        except PageError as error:
            if error.cause != NO_BROWSER or self._knows(f"{topic} by browser"):
                raise
            self.fruitless[topic] = _FRUITLESS_TRIES
            self.visitor.journal.log(
                "warning", f"{plain.url} has no next link, unless a script draws it. {error.message}"
            )
            return plain
        if finds_next_link(step, page, self.spider.reading):
            self._learn(f"{topic} by browser")
            return page
        self.fruitless[topic] = self.fruitless.get(topic, 0) + 1
        return plain

    def _knows(self, fact: str) -> bool:
        return fact in self.learned or fact in self.visitor.journal.saved

    def _learn(self, fact: str) -> bool:
        if is_new := not self._knows(fact):
            self.learned.add(fact)
            self.visitor.journal.remember(fact, True)
        return is_new

    def _gives_records(self, step: Step, page: Response) -> bool:
        return bool(step.follow or self.spider.when is None or self.spider.when.matches(page.url))

    def _finds(self, step: Step, page: Response, *, whole: bool = False) -> bool:
        reading = self.spider.reading
        return (
            finds_data(step, page, reading, whole=whole)
            if self._gives_records(step, page)
            else has_links(page, reading)
        )

    async def _render(self, step: Step, request: Request, plain: Response) -> Response:
        rules, row = self._rules(step), request.meta["row"]
        values = {**self.spider.follower.params_for(row), **row["values"]}
        actions = [
            one.model_copy(update={"value": as_text(fill(one.value, values))}) if one.value else one
            for one in rules.actions
        ]
        url = plain.url + self._route(step, request)

        async def render() -> Response:
            find_chromium()
            from webcrawl.engine.browser.rendering import Renderer

            self.renderer = self.renderer or Renderer(self.visitor, self.spider.reading, is_preview=bool(self.keep))
            return await self.renderer.render(plain, url, actions, loads_images=rules.load_images)

        manner = [url, [one.model_dump() for one in actions], rules.load_images, self.spider.reading.encoding]
        page = await (self.keep(request, dump_json(manner), render) if self.keep else render())
        assert isinstance(page, Rendered)
        self._judge_failures(step, page)
        if page.was_cut_short:
            message = f"{page.url} was still growing when its actions stopped. Set `scroll` or `times` to a number."
            self.visitor.journal.log("warning", message)
        return page

    def _judge_failures(self, step: Step, page: Rendered) -> None:
        """Many sites have requests that always fail, such as one for the visitor's account. Those are let pass."""
        for endpoint in list(page.fed_by)[:_KEPT_ENDPOINTS]:
            if len(self.learned) < _KEPT_FACTS:
                self._learn(f"render feeds {endpoint}")
        for endpoint, failure in page.failed.items():
            if endpoint in page.fed_by or self._knows(f"render feeds {endpoint}"):
                raise failure
            if self._knows(harmless := f"render {step.number} needs not {endpoint}"):
                continue
            if not self._finds(step, page, whole=failure.retry):
                raise failure
            if len(self.learned) < _KEPT_FACTS:
                self._learn(harmless)

    def _route(self, step: Step, request: Request) -> str:
        """A request has no fragment, but an app may keep its route there."""
        is_start = not step.follow and "depth" not in request.meta and not request.is_later_page
        return "".join((self.spider.rules.source.url or "").partition("#")[1:]) if is_start else ""
