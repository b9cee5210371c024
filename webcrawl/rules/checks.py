"""Whether a finished run looks broken, by itself and beside its dataset's baseline."""

from dataclasses import dataclass, field
from math import exp, lgamma
from typing import Literal

from webcrawl.rules.phrases import plural
from webcrawl.rules.schema import Checks

DROP_FROM_ITEMS = 20
_CHANCE = 0.005
"""A fall that luck gives more often than this is not taken for a fault."""


@dataclass(frozen=True)
class Figures:
    """A baseline is the figures of the last complete run that was accepted."""

    run: int
    items: int
    filled: dict[str, int] = field(default_factory=dict)
    """A field's `default` does not count."""
    rejected: int = 0
    filtered: int = 0
    incomplete: int = 0
    done: int = 0
    failed: int = 0
    is_complete: bool = False


@dataclass(frozen=True)
class Failure:
    check: Literal["min_items", "max_failed", "max_drop", "fill", "rejected"]
    text: str
    field: str | None = None


def failed_checks(checks: Checks, now: Figures, baseline: Figures | None) -> list[Failure]:
    failures = _too_few(checks, now, baseline)
    if now.items and checks.min_items and not any(now.filled.values()) and not failures:
        text = "Every field is empty in every item. The pages are not what the rules expect: check a preview."
        failures.append(Failure("fill", text))
    elif now.items:
        failures += filter(None, (_fill(checks, name, now, baseline) for name in now.filled))
    if now.failed > checks.max_failed * (pages := now.done + now.failed):
        text = f"{now.failed:,} of {pages:,} pages failed, and checks.max_failed allows {checks.max_failed:.0%}."
        failures.append(Failure("max_failed", text))
    return failures


def _too_few(checks: Checks, now: Figures, baseline: Figures | None) -> list[Failure]:
    dropped = ((now.rejected, "rejected"), (now.filtered, "filtered out"))
    lost = "".join(
        f" {count:,} {'record was' if count == 1 else 'records were'} {how}." for count, how in dropped if count
    )
    found = f"The run found {plural(now.items, 'item')}"
    are_rejected = now.rejected > now.items  # Then the site does list them.
    if now.items < checks.min_items:
        is_news = baseline and baseline.items and checks.min_items == 1
        wanted = (
            f"run {baseline.run} found {baseline.items:,}"
            if baseline and is_news
            else f"checks.min_items asks for {checks.min_items:,}"
        )
        text = f"{found}, and {wanted}.{lost}"
        return [Failure("rejected" if are_rejected else "min_items", text)]
    if baseline is None:
        return []
    if now.is_complete and baseline.is_complete and baseline.items >= DROP_FROM_ITEMS:
        drop = (baseline.items - now.items) / baseline.items
        if checks.max_drop is not None and drop > checks.max_drop:
            text = f"{found}, {drop:.0%} fewer than run {baseline.run}'s {baseline.items:,}.{lost}"
            return [Failure("rejected" if are_rejected else "max_drop", text)]
    records, before_records = now.items + now.rejected, baseline.items + baseline.rejected
    is_on = now.rejected and "*" not in checks.fill
    if is_on and _has_halved(baseline.items, before_records, now.items, records, is_whole=now.is_complete):
        shares = f"{now.rejected / records:.0%} of records were rejected, and {baseline.rejected / before_records:.0%}"
        return [Failure("rejected", f"{shares} in run {baseline.run}.")]
    return []


def _fill(checks: Checks, name: str, now: Figures, baseline: Figures | None) -> Failure | None:
    # A record whose page failed keeps its last known values, and `max_failed` answers for it.
    filled = min(now.items, now.filled[name] + now.incomplete)
    share = now.filled[name] / now.items
    if (least := checks.fill.get(name, checks.fill.get("*"))) is not None:
        text = f"{name} is filled in {share:.0%} of records, and checks.fill asks for {least:.0%}."
        return Failure("fill", text, name) if filled / now.items < least else None
    before = baseline.filled.get(name, 0) if baseline else 0
    if baseline and _has_halved(before, baseline.items, filled, now.items, is_whole=now.is_complete):
        return Failure("fill", f"{name} was filled in {before / baseline.items:.0%} of records, now {share:.0%}.", name)
    return None


def _has_halved(before: int, of_before: int, now: int, of_now: int, *, is_whole: bool) -> bool:
    """A rare field, or a small part of a site, may halve by luck."""
    if not before or now * 2 * of_before >= before * of_now:
        return False
    return (is_whole and before * 2 > of_before) or _luck(before, of_before, now, of_now) < _CHANCE


def _luck(before: int, of_before: int, now: int, of_now: int) -> float:
    """Fisher's exact test. Below half the expected count the terms fall fast, so the first few are enough."""
    hits, draws = before + now, of_before + of_now
    counts = range(now, max(now - 50, hits - of_before - 1, -1), -1)
    return sum(exp(_ways(of_now, n) + _ways(of_before, hits - n) - _ways(draws, hits)) for n in counts)


def _ways(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
