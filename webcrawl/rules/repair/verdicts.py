"""What a search for one path comes to."""

from dataclasses import dataclass

from webcrawl.rules.repair.outcome import Example


@dataclass(frozen=True)
class Found:
    path: str
    evidence: list[str]
    examples: list[Example]


@dataclass(frozen=True)
class Broken:
    reason: str


Verdict = Found | Broken | None
"""None for a path that works."""
