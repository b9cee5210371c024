import asyncio
from contextlib import suppress
from pathlib import Path

from webcrawl import boot
from webcrawl.cli import output
from webcrawl.cli.failures import UsageError, say
from webcrawl.cli.inputs import read_rules
from webcrawl.cli.process import run_until_signalled

EXIT_CODES = {"succeeded": 0, "failed": 1, "cancelled": 1, "partial": 3, "held": 3, "paused": 130}


def run_crawl(
    rules_file: Path, file: Path | None, param_options: list[str], *, fresh: bool, retry: bool, full: bool, accept: bool
) -> int:
    if fresh and retry:
        raise UsageError("--fresh starts a new run and --retry reopens the last one. Use one of them.")
    if accept and (fresh or retry or full):
        raise UsageError("--accept crawls nothing, so it does not go with --fresh, --retry or --full.")
    loaded, params = read_rules(rules_file, param_options)
    format_name = output.format_for(file)
    boot.set_up()
    boot.migrate()
    from webcrawl.cli.progress import show_progress, summary
    from webcrawl_crawling import foreground
    from webcrawl_deliveries.foreground import deliver_now, describe
    from webcrawl_items.exports import export_run
    from webcrawl_items.files import named_files

    async def work(stopping: asyncio.Event) -> None:
        progress = asyncio.create_task(show_progress(run.pk))
        try:
            await foreground.work_run(run.pk, stopping)
        finally:
            progress.cancel()
            await asyncio.gather(progress, return_exceptions=True)

    with foreground.sole_command(rules_file := rules_file.resolve(), params):
        if accept:
            run, message = foreground.accept_last_run(rules_file, loaded, params)
        else:
            run, message = foreground.open_run(rules_file, loaded, params, fresh=fresh, retry=retry, full=full)
        if message:
            say(message)
        run_until_signalled(work)
        run = foreground.settle_run(run.pk)
        lines = summary(run)
        if run.state in ("succeeded", "partial", "held"):
            target = file.with_suffix(f".held{file.suffix}") if file and run.state == "held" else file
            if target:  # First, so that whoever sees the items finds their files.
                lines += output.write_files(named_files(run), target)
            with suppress(BrokenPipeError):  # As in `| head`.
                output.write(export_run(run, format_name), target)
            if target:
                lines.append(f"Wrote {target}." if target == file else f"Wrote {target}, and left {file} as it was.")
        say("\n".join(lines))
        try:
            deliveries = deliver_now(run, say) if run.state in run.ACCEPTED else []
        except KeyboardInterrupt:
            say("The delivery was interrupted. The same command resumes it.")
            return EXIT_CODES["paused"]
        for delivery in deliveries:
            say(describe(delivery))
        if any(delivery.is_unsent for delivery in deliveries):
            say("The items are kept. The same command resumes the delivery; with --fresh it crawls again first.")
            return EXIT_CODES["failed"]
        if not run.is_active:
            foreground.mark_written(run)
    if any(delivery.refused for delivery in deliveries):
        return EXIT_CODES["partial"]
    was_stopped_by_error = run.state == "paused" and run.reason
    return EXIT_CODES["failed" if was_stopped_by_error else run.state]
