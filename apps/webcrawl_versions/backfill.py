"""Brings datasets up to the current version by replaying the runs that they came from."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction

from webcrawl.errors import Conflict
from webcrawl.rules.loading import load_rules
from webcrawl.rules.schema import Extract
from webcrawl_accounts.models import User
from webcrawl_runs.models import Run
from webcrawl_runs.services import start_run
from webcrawl_runs.stored import StoredPages
from webcrawl_spiders.models import Spider, Version

MAX_DATASETS = 50
"""The most recently updated, at a time."""
_CHECKED_PAGES = 10_000
"""The cache drops a run's first pages first, so these show whether it has begun to."""


@dataclass
class Backfill:
    version: Version
    runs: list[Run]
    """For each dataset that older rules made, its last accepted run."""
    new_fields: list[str]
    gone_pages: int = 0
    """At least so many have left the cache, or were never kept."""
    asks_for_others: bool = False
    """The rules now follow other links, or start elsewhere."""

    @property
    def needs_the_site(self) -> bool:
        return bool(self.gone_pages or self.asks_for_others)

    @property
    def is_partial(self) -> bool:
        return not all(run.complete for run in self.runs)

    def as_json(self) -> dict[str, Any]:
        return {
            "version": self.version.number,
            "replays": [run.pk for run in self.runs],
            "new_fields": self.new_fields,
            "gone_pages": self.gone_pages,
            "asks_for_other_pages": self.asks_for_others,
            "covers_all_records": not self.is_partial,
        }


def plan_backfill(spider: Spider, *, only_for_new_fields: bool = False) -> Backfill:
    """Leaves out a dataset that a run of the current version is about to update."""
    version = spider.latest_version()
    busy = spider.runs.filter(state__in=Run.ACTIVE, version=version).values("dataset")
    older = spider.runs.filter(pk__in=spider.datasets.values("run_id")).exclude(version=version)
    runs = list(older.exclude(dataset__in=busy).select_related("version").order_by("-pk")[:MAX_DATASETS])
    if not runs:
        return Backfill(version, [], [])
    loaded = load_rules(version.text)
    # With other params than the rules now have, a run would make another dataset.
    runs = [run for run in runs if run.params.keys() == loaded.rules.params.keys() and run.version.text != version.text]
    had = [run.report.tally.filled for run in runs]
    new_fields = [
        name for name in _columns(loaded.rules.extract) if name[:1] != "_" and any(name not in one for one in had)
    ]
    if only_for_new_fields and not new_fields:
        return Backfill(version, [], [])
    plan, rules = Backfill(version, runs, new_fields), loaded.rules
    for run in runs:
        stored, kept = StoredPages(run.pk, spider.pk).coverage(_CHECKED_PAGES // len(runs))
        plan.gone_pages += stored - kept if stored else run.done
    for text in {run.version.text for run in runs}:
        was = load_rules(text).rules
        plan.asks_for_others |= was.source != rules.source or not _links(rules.extract) <= _links(was.extract)
    return plan


def _columns(extract: Extract) -> list[str]:
    followed = (name for one in extract.follow for name in ([one.into] if one.into else _columns(one.extract)))
    return [*extract.fields, *followed]


def _links(extract: Extract) -> set[str]:
    own = {one.model_dump_json(exclude={"extract", "into"}) for one in extract.follow}
    return own.union(*(_links(one.extract) for one in extract.follow))


@transaction.atomic
def start_backfill(spider: Spider, user: User | None, *, fetches_missing: bool = False) -> list[Run]:
    Spider.objects.select_for_update(no_key=True).get(pk=spider.pk)  # A second click waits, and then finds these runs.
    plan = plan_backfill(spider)
    if not plan.runs:
        raise Conflict(
            f"There is nothing to backfill: no dataset came from a kept run of older rules than version "
            f"{plan.version.number}, or a run of that version is under way."
        )
    return [
        start_run(plan.version, run.params, user, replays=run, fetches_missing=fetches_missing) for run in plan.runs
    ]
