"""The command `repair`."""

from pathlib import Path
from typing import Any

from webcrawl import boot
from webcrawl.cli.failures import UsageError, say
from webcrawl.cli.inputs import read_page, read_rules
from webcrawl.cli.output import write
from webcrawl.rules.errors import excerpt
from webcrawl.rules.loading import LoadedRules
from webcrawl.rules.repair.outcome import Mend, Repair
from webcrawl.rules.repair.proposing import repair_page
from webcrawl.rules.urls import web_url
from webcrawl.rules.values import as_text


def run_repair(
    rules_file: Path, before: Path | None, after: Path | None, url: str | None, param_options: list[str]
) -> int:
    loaded, params = read_rules(rules_file, param_options)
    if before and after:
        repair = _from_pages(loaded, params, before, after, url)
    elif before or after or url:
        raise UsageError("Saved pages need both --before and --after. With neither, the last crawl's pages are used.")
    else:
        repair = _from_last_crawl(rules_file, loaded, params)
    for mend in repair.mends:
        say(_describe(mend))
    for refusal in repair.refusals:
        say(f"{refusal.label} ({refusal.place}) cannot be repaired. {refusal.reason}")
    if repair.refusals:
        return 3
    if not repair.mends:
        say("The rules work on the new page as they are.")
    write([repair.text.encode()], None)
    return 0


def _from_last_crawl(rules_file: Path, loaded: LoadedRules, params: dict[str, Any]) -> Repair:
    boot.set_up()
    boot.migrate()
    from webcrawl_repairs.services import propose_for_file

    return propose_for_file(rules_file.resolve(), loaded, params)


def _from_pages(loaded: LoadedRules, params: dict[str, Any], before: Path, after: Path, url: str | None) -> Repair:
    if url and not web_url(url):
        raise UsageError("--url names the address of the saved pages, starting with https:// or http://.")
    address = (url and web_url(url)) or loaded.plans(params)[0].first_request().url
    old, new = (read_page(file, address, loaded.rules.runtime) for file in (before, after))
    return repair_page(loaded, params, before=old, after=new)


def _describe(mend: Mend) -> str:
    lines = [f"{mend.label}: {mend.old_path}  ->  {mend.new_path}", *mend.evidence]
    for example in mend.examples[:2]:
        before, mended = (excerpt(as_text(value)) for value in (example.before, example.mended))
        lines.append(f"Was {before}, now {mended}.")
    return "\n  ".join(lines)
