"""Spiders and previews as the API takes and gives them."""

from datetime import datetime
from typing import NotRequired

from webcrawl.rules.suggest.proposals import Proposal
from webcrawl.web.shapes import Answer, Body, Json, Query, RulesObject


class SpiderSummary(Answer):
    name: str
    description: str
    version: int
    created_at: datetime
    updated_at: datetime


class RulesText(Answer):
    rules: Json
    yaml: str


class WholeSpider(SpiderSummary, RulesText):
    notes: NotRequired[list[str]]
    """What saving changed, such as a password that became a secret."""


class SpiderSearch(Query, total=False):
    q: str
    """A part of the name."""


class SpiderRemoval(Query, total=False):
    drop_deliveries: bool
    """Delete it even so. Those deliveries are never sent."""


class WithRules(Body):
    rules: RulesObject | str
    """The rules, as an object or as YAML text."""


class SpiderChange(WithRules, total=False):
    note: str
    """Kept with the version."""


class PreviewRequest(WithRules, total=False):
    params: Json


class FieldFill(Answer):
    fill: float | None
    """The share of records that have a value."""
    errors: int
    error: str | None


class Reject(Answer):
    data: Json
    reason: str


class FirstPage(Answer):
    items: list[Json]
    next: list[str]
    fields: dict[str, FieldFill]
    rejects: list[Reject]
    unopened: list[str]
    notes: list[str]
    plan: int
    url: str
    type: str
    encoding: str


class SuggestRequest(Body):
    url: str
    example: NotRequired[str]
    """A text from one of the wanted records."""


class FasterSource(RulesText):
    note: str


class Suggestion(RulesText):
    proposals: list[Proposal]
    faster: FasterSource | None


class ImportRequest(Body):
    text: str
    """A cURL command, a Web Scraper sitemap or a Crawl4AI schema."""
    url: NotRequired[str]


class ImportedRules(RulesText):
    kind: str
    left_out: list[str]


class ExportedRules(Answer):
    yaml: str
