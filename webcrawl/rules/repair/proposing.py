"""Mends rules step by step, since a broken list hides whatever is broken on the pages that it links to."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from webcrawl.rules.documents import open_document
from webcrawl.rules.editing.draft import EditError
from webcrawl.rules.errors import Location, PageError, Problem, RulesError
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import LoadedRules, load_rules
from webcrawl.rules.repair.next_links import examine_paging
from webcrawl.rules.repair.outcome import Mend, Pages, Refusal, Repair
from webcrawl.rules.repair.rewriting import rewritten
from webcrawl.rules.repair.sampling import MAX_PAGES, Site, sample
from webcrawl.rules.repair.sections import Finding, examine, reads_anything
from webcrawl.rules.repair.spots import Spot, pair_pages
from webcrawl.rules.repair.verdicts import Broken, Found
from webcrawl.rules.repair.walls import SHELL, wall_in
from webcrawl.rules.spider import RulesSpider
from webcrawl.rules.steps import Step

_STORED_PAGES = 300


def propose_repair(
    loaded: LoadedRules, params: Mapping[str, Any], *, before: Pages, after: Pages, plan: int = 0
) -> Repair:
    """`before` is the site as the rules last read it well. `after` is asked for at most MAX_PAGES pages."""
    if loaded.rules.python:
        return _not_for_python(loaded)
    work = _Work(loaded, params, plan)
    old_site, new_site, original = Site(before, _STORED_PAGES), Site(after, MAX_PAGES), work.spider

    def new_pages(step: Step) -> list[Response]:
        return [page for _, page in sample(work.spider, new_site, step.number, lambda one: bool(old_site.get(one)))]

    for step in (step for step in original.steps if not step.reads_entries):
        old = work.open(step, [page for _, page in sample(original, old_site, step.number)])
        if not old:
            if not step.number:
                work.refuse(step, "No page of a good run is stored, so there is nothing to compare with.")
            continue
        if step.pagination and work.mend_paging(step, old, new_pages(step), refuses=False):
            work.mend_paging(step, old, new_pages(step), refuses=False)  # The page after it may show more.
        work.mend(step, old, new_pages(step))
    return work.repair


def repair_page(loaded: LoadedRules, params: Mapping[str, Any], *, before: Response, after: Response) -> Repair:
    """For two versions of one page: that of the first step that reads anything on the old one."""
    if loaded.rules.python:
        return _not_for_python(loaded)
    work = _Work(loaded, params, 0)
    for step in work.spider.steps:
        if not step.reads_entries and (old := work.open(step, [before])) and reads_anything(step.extract, old):
            work.mend(step, old, [after])
            return work.repair
    work.refuse(work.spider.steps[0], "The rules read nothing on the old page. Give a page on which they worked.")
    return work.repair


def _not_for_python(loaded: LoadedRules) -> Repair:
    return Repair(loaded.text, [], [Refusal("python", "The spider", "A Python spider's code is mended by hand.")])


class _Work:
    def __init__(self, loaded: LoadedRules, params: Mapping[str, Any], plan: int) -> None:
        self.params, self.plan, self.text = params, plan, loaded.text
        self.within: Location = ("fallback", plan - 1) if plan else ()
        self.spider = self._compile(loaded)
        self.mends: dict[str, Mend] = {}
        self.refusals: list[Refusal] = []
        self.locations: dict[str, Location] = {}
        self.pages: dict[tuple[int, int], tuple[Response, Spot]] = {}

    @property
    def repair(self) -> Repair:
        return Repair(self.text, list(self.mends.values()), self.refusals, self.locations)

    def _compile(self, loaded: LoadedRules) -> RulesSpider:
        spider = loaded.plans(self.params)[self.plan]
        assert isinstance(spider, RulesSpider)
        return spider

    def open(self, step: Step, responses: list[Response]) -> list[Spot]:
        for response in responses:
            if (key := (step.number, id(response))) not in self.pages:
                with suppress(PageError):
                    document = open_document(response, step.kind_for(response), self.spider.reading)
                    self.pages[key] = response, Spot.whole(document)
        return [self.pages[key][1] for response in responses if (key := (step.number, id(response))) in self.pages]

    def _real_pages(self, step: Step, old: list[Spot], responses: list[Response]) -> tuple[list[Spot], str]:
        """Or else what the site shows in their place."""
        pages = [page for page in self.open(step, responses) if page.document.kind == old[0].document.kind]
        pair_pages(old, pages)
        walls = {page: wall_in(page, old) for page in pages}
        for page, wall in walls.items():
            if wall == SHELL and reads_anything(step.extract, [page]) and not examine(step.extract, (), old, [page]):
                walls[page] = ""  # Rules that read only structured data need no text.
        return [page for page in pages if not walls[page]], next(filter(None, walls.values()), "another kind of page")

    def mend_paging(self, step: Step, old: list[Spot], responses: list[Response], *, refuses: bool) -> bool:
        paging, new = self.spider.steps[step.number].pagination, self._real_pages(step, old, responses)[0]
        findings = list(examine_paging(paging, (*step.at, "pagination"), old, new)) if paging and new else []
        self._apply([one for one in findings if refuses or isinstance(one.verdict, Found)])
        return bool(findings)

    def mend(self, step: Step, old: list[Spot], responses: list[Response]) -> None:
        new, wall = self._real_pages(step, old, responses)
        if not responses:
            if not self.refusals:
                self.refuse(step, "None of the new pages could be had, so there is nothing to compare with.")
        elif not new:
            self.refuse(step, f"The site now shows {wall}. New paths would not help.")
        else:
            self._apply(examine(step.extract, step.extract_at, old, new))
            self.mend_paging(step, old, responses, refuses=True)

    def refuse(self, step: Step, reason: str) -> None:
        label = "The followed pages" if step.follow else "The pages"
        self.refusals.append(Refusal(self._place(step.extract_at), label, reason))

    def _place(self, at: Location) -> str:
        place = Problem("", (*self.within, *at)).path.replace("follow[0]", "follow")
        self.locations[place] = (*self.within, *at)
        return place

    def _apply(self, findings: list[Finding]) -> None:
        mended = [one for one in findings if isinstance(one.verdict, Found)]
        trouble = ""
        if mended:
            try:
                text = rewritten(self.text, self.within, mended)
                self.spider, self.text = self._compile(load_rules(text)), text
            except (EditError, RulesError) as error:
                trouble = f"A new path was found, but could not be written into these rules: {error}"
        for one in findings:
            place, verdict = self._place(one.at), one.verdict
            if isinstance(verdict, Broken) or trouble:
                self.refusals.append(
                    Refusal(place, one.label, verdict.reason if isinstance(verdict, Broken) else trouble)
                )
            else:
                old_path = self.mends[place].old_path if place in self.mends else one.old_path
                self.mends[place] = Mend(place, one.label, old_path, verdict.path, verdict.evidence, verdict.examples)
