"""Moves rows along their `follow`s, until each is a finished row or a request that carries it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.fields import list_entries
from webcrawl.rules.interface import Request, Result
from webcrawl.rules.placeholders import fill
from webcrawl.rules.processors.chain import Errors
from webcrawl.rules.steps import Step
from webcrawl.rules.trail import Chain, Gathering, Link, Row, Trail, Visit, ordinal
from webcrawl.rules.values import as_text, digest, dump_json, is_blank, load_json

CARRIED_ROWS = 50


@dataclass(slots=True)
class Harvest:
    """What one page led to."""

    rows: list[Row] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)


class Follower:
    def __init__(self, steps: list[Step], params: Mapping[str, Any], mapped: Set[str]) -> None:
        self.steps = steps
        self.mapped = mapped
        self.params = params

    def params_for(self, row: Row) -> Mapping[str, Any]:
        return {**self.params, **row["params"]} if "params" in row else self.params

    def ask(self, step: Step, row: Row, chain: Chain) -> Request | None:
        values = {**self.params_for(row), **row["values"]} if step.used_names else {}
        request = step.ask(chain["link"], chain["base"], values, chain, chain["encoding"])
        if request:
            trail: Trail = {"step": step.number, "row": row}
            if step.pager:
                trail["chain"] = chain
            request.meta = trail
            request.context = f"{step.number} {row['position']} {chain['count']}"
            request.incomplete = "lost" in row
            request.rendering = step.rendering + str(fill(step.typed_values, values) if step.typed_values else "")
        return request

    def open_chain(self, step: Step, row: Row, link: str, base: str, encoding: str) -> Request | None:
        at = step.pager.start if step.pager else None
        return self.ask(step, row, {"count": 1, "at": at, "link": link, "base": base, "encoding": encoding})

    def extend(self, row: Row, step: Step, values: dict[str, Any], position: str, document: Document) -> Row:
        """The row with a page's fields added, and that page's own links first in line."""
        longer = row.copy()
        before = row["values"]
        longer["values"] = before | values if before else values
        for name in before.keys() & values.keys() if before else ():
            if values[name] is None:
                longer["values"][name] = before[name]
            elif name in row.get("origins", ()):
                longer["origins"] = {other: origin for other, origin in longer["origins"].items() if other != name}
        longer["position"] = position
        longer["url"] = document.response.url
        if step.children or row["links"]:
            if found := [name for name in self.mapped if values.get(name) is not None]:
                longer["origins"] = row.get("origins", {}) | {name: [document.base, document.locale] for name in found}
            here = [document.base, document.link_encoding]
            later = [[link[0], *here] if values.get(self._link_field(link)) else link for link in row["links"]]
            longer["links"] = [[child.number, *here] for child in step.children] + later
        return longer

    def _link_field(self, link: Link) -> str:
        follow = self.steps[link[0]].follow
        return (follow and follow.field) or ""

    def advance(self, row: Row, harvest: Harvest) -> None:
        while row["links"]:
            (number, base, encoding), *rest = row["links"]
            step = self.steps[number]
            row = row.copy()
            row["links"] = rest
            if requests := self._open_links(step, row, base, encoding):
                harvest.requests += requests
                return
            row = with_nulls(row, step.added_names())
        harvest.rows.append(row)

    def _open_links(self, step: Step, row: Row, base: str, encoding: str) -> list[Request]:
        links = self._links(step, row)
        requests = []
        for index, link in enumerate(links):
            carried = self._entry(step, row) if step.into else row
            if len(links) > 1 or step.into:
                carried = carried.copy()
                carried["position"] = f"{row['position']}{ordinal(step.number)}{ordinal(index)}"
                carried.pop("page", None)
            if request := self.open_chain(step, carried, link, base, encoding):
                requests.append(request)
        if step.into and requests:
            return [_take_turn([{"step": step.number, "row": row, "rows": [], "agenda": []}], requests)]
        return requests

    def _links(self, step: Step, row: Row) -> list[str]:
        assert step.follow is not None
        values = row["values"]
        if step.follow.url:
            needed = [values[name] for name in step.used_names if name in values]
            return [] if any(is_blank(value) or value in (".", "..") for value in needed) else [step.follow.url]
        value = values.get(step.follow.field or "")
        links = (as_text(link).strip() for link in (value if isinstance(value, list) else [value]))
        return [link for link in links if link and link != "#"]

    def _entry(self, step: Step, row: Row) -> Row:
        """The start of a gathered row: only those of its parent's fields that later requests need."""
        needed = {*step.used_names, *step.names_in_templates()}
        entry: Row = {
            "values": {name: value for name, value in row["values"].items() if name in needed},
            "position": row["position"],
            "url": row["url"],
            "links": [],
        }
        if "params" in row:
            entry["params"] = row["params"]
        return entry

    def settle(
        self, gatherings: list[Gathering], harvest: Harvest, result: Result, parked: Mapping[bytes, bytes]
    ) -> Harvest | list[bytes]:
        """Inside an `into`, rows join its list and requests its agenda; the last page closes it.

        Gives the marks to look up instead, if a list closes whose parked rows are not at hand.
        """
        gatherings, errors = list(gatherings), Errors()
        while gatherings:
            gathering = gatherings[-1] = gatherings[-1].copy()
            gathering["rows"] = gathering["rows"] + harvest.rows
            if harvest.requests or gathering["agenda"]:
                _park(gathering, result)
                harvest = Harvest(requests=[_take_turn(gatherings, harvest.requests)])
                break
            marks = [_parking_mark(gathering, number) for number in range(gathering.get("parked", 0))]
            if missing := [mark for mark in marks if mark not in parked]:
                return missing
            gathering["rows"] += [row for mark in marks for row in load_json(parked[mark])]
            harvest = Harvest()
            self.advance(self._close(gatherings.pop(), errors), harvest)
        result.field_errors += errors
        return harvest

    def _close(self, gathering: Gathering, errors: Errors) -> Row:
        step, rows = self.steps[gathering["step"]], gathering["rows"]
        assert step.into is not None
        names = step.row_names()
        ordered = [row["values"] for row in sorted(rows, key=lambda row: row["position"])]
        ordered = [{name: values.get(name) for name in names} for values in ordered] if names else ordered
        row = gathering["row"].copy()
        entries = list_entries(step.into, ordered, step.required_names(), errors)
        row["values"] = row["values"] | {step.into: None if "lost" in gathering and not entries else entries}
        if "lost" in gathering:
            row["lost"] = [*row.get("lost", []), step.into]
        return row


