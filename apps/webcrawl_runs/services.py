"""Starting runs, and the controls that change nothing but a run's state."""

from collections.abc import Mapping
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from webcrawl.engine.budgets import Account
from webcrawl.errors import Conflict
from webcrawl.rules.interface import Spider
from webcrawl.rules.loading import load_rules
from webcrawl.rules.tally import FieldTally
from webcrawl.rules.values import content_digest
from webcrawl_accounts.models import User
from webcrawl_runs import leases
from webcrawl_runs.log import log
from webcrawl_runs.models import Run
from webcrawl_runs.report import Report
from webcrawl_runs.waking import wake_for
from webcrawl_spiders.equipping import equip
from webcrawl_spiders.models import Spider as SavedSpider
from webcrawl_spiders.models import Version

MAX_SHIFTS_PER_RUN = 16
_RATE_PER_SHIFT = 20


def dataset_name(params: Mapping[str, Any]) -> str:
    return content_digest(params).hex()


def start_run(
    version: Version,
    overrides: Mapping[str, Any],
    user: User | None,
    *,
    idempotency_key: str | None = None,
    full: bool = False,
    replays: Run | None = None,
    fetches_missing: bool = False,
    is_canary: bool = False,
) -> Run:
    """Raises RulesError if the params do not fit the rules, or the rules name a pool or secret that is not there.

    With `replays`, raises Conflict if that run's pages are older than the dataset.
    """
    loaded = load_rules(version.text)
    params = loaded.params(overrides)
    equip(loaded.rules, Account(), can_wait=True)
    spider = loaded.plans(params)[0]
    is_open = bool(loaded.rules.source.queue) and not (replays or is_canary)
    report = Report(FieldTally(dict.fromkeys(spider.columns, 0)), is_open=is_open, lost_records=is_canary)
    dataset = Run.CANARIES if is_canary else dataset_name(params)
    manner = _replaying(replays, dataset, fetches_missing) if replays else {"is_full": full or is_canary}
    foreground = bool(version.spider.file)
    try:
        with transaction.atomic():
            run = Run.objects.create(
                spider=version.spider,
                version=version,
                params=params,
                dataset=dataset,
                priority=loaded.rules.runtime.priority,
                pool=loaded.rules.runtime.worker_pool,
                max_shifts=1 if is_canary else _useful_shifts(spider),
                is_canary=is_canary,
                foreground=foreground,
                output_pending=foreground,
                idempotency_key=idempotency_key,
                started_by=user,
                report_data=report.as_json(),
                **manner,
            )
            for notice in loaded.notices:
                log(run.pk, "warning", str(notice))
            wake_for(run)
            return run
    except IntegrityError:
        earlier = version.spider.runs.filter(idempotency_key=idempotency_key).first() if idempotency_key else None
        if earlier is None:
            raise Conflict("The spider was deleted just now.") from None
    if earlier.params | dict(overrides) != earlier.params:
        raise Conflict(f"This Idempotency-Key started run {earlier.pk} with other params. Use a new key.")
    return earlier


def _replaying(source: Run, dataset: str, fetches_missing: bool) -> dict[str, Any]:
    if source.is_active:
        raise Conflict(f"Run {source.pk} is {source.state}. Its pages can be replayed once it has ended.")
    pages_from = source.pages_from or source.pk
    if newer := fresher_run(source.spider, dataset, pages_from):
        raise Conflict(f"Run {source.pk} cannot be replayed: run {newer} is newer, and was accepted.")
    return {
        "replays": source.pk,
        "fetches_missing": fetches_missing,
        "pages_from": pages_from,
        "went_on_from": source.went_on_from,
        "is_full": source.is_full,
    }


def fresher_run(spider: SavedSpider, dataset: str, pages_from: int) -> int | None:
    """The dataset's last accepted run, if it may have read newer pages than that run's."""
    last = spider.datasets.filter(name=dataset, run_id__gt=pages_from).values_list("run_id", flat=True).first()
    return None if last is None or Run.objects.filter(pk=last, pages_from=pages_from).exists() else last


