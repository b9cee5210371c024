"""Compiled rules as a spider. Previews and runs both read pages through this one class."""

import json
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

from webcrawl import __version__
from webcrawl.rules import files, paging
from webcrawl.rules.blocking import BlockTest
from webcrawl.rules.chains import REPEATED_ROWS, Repeats, check_shape, shape_of
from webcrawl.rules.documents import open_document
from webcrawl.rules.documents.base import Document, Kind, Reading
from webcrawl.rules.errors import ConversionError, PageError, RulesError
from webcrawl.rules.extractor import Extractor
from webcrawl.rules.finishing import Finisher
from webcrawl.rules.following import Follower
from webcrawl.rules.guides.base import Guide
from webcrawl.rules.guides.feeds import FeedGuide
from webcrawl.rules.harvesting import Harvester
from webcrawl.rules.increments import KNOWN_ROWS
from webcrawl.rules.interface import BodyNeeded, Question, Request, Response, Result
from webcrawl.rules.memos import Memos, Rows
from webcrawl.rules.paging import End
from webcrawl.rules.patterns import Pattern
from webcrawl.rules.placeholders import names_in
from webcrawl.rules.problems import Problems
from webcrawl.rules.schema import Rules
from webcrawl.rules.sending import fill_headers
from webcrawl.rules.starting import NO_BASE, Starts
from webcrawl.rules.steps import Step, compile_steps
from webcrawl.rules.trail import Row, Trail, ordinal
from webcrawl.rules.urls import host_of
from webcrawl.rules.walking import Walk, links_in

MOBILE_AGENT = f"Mozilla/5.0 (Linux; Android 14; Mobile) webcrawl/{__version__}"


