import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.db import transaction

from webcrawl.engine.journal import Journal
from webcrawl.engine.obtaining import Obtainer
from webcrawl.errors import Conflict
from webcrawl.rules.editing.draft import EditError
from webcrawl.rules.errors import PageError, RulesError
from webcrawl.rules.interface import Request, Response, Spider
from webcrawl.rules.loading import LoadedRules, load_rules
from webcrawl.rules.plans import NOTHING_FOUND
from webcrawl.rules.repair.outcome import Pages, Repair
from webcrawl_accounts.models import User
from webcrawl_datasets.baselines import last_good_run
from webcrawl_runs.log import log
from webcrawl_runs.models import Run
from webcrawl_runs.services import dataset_name, overrides_of, refuse_if_superseded, start_run
from webcrawl_runs.stored import NOT_STORED, StoredPages, pages_of
from webcrawl_spiders.equipping import equip_preview
from webcrawl_spiders.models import Version
from webcrawl_spiders.services import params_for_file, save_spider, version_for_file

LIVE_SECONDS = 20


def propose(run: Run, version: Version) -> Repair:
    """Saves nothing. Raises Conflict or RulesError."""
    _check(run)
    return _compare(run, load_rules(version.text), overrides_of(run))


def propose_for_file(file: Path, loaded: LoadedRules, params: Mapping[str, Any]) -> Repair:
    """From the last run of `webcrawl crawl` on this file. Raises Conflict or RulesError."""
    version = version_for_file(file, loaded, params)
    dataset = dataset_name(params_for_file(version, loaded, params))
    run = version.spider.runs.filter(dataset=dataset).order_by("pk").last()
    if run is None or run.state not in (Run.State.HELD, Run.State.FAILED):
        raise Conflict(
            f"{file.name} has no held or failed run to repair. Crawl it, or give two pages as --before and --after."
        )
    return _compare(run, loaded, params, file)


def _compare(run: Run, loaded: LoadedRules, overrides: Mapping[str, Any], file: Path | None = None) -> Repair:
    from webcrawl.rules.repair.proposing import propose_repair
    from webcrawl.rules.repair.rewriting import carried_over

    if loaded.rules.python:
        raise Conflict("A Python spider reads its pages in code, which cannot be repaired from here.")
    if (good := last_good_run(run)) is None:
        raise Conflict("A repair learns from a good run, and none is stored. Point at the data in the editor instead.")
    if not StoredPages(good.pk, good.spider_id).coverage(1000)[1]:
        raise Conflict(
            f"A repair learns from the pages of run {good.pk}, which are not stored. Use the editor instead."
        )
    params = loaded.params(overrides)
    plans = loaded.plans(params)
    plan = min(good.report.plan, len(plans) - 1)
    with _pages_now(run, plans[plan], file) as after:
        repair = propose_repair(loaded, params, before=pages_of(good), after=after, plan=plan)
        if repair.mends or repair.refusals or good.version.text == loaded.text:
            return repair
        # Rules that are half mended for the new pages read nothing on the old ones, so nothing seems to be lost.
        with suppress(RulesError, EditError):
            worked = load_rules(good.version.text)
            if _request_of(worked) == _request_of(loaded):
                earlier = propose_repair(
                    worked, worked.params(overrides), before=pages_of(good), after=after, plan=plan
                )
                repair = carried_over(earlier, made_for=worked.text, to=loaded.text)
        return repair


def _request_of(loaded: LoadedRules) -> dict[str, Any]:
    return loaded.rules.source.model_dump(exclude={"pagination"})


@contextmanager
def _pages_now(run: Run, spider: Spider, file: Path | None) -> Iterator[Pages]:
    """The run's pages. A broken list never led to its detail pages, so a few of those are fetched."""
    stored, equipment = StoredPages(run.pk, run.spider_id), equip_preview(spider, file)
    deadline = time.monotonic() + LIVE_SECONDS

    async def open_obtainer() -> Obtainer:
        return Obtainer(spider, equipment, Journal())

    def page_for(request: Request) -> Response | None:
        try:
            return stored.answer(request)
        except PageError as error:
            if error.cause not in (NOT_STORED, NOTHING_FOUND):
                return None
        try:
            return runner.run(asyncio.wait_for(obtainer.obtain(request), deadline - time.monotonic()))
        except (PageError, TimeoutError):
            return None

    with asyncio.Runner() as runner:
        obtainer = runner.run(open_obtainer())
        try:
            yield page_for
        finally:
            runner.run(obtainer.close())


@transaction.atomic
def read_again(run: Run, user: User, *, rules: str | None = None, based_on: int | None = None) -> Run:
    """Starts a run on the held one's stored pages, with these rules as a new version, or else with the current one."""
    _check(run)
    if rules is None:
        version = run.spider.latest_version()
    else:
        version = save_spider(rules, user, run.spider, based_on=based_on, note=f"Repaired after run {run.pk}")
    if under_way := run.spider.runs.filter(replays=run.pk, version=version, state__in=Run.ACTIVE).first():
        return under_way
    again = start_run(version, overrides_of(run), user, replays=run, fetches_missing=True)
    log(run.pk, "info", f"Run {again.pk} reads these pages again, with version {version.number}.")
    return again


def _check(run: Run) -> None:
    if not run.can_repair:
        raise Conflict(f"Run {run.pk} is {run.state}. Only a held or failed run of a saved spider can be repaired.")
    refuse_if_superseded(run, "repaired")
