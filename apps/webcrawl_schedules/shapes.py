"""Schedules as the API takes and gives them."""

from datetime import datetime
from typing import Annotated

from webcrawl.web.shapes import Answer, Body, Json, Query, ignoring, one_of


class ScheduleTimes(Answer):
    description: str
    next_times: list[datetime]


class ShownSchedule(ScheduleTimes):
    id: int
    spider: str
    cron: str | None
    every: int | None
    timezone: str
    params: Json
    paused: bool
    next_at: datetime | None
    created_at: datetime


@ignoring(ShownSchedule)
class ScheduleChange(Body, total=False):
    """A schedule has one of `cron` and `every`."""

    spider: str
    cron: str
    """Five fields."""
    every: float
    """Seconds."""
    timezone: str
    """Such as Europe/Berlin. UTC by default."""
    params: Json
    paused: bool


class ScheduleFilter(Query, total=False):
    spider: str


class ShownFiring(Answer):
    slot_at: datetime
    recorded_at: datetime
    outcome: Annotated[str, one_of(("started", "skipped", "failed"))]
    cause: str | None
    reason: str | None
    run: int | None
    run_state: str | None
