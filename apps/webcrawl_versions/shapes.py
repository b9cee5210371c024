"""Versions, replays and backfills as the API takes and gives them."""

from datetime import datetime
from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from webcrawl.web.shapes import Answer, Body, Json
from webcrawl_runs.shapes import ShownRun
from webcrawl_spiders.shapes import WithRules
from webcrawl_versions.differences import FieldChange
from webcrawl_versions.history import MAX_NUMBER


class CanaryState(Answer):
    state: str
    run: int | None
    reason: str | None


class VersionSummary(Answer):
    number: int
    current: bool
    note: str | None
    created_by: str | None
    created_at: datetime
    canary: CanaryState | None


class WholeVersion(VersionSummary):
    yaml: str
    notes: NotRequired[list[str]]


class VersionNote(Body, total=False):
    note: str
    based_on: int
    """The version that was edited. If it is no longer the current one, the answer is 409."""


class NewVersion(WithRules, VersionNote, total=False):
    canary: bool
    """It becomes the current version only if a trial run passes the checks."""
    params: Json
    """For the canary's run."""


DiffQuery = TypedDict("DiffQuery", {"from": Annotated[int, Field(ge=1, le=MAX_NUMBER)]}, total=False)
VersionDiff = TypedDict("VersionDiff", {"from": int, "to": int, "diff": str})


class ReplayRequest(WithRules, total=False):
    run: int
    """Whose stored pages to read. By default, the last run's."""


class ReplayedPages(Answer):
    read: int
    in_run: int
    all: bool
    not_stored: int


class ReplayedRecords(Answer):
    changed: int
    unchanged: int
    gained: int
    lost: int | None
    rekeyed: int
    rejected: int


class ExampleRecord(Answer):
    url: str
    data: Json


class EditEffect(Answer):
    run: int
    version: int
    pages: ReplayedPages
    records: ReplayedRecords
    fields: list[FieldChange]
    errors: dict[str, str]
    gained: list[ExampleRecord]
    lost: list[ExampleRecord]


class BackfillPlan(Answer):
    version: int
    replays: list[int]
    new_fields: list[str]
    gone_pages: int
    asks_for_other_pages: bool
    covers_all_records: bool


class BackfillRequest(Body, total=False):
    fetches_missing: bool
    """Fetch the pages that are not stored."""


class StartedRuns(Answer):
    runs: list[ShownRun]
