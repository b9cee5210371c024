"""What a repair proposes, and why."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from webcrawl.rules.errors import Location
from webcrawl.rules.interface import Request, Response

Pages = Callable[[Request], Response | None]
"""The site at one time. None for a page that cannot be had."""


@dataclass(frozen=True)
class Example:
    """One value: as it was, as the old path now reads it, and as the new path does."""

    url: str
    before: Any
    broken: Any
    mended: Any


@dataclass(frozen=True)
class Mend:
    place: str
    """As in an error: `extract.follow.extract.fields.sku`."""
    label: str
    """For people: "The records", "price", "The next link"."""
    old_path: str
    new_path: str
    evidence: list[str]
    examples: list[Example]


@dataclass(frozen=True)
class Refusal:
    place: str
    label: str
    reason: str


@dataclass(frozen=True)
class Repair:
    text: str
    """The rules with every mend applied, and otherwise as they were."""
    mends: list[Mend] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    locations: dict[str, Location] = field(default_factory=dict)
    """Where each mend's and refusal's place is in the rules."""
