"""Whether a finished run looks broken, by itself and beside its dataset's baseline."""

from dataclasses import dataclass, field
from math import exp, lgamma
from typing import Literal

from webcrawl.rules.phrases import plural
from webcrawl.rules.profiles import DATES, Profile
from webcrawl.rules.schema import Checks

DROP_FROM_ITEMS = 20
PROFILED_ITEMS = 500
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
    reading: str = ""
    """Changes when what is extracted is edited."""
    key: list[str] = field(default_factory=list)
    repeated_keys: int = 0
    profiles: dict[str, Profile] = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    check: Literal["min_items", "max_failed", "max_drop", "fill", "rejected", "values"]
    text: str
    field: str | None = None


def failed_checks(checks: Checks, now: Figures, baseline: Figures | None) -> list[Failure]:
    failures = _too_few(checks, now, baseline)
    if now.items and checks.min_items and not any(now.filled.values()) and not failures:
        text = "Every field is empty in every item. The pages are not what the rules expect: check a preview."
        failures.append(Failure("fill", text))
    elif now.items:
        # A table's columns, and a Python spider's fields, can vanish with no edit.
        names = now.filled | baseline.filled if baseline and baseline.reading == now.reading else now.filled
        failures += filter(None, (_fill(checks, name, now, baseline) for name in names))
        if baseline:
            failures += filter(None, (_values(checks, name, now, baseline) for name in now.profiles))
            failures = failures or _merged(checks, now, baseline)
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
    filled = min(now.items, now.filled.get(name, 0) + now.incomplete)
    share = now.filled.get(name, 0) / now.items
    if (least := checks.fill.get(name, checks.fill.get("*"))) is not None:
        text = f"{name} is filled in {share:.0%} of records, and checks.fill asks for {least:.0%}."
        return Failure("fill", text, name) if filled / now.items < least else None
    before = baseline.filled.get(name, 0) if baseline else 0
    if baseline and _has_halved(before, baseline.items, filled, now.items, is_whole=now.is_complete):
        return Failure("fill", f"{name} was filled in {before / baseline.items:.0%} of records, now {share:.0%}.", name)
    return None


def _values(checks: Checks, name: str, run: Figures, baseline: Figures) -> Failure | None:
    """A path that matches the wrong thing fills its field as well as ever."""
    now, before = run.profiles[name], baseline.profiles.get(name)
    column = now["within"] or name
    if not before or before["rules"] != now["rules"] or checks.fill.get(column, checks.fill.get("*")) == 0:
        return None
    if min(before["filled"], now["of"]) < DROP_FROM_ITEMS:
        return None
    was, share = before["filled"] / before["of"], now["filled"] / now["of"]
    if now["within"] and was > 0.5 and share < was / 2:
        return Failure("values", f"{name} was filled in {was:.0%} of entries, now {share:.0%}.", column)
    if now["filled"] < DROP_FROM_ITEMS:
        return None
    if before["sort"] and now["sort"] not in ("", before["sort"]):
        return Failure("values", f"{name} held {before['sort']}, and now holds {now['sort']}.", column)
    # A part of a site may be all of one category, and all of a day's records have one date.
    is_whole = run.is_complete and run.items <= PROFILED_ITEMS
    was_varied = before["distinct"] >= (5 if is_whole else min(100, 0.8 * before["filled"]))
    was_varied &= before["commonest"] <= before["filled"] / 2 and before["sort"] != DATES
    if was_varied and (same := now["commonest"] / now["filled"]) >= 0.9:
        text = f"{name} had {before['distinct']:,} different values, and now {same:.0%} of its values are the same."
        return Failure("values", text, column)
    return None


def _merged(checks: Checks, now: Figures, baseline: Figures) -> list[Failure]:
    """The dataset keeps one record for each key, so it would shrink though the run has not."""
    left, before = now.items - now.repeated_keys, baseline.items - baseline.repeated_keys
    is_comparable = now.is_complete and baseline.is_complete and now.key == baseline.key and before >= DROP_FROM_ITEMS
    if (
        is_comparable
        and now.repeated_keys > left
        and checks.max_drop is not None
        and 1 - left / before > checks.max_drop
    ):
        text = (
            f"{now.repeated_keys:,} of {now.items:,} items repeat a key, which leaves {left:,} of {before:,} records."
        )
        return [Failure("values", text)]
    return []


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
