"""What the fields gave on a page, kept beside its body so that an unchanged page need not be parsed again.

Only the reading of fields is remembered. What the row carries, its position and the transforms are worked out anew.
"""

from dataclasses import dataclass, field, fields
from typing import Any

from webcrawl import __version__
from webcrawl.rules.amounts import FEW_RECORDS, weigh
from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.interface import Response
from webcrawl.rules.placeholders import Values
from webcrawl.rules.schema import Rules
from webcrawl.rules.steps import Step
from webcrawl.rules.trail import Trail
from webcrawl.rules.values import digest, dump_json, load_json

MAX_CHARACTERS = 32_000
_LABEL = 16


@dataclass(slots=True)
class Rows:
    rows: list[dict[str, Any]]
    is_whole: bool
    """The page is one record."""
    errors: list[tuple[str, str]]
    note: str
    links: list[str] | None = None
    """As they are written, if a walk may go on from the page."""
    looks: list[str] = field(default_factory=list)
    """What the test for traps has needed to know of it so far."""
    shape: str = ""
    """This and the rest are for a page in a chain."""
    signs: dict[str, Any] = field(default_factory=dict)
    summary: str = ""
    """Equal for pages that list the same things, and empty for one that lists nothing."""
    count: int = 0
    """The rows that paging goes by."""


_KEPT = [one.name for one in fields(Rows)]


class RememberedPage(Document):
    """Stands for the page in what comes after its fields: following its links, and converting in a `map`."""

    def __init__(self, response: Response, reading: Reading, setting: list[Any] | None = None) -> None:
        super().__init__(response, reading)
        self.setting = setting or [response.url, "utf-8", None]

    @property
    def base(self) -> str:
        return str(self.setting[0])

    @property
    def link_encoding(self) -> str:
        return str(self.setting[1])

    @property
    def locale(self) -> str | None:
        return self.setting[2] and str(self.setting[2])


class Memos:
    """For one step."""

    def __init__(self, rules: Rules, step: Step, reading: Reading, *, leads_on: bool) -> None:
        self.reading = reading
        self.leads_on = leads_on
        extract = step.extract.model_dump_json(exclude={"follow"}, exclude_unset=True)
        self.reads_values = '"value"' in extract
        settings = rules.locale, rules.timezone, rules.source.encoding, rules.source.type
        paging = step.pagination and step.pagination.model_dump_json()
        place = leads_on, bool(step.follow), bool(rules.source.links)
        self.version = digest(__version__, _KEPT, extract, paging, settings, place).hex()

    def label(self, trail: Trail, response: Response, values: Values) -> str:
        """Stands for all that the memo depends on, but the body. One run may read the same page in several roles."""
        role = "chain" in trail, "signpost" in trail
        label = digest(self.version, role, response.url, response.content_type, self.reads_values and values)
        return label.hex()[:_LABEL]

    def write(self, label: str, found: Rows, document: Document) -> str | None:
        is_long = len(found.rows) > FEW_RECORDS and len(found.rows) * weigh(found.rows[0]) > MAX_CHARACTERS
        if is_long or document.is_timely:
            return None
        setting = [document.base, document.link_encoding, document.locale] if self.leads_on else None
        text = label + dump_json([*(getattr(found, name) for name in _KEPT), setting])
        return text if len(text) <= MAX_CHARACTERS else None

    def read(self, label: str, response: Response) -> tuple[Rows, Document] | None:
        if not (response.memo and response.memo.startswith(label)):
            return None
        rows, is_whole, errors, *rest, setting = load_json(response.memo[_LABEL:])
        return Rows(rows, is_whole, list(map(tuple, errors)), *rest), RememberedPage(response, self.reading, setting)
