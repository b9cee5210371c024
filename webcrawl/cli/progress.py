"""What `webcrawl crawl` shows on stderr: a bar while it runs, and a summary at the end."""

import asyncio
import sys

from webcrawl.cli.failures import say
from webcrawl.db.thread import in_database_thread
from webcrawl.rules.phrases import plural
from webcrawl_runs.models import Run
from webcrawl_runs.pages import SHOWN_STATES, causes
from webcrawl_runs.remarks import remarks
from webcrawl_runs.waits import waiting_for

BAR_SECONDS = 0.2
LINE_SECONDS = 10.0


async def show_progress(run_id: int) -> None:
    """Until cancelled. A log file gets a line now and then, in place of the bar."""

    @in_database_thread
    def look() -> tuple[Run, str]:
        run = Run.objects.get(pk=run_id)
        status = f"{plural(run.item_count, 'item')}, {run.report.recent_rate:,.1f} pages/s"
        return run, status + (f", {run.failed:,} failed" if run.failed else "") + f" {waiting_for(run)}".rstrip()

    while not sys.stderr.isatty():
        await asyncio.sleep(LINE_SECONDS)
        run, status = await look()
        say(f"{run.discovered - run.waiting:,} of {run.discovered:,} pages, {status}")

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(24), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True) as bar:
        task = bar.add_task("", total=None)
        while True:
            run, status = await look()
            bar.update(task, total=run.discovered or None, completed=run.discovered - run.waiting, description=status)
            bar.refresh()
            await asyncio.sleep(BAR_SECONDS)


def summary(run: Run) -> list[str]:
    state = f"is {run.state}" if run.state in (Run.State.HELD, Run.State.PARTIAL) else run.state
    pages = [f"{count:,} {name}" for name in SHOWN_STATES if (count := run.counts[name])]
    found = f"{plural(run.item_count, 'item')} in {run.report.active_seconds:,.1f} s"
    lines = [f"Run {run.pk} {state}: {found}. Pages: {', '.join(pages) or 'none'}.", *filter(None, [run.reason])]
    for cause in causes(run):
        example = cause.example
        lines.append(f"  {cause.count:,} {cause.state}: {example.cause}, such as {example.url}")
        if example.reason not in run.reason:
            lines.append(f"    {example.reason}")
    lines += [f"  {remark.text}" for remark in remarks(run)]
    if run.state == Run.State.PAUSED:
        lines.append("Repeat the same command to resume.")
    elif run.can_retry and run.done and not run.stopped_by:
        lines.append("To try the failed pages again, repeat the command with --retry.")
    if run.state == Run.State.HELD:
        lines.append("If its items are right, repeat the command with --accept.")
        if run.report.diagnosis == "redesign" and not str(run.spider.file).endswith(".py"):
            lines.append("If not, `webcrawl repair` with the same rules file proposes new paths.")
    return lines
