"""The four paginations: what the next page is, and why there is none."""

import re
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from webcrawl.rules.documents.base import Document, Kind
from webcrawl.rules.errors import Location, PageError, SettingError
from webcrawl.rules.fields import compile_fields
from webcrawl.rules.interface import Request, Response
from webcrawl.rules.paths.base import Scope
from webcrawl.rules.problems import Problems
from webcrawl.rules.processors.chain import Errors
from webcrawl.rules.schema import FieldRules, Pagination
from webcrawl.rules.urls import request_url
from webcrawl.rules.values import as_text, is_blank

PLACEHOLDERS = {"page_number": "page", "offset": "offset", "cursor": "cursor"}
MAX_EMPTY_PAGES = 100
MAX_FAILED_PAGES = 3

_LINK = re.compile(r"""<([^<>]*)>((?:[^<"]|"[^"]*")*)""")
_REL_NEXT = re.compile(r"""\brel\s*=\s*(?:"(?:[^"]*\s)?next(?:\s[^"]*)?"|next\b)""", re.IGNORECASE)
_USED_BY = {
    "page_number": {"start", "step", "param"},
    "offset": {"start", "step", "param"},
    "cursor": {"start", "param", "path"},
    "next_link": {"selector", "path"},
}

NOT_FOUND = "the next page does not exist"
NO_ROWS = "a page had no rows"
END_REACHED = "`end` was reached"
UNREADABLE = "a page could not be read"


class Place(TypedDict):
    """Where one chain of pages stands."""

    count: int
    at: Any
    """The page number, offset, cursor or link."""
    empty: NotRequired[int]
    failed: NotRequired[int]
    """How many pages in a row had no rows, or failed."""


@dataclass(frozen=True)
class End:
    reason: str
    cut_short: bool = False


class Signs:
    """What a page of one kind says about the page after it."""

    def __init__(self, rules: Pagination, kind: Kind, at: Location, problems: Problems) -> None:
        paths = {"selector": rules.selector, "path": rules.path, "while": rules.while_}
        link = ["abs_url"] if rules.type == "next_link" else []
        fields = {
            name: FieldRules(path=[path], processors=[] if name == "while" else link)
            for name, path in paths.items()
            if path
        }
        self.fields = compile_fields(fields, Scope.whole(kind), at, problems)

    def read(self, document: Document, errors: Errors) -> dict[str, Any]:
        found: Errors = []
        signs = {field.name: field.read(document, document.root, {}, found) for field in self.fields}
        errors += [(f"pagination.{name}", message) for name, message in found]
        return signs


class Pager:
    def __init__(self, rules: Pagination, used_names: set[str], at: Location, problems: Problems) -> None:
        self.rules = rules
        self.placeholder = PLACEHOLDERS.get(rules.type)
        self.is_numbered = rules.type in ("page_number", "offset")
        self.start = {"page_number": 1, "offset": 0}.get(rules.type) if rules.start is None else rules.start
        with problems.at(*at):
            self._check(used_names)

    def _check(self, used_names: set[str]) -> None:
        rules = self.rules
        given = {name for name in set.union(*_USED_BY.values()) if getattr(rules, name) is not None}
        if unused := sorted(given - _USED_BY[rules.type]):
            raise SettingError(f"`{unused[0]}` has no meaning for {rules.type} pagination. Remove it, or set `type`.")
        if self.is_numbered and (type(self.start) is not int or (rules.end is not None and rules.end < self.start)):
            raise SettingError("`start` must be a whole number, and no larger than `end`.")
        if rules.type == "cursor" and not rules.path:
            raise SettingError("Cursor pagination needs `path`: where a page holds the next cursor.")
        if self.placeholder and not rules.param and self.placeholder not in used_names:
            raise SettingError(
                f"Every page would be the same request. Put {{{self.placeholder}}} in the URL or body, "
                "or name a query parameter in `param`. If pages link to the next one, use `type: next_link`."
            )

    def first(self) -> Place:
        return {"count": 1, "at": self.start}

    def values(self, place: Place) -> dict[str, Any]:
        return {"page": place["count"], self.placeholder or "page": place["at"] if self.placeholder else place["count"]}

    def ended_by(self, place: Place, request: Request, response: Response) -> End | None:
        """Some sites answer a page past the last with nothing at all, or send it to their home page."""
        if place["count"] == 1:
            return None
        if (
            self.is_numbered
            and response.url != request.url
            and str(place["at"]) not in re.findall(r"\d+", response.url)
        ):
            return End("the next page redirected to another page") if str(place["at"]) in request.url else None
        return End("a page had no content") if response.status == 204 else None

    def after(self, place: Place, document: Document, signs: dict[str, Any], row_count: int) -> Place | End:
        more = _says_more(signs["while"]) if "while" in signs else None
        empty = 0 if row_count else place.get("empty", 0) + 1
        if more is False:
            return End("`while` matched nothing" if signs["while"] is None else "`while` says that there is no more")
        if empty and not more:
            return End(NO_ROWS)
        if empty >= MAX_EMPTY_PAGES:
            return End(f"{MAX_EMPTY_PAGES} pages in a row had no rows", cut_short=True)
        if self.is_numbered:
            step = self.rules.step or (1 if self.rules.type == "page_number" else row_count)
            at = place["at"] + step if step else None
        elif self.rules.type == "cursor":
            at = signs["path"]
        else:
            link = (
                signs.get("selector") or signs.get("path")
                if self.rules.selector or self.rules.path
                else _header_link(document)
            )
            at = request_url(document.base, as_text(link), document.link_encoding) if link else None
            if link and at is None:
                return End("the next link is a script, not an address")
        if is_blank(at) or at is False:
            return End("there is no next link" if self.rules.type == "next_link" else "there is no next cursor")
        return self._within_end({"count": place["count"] + 1, "at": at, "empty": empty})

    def after_failure(self, place: Place, error: PageError) -> Place | End:
        """Numbered pages go on past one that failed; the others cannot know what follows it."""
        failed = place.get("failed", 0) + 1
        step = self.rules.step or (self.rules.type == "page_number")
        if not self.is_numbered or not step or place["count"] == 1 or failed >= MAX_FAILED_PAGES:
            return End(f"{UNREADABLE} ({error.cause})", cut_short=True)
        return self._within_end({"count": place["count"] + 1, "at": place["at"] + step, "failed": failed})

    def _within_end(self, place: Place) -> Place | End:
        reached = place["at"] if self.is_numbered else place["count"]
        return End(END_REACHED) if self.rules.end is not None and reached > self.rules.end else place


def _says_more(value: Any) -> bool:
    if isinstance(value, str):  # An element that is there says yes, even with no text.
        return value.strip().lower() not in ("false", "no", "0", "null")
    return bool(value)


def _header_link(document: Document) -> str | None:
    return next((link[1] for link in _LINK.finditer(document.response.link_header) if _REL_NEXT.search(link[2])), None)
