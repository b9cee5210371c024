"""What a person should know about a run besides its counts, in the same words in every interface."""

from dataclasses import dataclass

from webcrawl.rules.phrases import plural
from webcrawl_runs.models import Run


@dataclass(frozen=True)
class Remark:
    text: str
    is_warning: bool = True


def remarks(run: Run) -> list[Remark]:
    report = run.report
    tally = report.tally
    found = [
        Remark(f"{plural(count, 'page')} gave nothing. {note}")
        for note, count in report.notes.items()
        if note not in run.reason
    ]
    found += [
        Remark(f"{name}: {plural(count, 'error')}, such as: {tally.examples[name]}")
        for name, count in tally.errors.items()
    ]
    if run.item_count and not run.is_active:
        empty = (name for name, count in tally.filled.items() if not count and name not in tally.errors)
        found += [Remark(f"{name}: empty in every item. Check its path in a preview.") for name in empty]
    counted = [
        (report.rejected, "record", "rejected, for a required field that is empty or a condition that failed", True),
        (report.incomplete, "item", "incomplete, because a followed page could not be read", True),
        (report.repeated_keys, "item", "with the key of an earlier item", False),
        (report.filtered, "record", "filtered out", False),
        (report.duplicates, "duplicate", "dropped", False),
    ]
    found += [Remark(f"{plural(count, noun)} {what}.", warns) for count, noun, what, warns in counted if count]
    for end, count in () if run.is_active else report.paging_ends.items():
        found.append(Remark(f"Paging ended because {end}{f' ({count:,} times)' if count > 1 else ''}.", False))
    if report.plan:
        found.append(Remark(f"This run turned to fallback {report.plan}. The skipped pages say why."))
    if run.stopped_by:
        found.append(Remark(f"Stopped by runtime.{run.stopped_by}.", False))
    return found
