"""What an edit would change: the current and the edited rules read the same stored pages. Nothing is written."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from webcrawl.errors import Conflict
from webcrawl.rules.finishing import key_fields
from webcrawl.rules.interface import Record, Request
from webcrawl.rules.loading import LoadedRules, load_rules
from webcrawl_runs.models import Run
from webcrawl_runs.services import dataset_name, overrides_of
from webcrawl_runs.stored import StoredPages, pushed_requests
from webcrawl_spiders.models import Spider
from webcrawl_versions.differences import EXAMPLES, Differences, differences
from webcrawl_versions.rereading import MAX_PAGES, Rereading


@dataclass
class Effect:
    run: Run
    version: int
    """The one that the edit is compared with."""
    pages: int
    is_whole: bool
    missing: int
    """Pages that the edited rules ask for, and that are not stored."""
    knows_lost: bool
    """False if a missing page could list the records that seem lost."""
    rejected: int
    """How many more than before."""
    errors: dict[str, str]
    """An example for each field that has more errors than before."""
    found: Differences

    @property
    def gained_examples(self) -> list[Record]:
        return self.found.gained[:EXAMPLES]

    @property
    def lost_examples(self) -> list[Record]:
        return self.found.lost[:EXAMPLES] if self.knows_lost else []

    def as_json(self) -> dict[str, Any]:
        found = self.found
        return {
            "run": self.run.pk,
            "version": self.version,
            "pages": {"read": self.pages, "in_run": self.run.done, "all": self.is_whole, "not_stored": self.missing},
            "records": {
                "changed": found.changed,
                "unchanged": found.unchanged,
                "gained": len(found.gained),
                "lost": len(found.lost) if self.knows_lost else None,
                "rekeyed": found.rekeyed,
                "rejected": self.rejected,
            },
            "fields": list(map(asdict, found.fields)),
            "errors": self.errors,
            "gained": [{"url": one.url, "data": one.data} for one in self.gained_examples],
            "lost": [{"url": one.url, "data": one.data} for one in self.lost_examples],
        }


def last_run(spider: Spider) -> Run | None:
    """That read a page. One with the default params comes first."""
    ended = spider.runs.filter(is_canary=False, done__gt=0).exclude(state__in=Run.ACTIVE).order_by("-pk")
    usual = dataset_name(load_rules(spider.latest_version().text).params({}))
    same = ended.filter(dataset=usual) if ended.filter(dataset=usual).exists() else ended
    return same.exclude(state=Run.State.CANCELLED).first() or same.first()


def params_like(run: Run, loaded: LoadedRules) -> dict[str, Any]:
    return {name: value for name, value in overrides_of(run).items() if name in loaded.rules.params}


def effect_of(text: str, spider: Spider, run: Run | None = None) -> Effect:
    """Raises RulesError, and Conflict if there are no pages to read."""
    edited, version = load_rules(text.replace("\r\n", "\n")), spider.latest_version()
    edited.plans()
    if (run := run or last_run(spider)) is None:
        raise Conflict("No run of this spider has read a page yet, so there is nothing to compare.")
    pages, current = StoredPages(run.pk, spider.pk), load_rules(version.text)
    new, old = _reread(edited, run, pages), _reread(current, run, pages)
    unread = new.unread | old.unread
    (old_read, before), (new_read, after) = old.outside(unread), new.outside(unread)
    if all(visit.is_missing for visit, _ in old_read + new_read):
        raise Conflict(
            f"The pages that these rules start with are not among those that run {run.pk} stored: they have left the "
            "page cache, runtime.store_pages was off, or the address has changed. Run the spider to store them."
        )
    lacked = {visit.digest for visit, _ in old_read if visit.is_missing}
    found = differences(before.records, after.records, list(before.tally.filled), list(after.tally.filled))
    if key_fields(edited.rules) != key_fields(current.rules):
        found.rekeyed = 0  # The dataset moves to a new `key` without a change.
    return Effect(
        run,
        version.number,
        pages=len({(visit.digest, visit.request.context) for visit, _ in old_read + new_read if visit.is_read}),
        is_whole=not unread,
        missing=len({visit.digest for visit, _ in new_read if visit.is_missing}),
        knows_lost=not any(one.is_missing and got.lost_records and one.digest not in lacked for one, got in new_read),
        rejected=max(0, len(after.rejects) - len(before.rejects)),
        errors={
            name: after.tally.examples[name]
            for name, count in after.tally.errors.items()
            if count > before.tally.errors.get(name, 0)
        },
        found=found,
    )


def _reread(loaded: LoadedRules, run: Run, pages: StoredPages) -> Rereading:
    plans = loaded.plans(params_like(run, loaded), since=run.went_on_from and run.went_on_from[0])
    spider = plans[min(run.report.plan, len(plans) - 1)]
    is_queue = spider.rules.source.queue
    seeds: Iterable[Request] = pushed_requests(spider, run.pk, MAX_PAGES + 1) if is_queue else spider.seeds()
    return Rereading(spider, pages, seeds).run()
