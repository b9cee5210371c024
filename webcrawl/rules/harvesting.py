"""What a page leads to once it is read or given up: records, further requests, the end of a chain."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from webcrawl.rules import amounts, files, paging
from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.errors import DISALLOWED, NOT_A_PAGE, PageError
from webcrawl.rules.finishing import Finisher, dataset_key, identity, page_identity
from webcrawl.rules.following import Follower, Harvest, with_nulls
from webcrawl.rules.guides.base import Guide
from webcrawl.rules.increments import KNOWN, newest, uses_since
from webcrawl.rules.interface import Question, Request, Response, Result
from webcrawl.rules.memos import Rows
from webcrawl.rules.paging import End, Place
from webcrawl.rules.schema import Rules
from webcrawl.rules.steps import Step
from webcrawl.rules.trail import Chain, Trail, ordinal
from webcrawl.rules.values import digest
from webcrawl.rules.walking import LEFT_THE_SITE


@dataclass
class Harvester:
    rules: Rules
    steps: list[Step]
    follower: Follower
    finisher: Finisher
    reading: Reading
    guide: Guide | None
    is_walk: bool

    def keys_of(self, found: Rows, request: Request, document: Document) -> list[bytes]:
        """As marks. Empty if they cannot be told yet, or if rows with known keys may still be new."""
        key, root, values = self.finisher.key, self.steps[0], self.follower.params_for(request.meta["row"])
        if root.children:
            is_at_hand = key and set(key) <= set(root.extract.fields)
            keyed = [(identity(row, key), row) for row in found.rows] if is_at_hand else []
        else:
            harvest, trial = Harvest(), Result()
            self._take_rows(root, request, list(map(dict, found.rows)), found.is_whole, document, harvest)
            for row in harvest.rows:
                self.finisher.finish(row, document, values, trial)
            keyed = [(dataset_key(one), one.data) for one in trial.records if one.data and not one.rejected]
        assert self.rules.incremental is not None
        field, since = self.rules.incremental.field, values["since"]
        if root.children and (field not in root.extract.fields or field in self.follower.mapped):
            may_be_newer = uses_since(self.rules)  # Then the site has picked these rows for being so.
        else:
            may_be_newer = (
                newest([since, *(row.get(field) for _, row in keyed)], now=document.response.fetched_at) != since
            )
        return [] if may_be_newer else [KNOWN + key for key, _ in keyed]

    def take(
        self,
        step: Step,
        request: Request,
        found: Rows,
        document: Document,
        result: Result,
        following: Place | End | None,
    ) -> Result | Question:
        harvest, result.field_errors, result.note = Harvest(), found.errors, result.note or found.note
        self._turn_page(step, request.meta, following, bool(found.rows), harvest, result)
        self._take_rows(step, request, found.rows, found.is_whole, document, harvest)
        # Each row of a followed page repeats the row that led there, and each link its own row.
        if (step.follow or step.children) and len(harvest.rows) + len(harvest.requests) > amounts.FEW_RECORDS:
            rows = [*harvest.rows, *(onward.meta["row"] for onward in harvest.requests)]
            amounts.check_records([row["values"] for row in rows], document.response.body)
        return self._conclude(request.meta, harvest, document, result)

    def end_chain(self, request: Request, end: End, now: float, excuse: str = "") -> Result | Question:
        trail: Trail = request.meta
        result, harvest = Result(excuse=excuse), Harvest()
        self._turn_page(self.steps[trail["step"]], trail, end, False, harvest, result)
        return self._conclude(trail, harvest, self._no_page(request, now), result)

    def _no_page(self, request: Request, now: float) -> Document:
        """Transforms on a row that ends without a page still need a base URL and a time."""
        return Document(Response(request.meta["row"]["url"] or request.url, b"", "", now), self.reading)

    def give_up(self, request: Request, error: PageError, now: float) -> Result | Question:
        trail: Trail = request.meta
        if "record" in trail:
            return files.lose_file(request, error)
        if self.guide and (onward := self.guide.look_on(request, error)):
            return onward
        step, chain = self.steps[trail["step"]], trail.get("chain")
        is_gone = error.status in (404, 410)
        if request.is_later_page and is_gone:
            return self.end_chain(
                request, End(paging.NOT_FOUND), now, f"This page is past the last one ({error.cause})."
            )
        result, harvest, document = Result(), Harvest(), self._no_page(request, now)
        if "depth" in trail and (is_gone or error.cause in (NOT_A_PAGE, DISALLOWED, LEFT_THE_SITE)):
            result.excuse = error.message
        else:
            result.note = error.message if "guesses" in trail else ""  # So that a run with no items says why.
            if error.cause == DISALLOWED:
                result.fails_run = not (step.follow or request.is_later_page or trail.get("signpost"))
                result.excuse = "" if result.fails_run else error.message
            trail = {**trail, "gatherings": [{**one, "lost": True} for one in trail.get("gatherings", [])]}
            result.lost_records = not trail["gatherings"] and (not step.follow or step.lists_records())
            if step.follow and not step.into and not (chain and chain.get("gave_rows")):
                self.follower.advance(with_nulls(trail["row"], step.added_names(), lost=True), harvest)
            if step.pager and chain:
                self._turn_page(step, trail, step.pager.after_failure(chain, error), True, harvest, result)
        return self._conclude(trail, harvest, document, result)

    def _turn_page(
        self, step: Step, trail: Trail, following: Place | End | None, gave_rows: bool, harvest: Harvest, result: Result
    ) -> None:
        """Asks for the next page. Where there is none and no page matched, the row is kept, with nulls."""
        chain = trail.get("chain")
        gave_rows = gave_rows or bool(chain and chain.get("gave_rows"))
        if isinstance(following, End):
            result.paging_end = following.reason
            result.lost_records |= following.cut_short and not trail.get("gatherings")
        elif following and chain:
            onward: Chain = {**chain, "empty": 0, "failed": 0, **following, "gave_rows": gave_rows}
            if request := self.follower.ask(step, trail["row"], onward):
                request.leads = not step.follow
                harvest.requests.append(request)
                return
        if step.follow and not step.into and not gave_rows:
            self.follower.advance(with_nulls(trail["row"], step.added_names()), harvest)

    def _take_rows(
        self,
        step: Step,
        request: Request,
        rows: list[dict[str, Any]],
        whole: bool,
        document: Document,
        harvest: Harvest,
    ) -> None:
        row, start = request.meta["row"], self.page_position(request, document.response)
        for index, values in enumerate(rows):
            longer = self.follower.extend(row, step, values, start + ordinal(index), document)
            if whole and not step.follow:
                longer["page"] = page_identity(document.response.url, request.body, request.repeat)
            elif not whole or step.pager:
                longer.pop("page", None)
            self.follower.advance(longer, harvest)

    def page_position(self, request: Request, response: Response) -> str:
        """What the positions of this page's records start with."""
        trail: Trail = request.meta
        if self.is_walk and not trail["step"]:
            # However a walk reaches a page, its records take the same places, and so are stored once.
            page = digest(page_identity(response.url, request.body, request.repeat))
            return f"{response.url.partition('//')[2][:100]} {page.hex()[:20]}"
        return trail["row"]["position"] + (ordinal(trail["chain"]["count"]) if "chain" in trail else "")

    def _conclude(
        self, trail: Trail, harvest: Harvest, document: Document, result: Result, parked: Mapping[bytes, bytes] = {}
    ) -> Result | Question:
        if gatherings := trail.get("gatherings"):
            settled = self.follower.settle(gatherings, harvest, result, parked)
            if isinstance(settled, list):
                again = partial(self._conclude, trail, harvest, document, result)
                return Question(settled, lambda found: again({**parked, **{mark: found[mark] for mark in settled}}))
            harvest = settled
        result.requests[:0] = harvest.requests
        for row in harvest.rows:
            self.finisher.finish(row, document, self.follower.params_for(row), result)
        if self.finisher.downloads:
            files.ask_for_files(result, int(self.rules.runtime.max_file_mb * 1e6))
        return result
