"""Runs for `webcrawl crawl`: the same shifts as on a server, worked by the command itself."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from webcrawl.db.thread import in_database_thread
from webcrawl.errors import Conflict
from webcrawl.rules.loading import LoadedRules
from webcrawl.rules.values import content_digest
from webcrawl_crawling.accepting import accept_run
from webcrawl_crawling.claiming import claim_run
from webcrawl_crawling.crew import open_crew
from webcrawl_crawling.recovery import recover, sweep_run
from webcrawl_crawling.retrying import retry_run
from webcrawl_runs import services
from webcrawl_runs.models import Run
from webcrawl_spiders.models import Version
from webcrawl_spiders.services import params_for_file, version_for_file

BY = "the command line"


@contextmanager
def sole_command(file: Path, params: Mapping[str, Any]) -> Iterator[None]:
    lock = FileLock(settings.HOME / "commands" / f"{content_digest(str(file), params).hex()}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise Conflict(
            f"{file.name} is already being crawled with these params. Wait for that command, or stop it."
        ) from None
    try:
        yield
    finally:
        lock.release()


def accept_last_run(file: Path, loaded: LoadedRules, params: Mapping[str, Any]) -> tuple[Run, str]:
    version = version_for_file(file, loaded, params)
    if (last := _last_run(version, params_for_file(version, loaded, params))) is None:
        raise Conflict(f"{file.name} has not been crawled with these params, so there is nothing to accept.")
    run = accept_run(last.pk, BY)
    Run.objects.filter(pk=run.pk).update(output_pending=True)
    return run, ""


def _last_run(version: Version, params: Mapping[str, Any]) -> Run | None:
    return version.spider.runs.filter(dataset=services.dataset_name(params)).order_by("pk").last()


def open_run(
    file: Path, loaded: LoadedRules, params: Mapping[str, Any], *, fresh: bool, retry: bool, full: bool = False
) -> tuple[Run, str]:
    """The run to work on, and what to tell the user about the choice."""
    recover()
    version = version_for_file(file, loaded, params)
    params = params_for_file(version, loaded, params)
    last = _last_run(version, params)
    if retry:
        if last is None:
            raise Conflict(f"{file.name} has not been crawled with these params, so there is nothing to retry.")
        if not last.output_pending:
            return retry_run(last.pk, BY, foreground=True), f"Retrying {last.failed:,} failed pages of run {last.pk}."
    message = ""
    if last and last.output_pending:
        if retry or (not fresh and last.version_id == version.pk):
            if last.state == Run.State.PAUSED:
                last = services.resume_run(last.pk, BY, foreground=True)
            progress = f"{last.done:,} pages are done and {last.waiting:,} are waiting"
            return last, f"Resuming run {last.pk}: {progress}. Add --fresh to start over."
        if last.is_active:
            services.cancel_run(last.pk, BY)
        message = "" if fresh else f"The rules have changed since run {last.pk} was interrupted, so this is a new run."
    return services.start_run(version, params, None, full=full), message


async def work_run(run_id: int, stopping: asyncio.Event) -> None:
    """Until the run ends, is paused from elsewhere, or `stopping` is set."""
    async with open_crew() as crew:
        watcher = asyncio.ensure_future(stopping.wait())
        watcher.add_done_callback(lambda _: crew.hand_back_all())
        while not stopping.is_set() and await _is_due(run_id):
            if shift := await in_database_thread(claim_run)(run_id, crew.name):
                task = crew.start(shift)
                if stopping.is_set():
                    crew.hand_back_all()
                await task
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(stopping.wait(), 0.2)
                await in_database_thread(recover)()
        watcher.cancel()


@in_database_thread
def _is_due(run_id: int) -> bool:
    return Run.objects.filter(pk=run_id, state__in=Run.DUE).exists()


def settle_run(run_id: int) -> Run:
    """Leaves nothing for a tick to do, since no server need be running."""
    while (run := Run.objects.filter(pk=run_id).first()) and run.unswept:
        sweep_run(run_id)
    if run is None:
        raise Conflict(f"Run {run_id} was deleted.")
    return services.pause_run(run_id, BY) if run.state in Run.DUE else run


def mark_written(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(output_pending=False)
