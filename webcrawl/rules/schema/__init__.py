"""The shape of a rules document. One schema serves files, the editor and the API."""

from __future__ import annotations

from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from webcrawl.rules.errors import suggest_name
from webcrawl.rules.schema.auth import Auth
from webcrawl.rules.schema.base import OneOrMany, Section, Share, Text
from webcrawl.rules.schema.extract import Extract, FieldRules, Follow, Pagination, Sending
from webcrawl.rules.schema.output import Output
from webcrawl.rules.schema.runtime import DEFAULT_POOL, Runtime, check_pool_name
from webcrawl.rules.schema.source import Links, Queue, Source

__all__ = [
    "DEFAULT_POOL",
    "Checks",
    "Extract",
    "FieldRules",
    "Follow",
    "Incremental",
    "Links",
    "Pagination",
    "Plan",
    "Queue",
    "Rules",
    "Runtime",
    "Section",
    "Sending",
    "Source",
    "Transform",
    "check_pool_name",
]


def _check_name(name: str) -> str:
    if "/" in name or not name.isprintable() or not name.strip(". ") or name != name.strip():
        raise ValueError("A name is part of the spider's address: use letters, digits and dashes, and no '/'.")
    return name


def _check_timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = suggest_name(name, sorted(available_timezones()))
        raise ValueError(f"{name!r} is not a time zone. {hint}") from None
    return name


def _check_locale(tag: str) -> str:
    from webcrawl.rules.processors.locales import conventions

    if conventions(tag) is None:
        raise ValueError(f"{tag!r} is not a known locale. Write a language tag such as 'de', 'en-GB' or 'zh-CN'.")
    return tag


class Transform(Section):
    type: Literal["filter", "map", "dedupe"]
    condition: Text | None = Field(None, description="Keeps a record if this holds, as in: price > 10 and stock != 0")
    field: Text | None = None
    func: Text | None = Field(None, description="Processors, as in: strip | lower")
    keys: OneOrMany[Text] = Field([], description="Records that agree in these fields are duplicates.")


def _for_every_field(value: Any) -> Any:
    return {} if value is None or value is True else {"*": value} if isinstance(value, int | float) else value


class Checks(Section):
    min_items: int = Field(1, ge=0, description="A run with fewer items is held.")
    max_failed: Share = Field(0.1, description="A run in which a larger share of pages failed is held.")
    max_drop: Share | None = Field(0.5, description="A run that lost a larger share of the items is held.")
    fill: Annotated[dict[str, Share], BeforeValidator(_for_every_field)] = Field(
        {}, description="The least share of records that have a field, as in price: 0.9. Others must not halve."
    )


def _with_empty_extract(data: Any) -> Any:
    """A feed's entries have their fields without it."""
    is_feed = isinstance(data, dict) and isinstance(data.get("source"), dict) and data["source"].get("type") == "feed"
    return {**data, "extract": {}} if is_feed and data.get("extract") is None else data


class Incremental(Section):
    field: Text = Field(description="The field that grows with each new record, such as a date or an id.")
    start: Any = Field(None, description="What {since} is at first, and in a full run.")


class Plan(Section):
    source: Source
    extract: Extract

    _feed = model_validator(mode="before")(_with_empty_extract)


class Rules(Section):
    version: Text | None = None
    name: Annotated[Text, Field(max_length=100), AfterValidator(_check_name)] | None = None
    description: Text | None = None
    locale: Annotated[Text, AfterValidator(_check_locale)] | None = None
    timezone: Annotated[Text, AfterValidator(_check_timezone)] = "UTC"
    params: dict[str, Any] = Field({}, description="Defaults that a run may override. A list fans out.")
    python: Text | None = Field(None, description="An installed Python spider, in place of `source` and `extract`.")
    source: Source
    auth: Auth | None = None
    extract: Extract
    fallback: Annotated[OneOrMany[Plan], Field(max_length=5)] = Field(
        [], description="Tried in turn when the first page is blocked or empty."
    )
    transform: OneOrMany[Transform] = []
    key: OneOrMany[Text] = Field([], description="The fields that identify a record across runs.")
    incremental: Incremental | None = None
    checks: Checks = Field(default_factory=Checks)
    output: OneOrMany[Output] = []
    runtime: Runtime = Field(default_factory=Runtime)

    _feed = model_validator(mode="before")(_with_empty_extract)

    @model_validator(mode="before")
    @classmethod
    def _leave_out_what_python_does(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and data.get("python")):
            return data
        if unused := next((key for key in ("source", "extract", "fallback", "transform") if key in data), None):
            raise ValueError(f"A Python spider does in its code what `{unused}` does. Remove `{unused}`, or `python`.")
        return {**data, "source": {}, "extract": {}}

    def plan(self, number: int) -> Plan | Rules:
        """Whose `source` and `extract` serve: the rules' own for 0, or else that fallback's."""
        return self.fallback[number - 1] if number else self
