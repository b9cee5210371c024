"""Decides how a run ended."""

from collections.abc import Iterator

from webcrawl.engine.diagnosis import DIAGNOSES
from webcrawl.rules.checks import PROFILED_ITEMS, Failure, Figures, failed_checks
from webcrawl.rules.finishing import key_fields
from webcrawl.rules.increments import KNOWN_ROWS, uses_since
from webcrawl.rules.phrases import plural
from webcrawl.rules.profiles import profiles_of
from webcrawl.rules.schema import Extract, Rules
from webcrawl.rules.values import digest
from webcrawl_crawling.history import dataset_to_go_on_from
from webcrawl_datasets.baselines import baseline_of, last_good_run
from webcrawl_items.listing import list_items
from webcrawl_items.storing import count_repeated_keys
from webcrawl_runs.models import Page, Run

_SEARCHED_FOR_DEFAULTS = 20_000


def judge_run(run: Run, rules: Rules, *, fatal_cause: str = "") -> Figures:
    """Sets how the run would end, and saves nothing. Gives what it was judged by."""
    report = run.report
    report.is_open, report.diagnosis, report.evidence = False, "", {}
    report.repeated_keys = count_repeated_keys(run.pk)
    source = rules.plan(report.plan).source
    dataset = dataset_to_go_on_from(run, rules)
    is_increment = KNOWN_ROWS.reason in report.paging_ends or (
        dataset and dataset.since is not None and uses_since(rules)
    )
    run.complete = not (report.lost_records or run.stopped_by or source.shows_a_part or is_increment)
    run.report_data = report.as_json()
    figures = figures_of(run, rules)
    run.state, run.reason, failures = _verdict(run, rules, figures, is_incremental=bool(dataset))
    run.complete &= run.state != Run.State.FAILED
    if report.blocked:
        run.reason = f"The site blocked {plural(report.blocked, 'page')}. {run.reason}"
    if run.state not in Run.ACCEPTED:
        from webcrawl_crawling.diagnosing import diagnose  # Spares good runs its imports.

        kind, report.evidence = diagnose(run, rules, failures, last_good_run(run), fatal_cause=fatal_cause)
        report.diagnosis = kind or ""
        if kind and not (kind == "blocked" and report.blocked):
            run.reason = f"{DIAGNOSES[kind].title} {run.reason}"
    run.report_data = report.as_json()
    return figures


def figures_of(run: Run, rules: Rules) -> Figures:
    report = run.report
    filled = dict(report.tally.filled)
    extract = rules.plan(report.plan).extract
    if defaults := {name: value for name, value in _defaults(extract) if filled.get(name)}:
        records = [item.data for item in list_items(run, limit=_SEARCHED_FOR_DEFAULTS)]
        for name, default in defaults.items():
            is_counted = default or isinstance(default, int | float)
            stand_ins = sum(data.get(name) == default for data in records) if is_counted else 0
            filled[name] = max(0, filled[name] - round(stand_ins * run.item_count / (len(records) or 1)))
    reading = _reading(rules, extract)
    sample = (item.data for item in list_items(run, limit=PROFILED_ITEMS) if not item.lost_json)
    return Figures(
        run=run.pk,
        items=run.item_count,
        filled=filled,
        rejected=report.rejected,
        filtered=report.filtered,
        incomplete=report.incomplete,
        done=run.done,
        failed=run.failed,
        is_complete=run.complete,
        reading=reading,
        key=key_fields(rules),
        repeated_keys=report.repeated_keys,
        profiles=profiles_of(sample, rules, report.plan, reading),
    )


def _reading(rules: Rules, extract: Extract) -> str:
    code = ""
    if rules.python:
        from webcrawl.rules.python.finding import code_of

        code = code_of(rules.python)
    return digest(extract.model_dump_json(), rules.model_dump_json(include={"transform"}), code).hex()[:12]


def _defaults(extract: Extract) -> Iterator[tuple[str, object]]:
    """They would hide that a path has stopped matching."""
    yield from ((name, field.default) for name, field in extract.fields.items() if field.default is not None)
    for follow in extract.follow:
        yield from () if follow.into else _defaults(follow.extract)


def _verdict(run: Run, rules: Rules, figures: Figures, *, is_incremental: bool) -> tuple[Run.State, str, list[Failure]]:
    report = run.report
    if report.fatal:
        return Run.State.FAILED, report.fatal, []
    if rules.source.queue and not run.discovered:
        if report.taken:
            return Run.State.FAILED, "Nothing in the queue was a URL. The log shows what was dropped.", []
        return Run.State.SUCCEEDED, "No URL was pushed to the queue.", []
    if not run.done:
        remedy = "It ran out of runtime.max_seconds." if run.discovered else "The spider asked for none."
        first = run.pages.filter(state=Page.State.FAILED).order_by("id").first()
        return Run.State.FAILED, f"No page could be read. {first.reason if first else remedy}", []
    least = 0 if is_incremental else min(1, rules.checks.min_items) if run.is_canary else rules.checks.min_items
    checks = rules.checks.model_copy(update={"min_items": least})
    if failures := failed_checks(checks, figures, baseline_of(run)):
        notes = list(report.notes)[:1] if not run.item_count else []
        if failures[0].check == "rejected":
            notes = [f"For one: {item.reason}" for item in list_items(run, limit=1, rejected=True)]
        return Run.State.HELD, " ".join([*(failure.text for failure in failures), *notes]), failures
    if run.failed:
        return Run.State.PARTIAL, f"{run.failed:,} of {run.done + run.failed:,} pages failed.", []
    return Run.State.SUCCEEDED, "", []
