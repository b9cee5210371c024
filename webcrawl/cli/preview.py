from functools import partial
from pathlib import Path

from pydantic_core import to_json

from webcrawl.cli.equipping import equip_command
from webcrawl.cli.failures import UsageError, say
from webcrawl.cli.inputs import read_page, read_rules
from webcrawl.cli.output import write
from webcrawl.engine.preview import first_that_serves, preview_file, preview_site
from webcrawl.rules.urls import web_url


def run_preview(rules_file: Path, page: Path | None, url: str | None, param_options: list[str], links: int) -> None:
    loaded, params = read_rules(rules_file, param_options)
    plans = loaded.plans(params)
    if url and not (page and web_url(url)):
        raise UsageError("--url names the address of the page in --file, starting with https:// or http://.")
    if page:
        saved = read_page(page, web_url(url or "") or "", loaded.rules.runtime)
        read = partial(preview_file, body=saved.body, url=saved.url, content_type=saved.content_type)
        preview = first_that_serves(plans, read)
    else:
        preview = first_that_serves(
            plans, lambda plan: preview_site(plan, equip_command(plan, rules_file), max_links=links, cache={})
        )
    write([to_json(preview.as_json(), indent=2) + b"\n"], None)
    for note in preview.notes:
        say(note)
    if preview.unopened:
        say(f"{len(preview.unopened):,} links were not opened, so their fields are null here. A run opens them all.")
