"""Records and their changes as the API gives them."""

from datetime import datetime
from typing import Annotated, Any, NotRequired

from typing_extensions import TypedDict

from webcrawl.web.shapes import Answer, Json, Only, Query, one_of
from webcrawl_datasets.differences import KINDS
from webcrawl_items.exports import FORMATS

ChangeKind = Annotated[str, one_of(KINDS)]


class DatasetChoice(Query, total=False):
    """`param.NAME=VALUE` picks the dataset of those params."""

    dataset: Annotated[str, Only("name")]
    """An id from the spider's list of datasets."""


class TableChoice(DatasetChoice, total=False):
    rejected: Annotated[bool, Only("run_id")]
    """The rejects, in place of the items."""
    unique: Annotated[bool, Only("run_id")]
    """Only the first item of each key."""


class View(TableChoice, total=False):
    """`filter.FIELD.TEST=VALUE` narrows the records. The tests are is, not, contains, min, max and empty."""

    q: str
    """Words and quoted phrases that must all be somewhere in a record."""
    sort: str
    """A field. A minus before it turns the order round."""
    columns: str
    """The fields to give, separated by commas."""


class ItemsQuery(View, total=False):
    format: Annotated[str, one_of(FORMATS)]
    """Any but `json` streams all the bare records as a file."""


class ItemQuery(TableChoice, total=False):
    source: str
    """A field, to add the page that its value came from."""


class ChangeFilter(Query, total=False):
    kind: ChangeKind
    field: str


class FeedQuery(DatasetChoice, ChangeFilter, total=False):
    run: int


class _Later(ChangeFilter):
    to: int


_Earlier = TypedDict("_Earlier", {"from": int})


class ComparedRuns(_Earlier, _Later):
    pass


class ShownDataset(Answer):
    id: str
    params: Json
    items: int
    run: int | None
    updated_at: datetime | None


class ShownItem(Answer):
    id: int | str
    """A number in a run. In a dataset, a text that the record keeps through its changes."""
    data: Json
    url: str
    incomplete: bool
    """A followed page failed."""
    fetched_at: NotRequired[datetime | None]
    first_seen_at: NotRequired[datetime | None]
    last_seen_at: NotRequired[datetime | None]
    reason: NotRequired[str]
    """Why it was rejected."""


class Change(Answer):
    id: str
    """The record's."""
    kind: ChangeKind
    key: Any
    before: Json | None
    after: Json | None
    fields: list[str]
    run: NotRequired[int]
    at: NotRequired[datetime | None]


class FeedChange(Change):
    cursor: str
    """Keep it, to go on after this change later."""


class ValueSource(Answer):
    url: str | None
    fetched_at: datetime | None
    note: str | None


class ItemLife(ShownItem):
    removed: bool
    history: list[Change]
    source: NotRequired[ValueSource]


class DatasetUpdate(Answer):
    run: int
    at: datetime | None
    added: int
    changed: int
    removed: int


class CommonValue(Answer):
    value: str
    count: int


class Bucket(Answer):
    min: float | str
    max: float | str
    count: int


class FieldSummary(Answer):
    type: str | None
    fill: float | None
    top: list[CommonValue]
    min: float | str | None
    max: float | str | None
    histogram: list[Bucket]


class FieldSummaries(Answer):
    count: int
    sampled: int | None
    """From how many records the figures are estimated."""
    fields: dict[str, FieldSummary]