class RulesSpider:
    trusts_own_requests = False

    def __init__(self, rules: Rules, params: Mapping[str, Any]) -> None:
        """Raises RulesError, whose problems have locations but no lines."""
        problems = Problems()
        self.rules = rules
        self.steps = compile_steps(rules, problems)
        self.follower = Follower(self.steps, params, {one.field for one in rules.transform if one.field})
        self.finisher = Finisher(rules, self.steps, problems)
        links = rules.source.links if rules.source.type != "sitemap" else None
        self.walk = Walk(links, problems, signs_in=bool(rules.auth)) if links else None
        self.when: Pattern | None = None
        with problems.at("extract", "when"):
            self.when = Pattern(rules.extract.when) if rules.extract.when else None
        if not any(problem.location[:2] == ("source", "pagination") for problem in problems):
            self.starts = Starts(rules.source, self.steps[0], params, problems)
        self.reading = Reading(rules.source.encoding, rules.locale, ZoneInfo(rules.timezone))
        with problems.at("source", "blocked_when"):
            self.block_test = BlockTest(rules.source.blocked_when, self.reading)
        self.guide = self._choose_guide(params, problems)
        if problems:
            raise RulesError(problems)
        self.origins: Set[str] = self.starts.origins
        self.harvester = Harvester(
            rules, self.steps, self.follower, self.finisher, self.reading, self.guide, bool(self.walk)
        )
        self.memos = [self._memos_for(step) for step in self.steps]
        self.hosts: Set[str] = {host_of(origin) for origin in self.origins}
        self.headers: Mapping[str, str] = self._take_fixed_headers(params)

    def _memos_for(self, step: Step) -> Memos | None:
        """None for feeds, and for pages whose rows may hold their page number."""
        if step.reads_entries or not self.rules.runtime.reuse_pages:
            return None
        leads_on = bool(step.children or step.pager or len(self.steps) > 2 or self.follower.mapped or self.walk)
        memos = Memos(self.rules, step, self.reading, leads_on=leads_on)
        return None if step.pager and (memos.reads_values or self.guide) else memos

    def takes_unchanged(self, request: Request) -> bool:
        if request.method != "GET" or self.rules.auth or "record" in request.meta or "signpost" in request.meta:
            return False
        paging = self.steps[request.meta["step"]].pagination
        return not (paging and paging.type == "next_link" and not (paging.selector or paging.path))  # The Link header.

    def _choose_guide(self, params: Mapping[str, Any], problems: Problems) -> Guide | None:
        if self.rules.source.type == "sitemap":
            from webcrawl.rules.guides.sitemaps import SitemapGuide  # Spares most crawls the import of lxml.

            return SitemapGuide(self.rules, params, self.reading, self.when, problems)
        return FeedGuide(self.reading) if self.rules.source.type == "feed" else None

    def _take_fixed_headers(self, params: Mapping[str, Any]) -> dict[str, str]:
        """Headers that never vary go with every request, and so are not stored with each page."""
        template = self.steps[0].template
        varying = {*paging.PLACEHOLDERS.values(), *(name for name, v in params.items() if isinstance(v, list))}
        fixed = {
            name: template.headers.pop(name)
            for name, value in list(template.headers.items())
            if varying.isdisjoint(names_in(value)) and name != "Content-Type"
        }
        agent = {"User-Agent": MOBILE_AGENT} if self.rules.source.type == "app" else {}
        return agent | fill_headers(fixed, params)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.steps[0].row_names() if name[:1] != "_"]

    def start(self) -> Iterator[Request]:
        for index, (url, chosen) in enumerate(self.starts):
            request = self._open(url, index, chosen)
            assert request is not None, "Starts has checked each URL"
            yield request

    def seeds(self) -> Iterator[Request]:
        """A queue source's start URLs are only samples, for previews."""
        return iter(()) if self.rules.source.queue else self.start()

    def kind_of(self, response: Response) -> Kind:
        return self.steps[0].kind_for(response)

    def first_request(self) -> Request:
        if request := next(self.start(), None):
            return request
        raise PageError("No sample page", "To preview a queue source, name one of its pages in source.url.")

    def start_at(self, url: str, index: int) -> Request | None:
        """For a URL from outside the rules, whose braces are text."""
        return self._open(url.replace("{", "%7B").replace("}", "%7D"), index, {})

    def _open(self, url: str, index: int, chosen: dict[str, Any]) -> Request | None:
        row: Row = {"values": {}, "position": ordinal(index), "url": "", "links": []}
        if chosen:
            row["params"] = chosen
        request = self.follower.open_chain(self.steps[0], row, url, NO_BASE, "utf-8")
        if request and self.walk and not self.steps[0].pager:
            request.context = ""  # So that a link back to this page is not another page.
        return self.guide.open(request) if request and self.guide else request

    def _open_document(self, step: Step, response: Response) -> Document:
        if step.reads_entries:
            from webcrawl.rules.documents.feed import FeedDocument

            return FeedDocument(response, self.reading)
        boilerplate = None if self.walk and not step.follow else step.boilerplate  # A walk needs the menus' links.
        return open_document(response, step.kind_for(response), self.reading, boilerplate)

    def as_shown(self, request: Request, response: Response) -> Response:
        """What the paths see, for the editor to point at: a feed is its entries."""
        if not (step := self.steps[request.meta["step"]]).reads_entries:
            return response
        entries = json.dumps(self._open_document(step, response).root).encode()
        return replace(response, body=entries, content_type="application/json")

    def parse(self, request: Request, response: Response) -> Result | Question:
        trail: Trail = request.meta
        if "record" in trail:
            return files.take_file(request, response)
        step = self.steps[trail["step"]]
        if "chain" in trail and step.pager and (end := step.pager.ended_by(trail["chain"], request, response)):
            return self.harvester.end_chain(request, end, response.fetched_at)
        values = self.follower.params_for(trail["row"])
        memos = self.memos[step.number]
        label = memos.label(trail, response, values) if memos else ""
        if memos and (remembered := memos.read(label, response)):
            found, document = remembered
            if "chain" in trail:
                check_shape(trail["chain"], found.shape, document)
            result = Result(requests=self._walk_on(step, trail, found.links, document))
            if not self.walk or self.walk.mind_traps(document, found, result):
                return self._take(step, request, found, document, result)
        if response.lacks_body:
            raise BodyNeeded
        if self.guide and not step.follow and (pointed := self.guide.read(request, response, values)):
            return pointed
        document = self._open_document(step, response)
        extractor, signs = step.reader(document.kind)
        if "chain" in trail:
            check_shape(trail["chain"], shape_of(document), document)
        links = links_in(document) if self.walk and not step.follow else None
        result = Result(requests=self._walk_on(step, trail, links, document))
        try:
            wanted = step.follow or self.when is None or self.when.matches(response.url)
        except ConversionError as error:
            raise _too_slow(error) from error
        if step.pager and "chain" in trail:
            values = {**values, **step.pager.values(trail["chain"])}
        nodes = extractor.find_nodes(document) if wanted else []
        found = Rows([], extractor.is_one_record(document), [], "", links)
        found.rows = extractor.read_rows(document, nodes, values, found.errors)
        if wanted and not found.rows:
            found.note = "The feed has no entries." if step.reads_entries else _nothing_matched(extractor, document)
        if self.walk:
            self.walk.mind_traps(document, found, result)
        if signs and "chain" in trail:
            found.summary = extractor.describe(document, nodes, found.rows)
            found.shape, found.signs = shape_of(document), signs.read(document, found.errors)
            found.count = len(found.rows) if found.summary else int(not wanted)
        result.memo = memos.write(label, found, document) if memos else None
        return self._take(step, request, found, document, result)

    def _walk_on(self, step: Step, trail: Trail, links: list[str] | None, document: Document) -> list[Request]:
        if not self.walk or step.follow:
            return []
        try:
            return self.walk.requests(trail, links or [], document, self.hosts)
        except ConversionError as error:
            raise _too_slow(error) from error

    def _take(self, step: Step, request: Request, found: Rows, document: Document, result: Result) -> Result | Question:
        trail: Trail = request.meta
        if not (step.pager and "chain" in trail):
            return self.harvester.take(step, request, found, document, result, None)
        chain, response = trail["chain"], document.response
        if not found.summary and chain["count"] > 1:
            found = replace(
                found, rows=[], errors=[one for one in found.errors if one[0].startswith("pagination.")], note=""
            )
        following = step.pager.after(chain, document, found.signs, found.count)
        addresses = [] if step.pager.placeholder else [request.url, response.url]
        repeats = Repeats(trail, found.summary, addresses, following)
        result.marks = dict(repeats.leaves)
        keys = self.harvester.keys_of(found, request, document) if self.rules.incremental and not step.follow else []

        def answer(seen: Mapping[bytes, bytes]) -> Result | Question:
            if (verdict := repeats.judge(seen)) is REPEATED_ROWS:
                return self.harvester.take(step, request, replace(found, rows=[], errors=[]), document, result, verdict)
            is_known = keys and not isinstance(verdict, End) and all(key in seen for key in keys)
            return self.harvester.take(step, request, found, document, result, KNOWN_ROWS if is_known else verdict)

        return Question([*repeats.asks, *keys], answer) if chain["count"] > 1 or keys else answer({})

    def give_up(self, request: Request, error: PageError, now: float) -> Result | Question:
        return self.harvester.give_up(request, error, now)


def _too_slow(error: ConversionError) -> PageError:
    return PageError("A pattern is too slow", str(error))


def _nothing_matched(extractor: Extractor, document: Document) -> str:
    if not document.response.body.strip():
        return "The page is empty."
    if document.kind == "json":
        return "The list of records in the answer is empty."
    return (
        f"The selector {extractor.selector_text!r} matched nothing. Compare it with the page's source: "
        "what a script adds in the browser is not there."
    )