def _useful_shifts(spider: Spider) -> int:
    """A polite run on few hosts mostly waits, which one worker does as well as several."""
    runtime = spider.rules.runtime
    hosts = MAX_SHIFTS_PER_RUN if spider.rules.source.queue else len(spider.hosts) or 1
    per_host = min(runtime.workers, runtime.rate_limit / _RATE_PER_SHIFT or runtime.workers)
    return max(1, min(int(hosts * per_host), MAX_SHIFTS_PER_RUN))


@transaction.atomic
def pause_run(run_id: int, by: str) -> Run:
    run = leases.lock_run(run_id)
    if run.state not in Run.DUE:
        raise Conflict(f"Run {run.pk} is {run.state}, so there is nothing to pause.")
    leases.end_all_shifts(run)
    return _move(run, Run.State.PAUSED, f"Paused by {by}.")


@transaction.atomic
def resume_run(run_id: int, by: str, *, foreground: bool = False) -> Run:
    run = leases.lock_run(run_id)
    if run.state != Run.State.PAUSED:
        raise Conflict(
            f"Run {run.pk} is {run.state}, not paused, so it cannot resume. Start a new run if it has ended."
        )
    refuse_if_foreground(run, foreground, "Repeat that command to resume it.")
    run.reason = ""
    return _move(run, Run.State.QUEUED, f"Resumed by {by}.")


@transaction.atomic
def cancel_run(run_id: int, by: str) -> Run:
    run = leases.lock_run(run_id)
    if not run.is_active:
        raise Conflict(f"Run {run.pk} has already ended: it is {run.state}.")
    leases.end_all_shifts(run)
    run.finished_at, run.output_pending = timezone.now(), False
    run.reason = "The items found until then are kept."
    leases.sweep(_move(run, Run.State.CANCELLED, f"Cancelled by {by}."))
    return run


def overrides_of(run: Run) -> dict[str, Any]:
    """For a run like this one. A default that has been edited since should take effect, and a removed param go."""
    before, now = (load_rules(one.text).rules.params for one in (run.version, run.spider.latest_version()))
    return {name: value for name, value in run.params.items() if name in now and value != before.get(name)}


def same_dataset(run: Run) -> QuerySet[Run]:
    return Run.objects.filter(spider_id=run.spider_id, dataset=run.dataset).exclude(pk=run.pk)


def refuse_if_superseded(run: Run, action: str) -> None:
    newer = run.spider.datasets.filter(name=run.dataset, run_id__gt=run.pk)  # That run may have been deleted since.
    for run_id in newer.values_list("run_id", flat=True):
        raise Conflict(f"Run {run.pk} cannot be {action}: run {run_id} is newer, and was accepted.")
    if run.pages_from and (fresher := fresher_run(run.spider, run.dataset, run.pages_from)):
        raise Conflict(f"Run {run.pk} cannot be {action}: run {fresher} read newer pages, and was accepted.")
    # It has made sure that its pages are not too old, and may be about to write them.
    if replay := same_dataset(run).filter(state=Run.State.RUNNING, pages_from__lt=run.pages_from or run.pk).first():
        raise Conflict(f"Run {run.pk} cannot be {action} while run {replay.pk} replays older pages. Cancel that one.")


def refuse_if_foreground(run: Run, from_foreground: bool, remedy: str) -> None:
    if run.foreground and not from_foreground:
        raise Conflict(f"Run {run.pk} was started by `webcrawl crawl`. {remedy}")


def _move(run: Run, state: Run.State, line: str) -> Run:
    run.state, run.next_wake_at = state, None
    run.save()
    log(run.pk, "info", line)
    wake_for(run)  # For this run, or for the one that waited behind it.
    return run