def with_nulls(row: Row, names: list[str], *, lost: bool = False) -> Row:
    longer = row.copy()
    longer["values"] = row["values"] | {name: None for name in names if name not in row["values"]}
    if lost:
        longer["lost"] = [*row.get("lost", []), *names]
    return longer


def _parking_mark(gathering: Gathering, number: int) -> bytes:
    return digest("parked", gathering["step"], gathering["row"]["position"], number)


def _park(gathering: Gathering, result: Result) -> None:
    if len(gathering["rows"]) >= CARRIED_ROWS:
        number = gathering.get("parked", 0)
        result.marks[_parking_mark(gathering, number)] = dump_json(gathering["rows"]).encode()
        gathering["rows"], gathering["parked"] = [], number + 1


def _take_turn(gatherings: list[Gathering], requests: list[Request]) -> Request:
    """The next request of the innermost gathering, carrying all of them."""
    innermost = gatherings[-1]
    new: list[Visit] = [[r.url, r.method, r.body, r.headers, r.meta, r.context, r.repeat] for r in requests]
    visit, *innermost["agenda"] = new + innermost["agenda"]
    request = Request(*visit)
    own = request.meta.get("gatherings", [])
    request.meta = {**request.meta, "gatherings": gatherings + own}
    request.incomplete = any("lost" in one or "lost" in one["row"] for one in request.meta["gatherings"])
    return request
