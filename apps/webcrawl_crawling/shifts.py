"""One shift: crawls a run for a while, then hands it back or finishes it."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from django.db import InterfaceError, OperationalError

from webcrawl.config import ConfigError
from webcrawl.db.fullness import full_disk
from webcrawl.db.thread import ahead_of_commits, in_database_thread
from webcrawl.engine.budgets import Account, Broker
from webcrawl.engine.crawl import Crawl
from webcrawl.engine.equipment import Equipment
from webcrawl.engine.frontier import ShiftOver
from webcrawl.engine.journal import Journal
from webcrawl.engine.obtaining import Obtainer
from webcrawl.rules.errors import FatalError, PageError, RulesError
from webcrawl.rules.interface import Request, Spider
from webcrawl.rules.loading import LoadedRules, load_rules
from webcrawl.rules.sampling import MAX_PAGES, narrow, sample_rules, sample_seeds
from webcrawl.rules.spider import RulesSpider
from webcrawl_crawling import leaving
from webcrawl_crawling.frontier import DatabaseFrontier
from webcrawl_crawling.history import History
from webcrawl_crawling.memory import recall
from webcrawl_runs.models import Run, Shift
from webcrawl_runs.services import fresher_run
from webcrawl_runs.stored import pushed_requests
from webcrawl_spiders.equipping import equip

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Prepared:
    spider: Spider
    equipment: Equipment
    journal: Journal
    history: History


async def work_shift(shift: Shift, broker: Broker, ending: asyncio.Event) -> None:
    """Setting `ending` ends the shift early. A database or disk error is raised, and leaves the shift as it is."""
    try:
        prepared = await _prepare(shift, broker)
        if shift.run.replays:
            await _refuse_stale_pages(shift.run)
        wake_at = time.time()
        if not shift.run.stopped_by:
            with suppress(ShiftOver):
                wake_at = await _crawl(shift, prepared, ending) or wake_at
        if run := await leaving.hand_back(shift, prepared.spider.rules, wake_at):
            await leaving.finish(shift, run, prepared.spider.rules, ending)
    except (OperationalError, InterfaceError):
        raise
    except FatalError as error:
        await leaving.end_early(shift, prepared.spider.rules, error)
    except (RulesError, ConfigError) as error:
        await leaving.suspend(shift, f"{error} Then resume the run.")
    except Exception as error:
        if full_disk(error):
            raise
        logger.exception("Run %s met an unexpected error", shift.run_id)
        await leaving.suspend(
            shift, f"webcrawl failed ({type(error).__name__}). This is a bug: the server's log has details."
        )


async def _crawl(shift: Shift, prepared: _Prepared, ending: asyncio.Event) -> float | None:
    spider, rules = prepared.spider, prepared.spider.rules
    narrowing = partial(narrow, spider) if shift.run.is_canary else None
    frontier = DatabaseFrontier(shift, rules.runtime, prepared.journal, prepared.history, narrowing)
    if not shift.run.report.is_seeded and not shift.run.report.is_open:
        try:
            await frontier.seed(await _seeds(shift.run, spider))
        except PageError as error:
            await frontier.seed([], fatal=error.message)
    obtainer = Obtainer(spider, prepared.equipment, prepared.journal)
    crawl = Crawl(spider, obtainer, frontier)
    watcher = asyncio.ensure_future(ending.wait())
    watcher.add_done_callback(lambda _: crawl.end_soon())
    if isinstance(spider, RulesSpider) and rules.source.queue and shift.leads and shift.run.report.is_open:
        from webcrawl_crawling.intake import Intake

        crawl.feed_from(Intake(rules.source.queue, spider, prepared.equipment, frontier, crawl).run())
    try:
        return await crawl.run()
    finally:
        watcher.cancel()
        await obtainer.close()


async def _seeds(run: Run, spider: Spider) -> list[Request]:
    if spider.rules.source.queue:
        return await _without_the_queue(run, spider)
    if run.is_canary:
        return await asyncio.to_thread(sample_seeds, spider, spider.seeds())
    return await asyncio.to_thread(list, spider.seeds())


@in_database_thread
def _without_the_queue(run: Run, spider: Spider) -> list[Request]:
    """A replay or a canary takes nothing from the queue, but the URLs that an earlier run took."""
    if not run.is_canary:
        return pushed_requests(spider, run.replays) if run.replays else []
    last = run.spider.runs.filter(is_canary=False, done__gt=0).order_by("pk").last()
    return sample_seeds(spider, pushed_requests(spider, last.pk, MAX_PAGES) if last else [spider.first_request()])


@in_database_thread
def _refuse_stale_pages(run: Run) -> None:
    """Another run may have been accepted while this one waited."""
    if run.pages_from and (newer := fresher_run(run.spider, run.dataset, run.pages_from)):
        message = f"Run {newer} was accepted meanwhile, and its data is newer than the pages of run {run.replays}."
        raise FatalError("Stale pages", message)


def _rules_for(run: Run) -> LoadedRules:
    loaded = load_rules(run.version.text)
    if run.is_canary:
        return replace(loaded, rules=sample_rules(loaded.rules))
    if run.is_offline:  # The pace also sets how many pages are leased at once.
        unpaced = loaded.rules.runtime.model_copy(update={"rate_limit": 0})
        return replace(loaded, rules=loaded.rules.model_copy(update={"runtime": unpaced}))
    return loaded


@ahead_of_commits
def _prepare(shift: Shift, broker: Broker) -> _Prepared:
    loaded = _rules_for(shift.run)
    history = History(shift.run, loaded.rules)
    spider = loaded.plans(shift.run.params, since=history.since)[shift.run.report.plan]
    rules_file = Path(file) if spider.rules.auth and (file := shift.run.spider.file) else None
    equipment = equip(spider.rules, Account(broker, shift.holder), can_wait=True, rules_file=rules_file)
    return _Prepared(spider, equipment, Journal(recall(shift.run_id)), history)
