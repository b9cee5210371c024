"""Alerts, incidents, mutes and channels as the API takes and gives them."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal, NotRequired

from webcrawl.web.shapes import Answer, Body, Json, Query, body_with, ignoring, one_of
from webcrawl_alerts.matching import TESTS, UNITS, WHEN, Match
from webcrawl_alerts.models import SEVERITIES
from webcrawl_alerts.muting import BUILT_IN
from webcrawl_alerts.transports import TRANSPORTS

SeverityName = Annotated[str, one_of(SEVERITIES)]


class ShownAlert(Answer):
    id: int
    spider: str
    description: str
    when: str
    field: str
    amount: float | None
    unit: str
    only_field: str
    only_test: str
    only_value: str
    condition: str
    severity: SeverityName
    channel: str | None
    enabled: bool
    problem: str
    """Why some change could not be judged."""
    matched_at: datetime | None


@ignoring(ShownAlert)
class AlertChange(Body, total=False):
    """What is left out keeps its value. A new alert needs `spider` and `when`."""

    spider: str
    when: Annotated[str, one_of(WHEN)]
    field: str
    amount: float
    unit: Annotated[str, one_of(UNITS)]
    only_field: str
    only_test: Annotated[str, one_of(TESTS)]
    only_value: str
    condition: str
    severity: SeverityName
    channel: str
    """A channel's name. An empty text takes it away."""
    enabled: bool
    key: str
    """The field that identifies a record, for a spider that has no key yet."""


class AlertMatches(Answer):
    runs: int
    count: int
    first: list[Match]
    problem: str


class SpiderFilter(Query, total=False):
    spider: str


class IncidentFilter(SpiderFilter, total=False):
    state: Literal["open", "closed"]


class SentMessage(Answer):
    id: int
    channel: str
    is_recovery: bool
    state: str
    error: str
    sent_at: datetime | None


class ShownIncident(Answer):
    id: int
    kind: str
    severity: SeverityName
    title: str
    text: str
    remedy: str
    path: str
    spider: str | None
    opened_at: datetime
    closed_at: datetime | None
    messages: list[SentMessage]


class ShownMute(Answer):
    id: int
    incident: int | None
    spider: str | None
    kind: str | None
    until: datetime | None


class NewMute(Body, total=False):
    incident: int
    spider: str
    kind: Annotated[str, one_of(BUILT_IN)]
    seconds: float


class ShownChannel(Answer):
    id: int
    name: str
    type: str
    least_severity: SeverityName
    is_dead: bool
    error: str
    sent_at: datetime | None
    settings: Json | None
    """Masked, and only for admins."""


@ignoring(ShownChannel)
class ChannelChange(Body, total=False):
    """What is left out keeps its value."""

    name: str
    type: Annotated[str, one_of(TRANSPORTS)]
    least_severity: SeverityName
    settings: Json


if TYPE_CHECKING:
    BuiltInChange = dict[str, bool]
else:
    BuiltInChange = body_with("BuiltInChange", dict.fromkeys(BUILT_IN, NotRequired[bool]))
