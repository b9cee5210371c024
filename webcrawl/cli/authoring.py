"""The commands that write rules: `suggest` and `import`."""

from pathlib import Path

from webcrawl.cli.failures import UsageError, say
from webcrawl.cli.inputs import read_page, read_text
from webcrawl.cli.output import write
from webcrawl.rules import proposing
from webcrawl.rules.importers import NotImportable, import_rules
from webcrawl.rules.yaml_text import dump_yaml


def print_suggestion(address: str, page: Path | None, example: str | None) -> None:
    spider = proposing.bare_spider(url := proposing.typed_url(address))
    if page:
        response = read_page(page, url, spider.rules.runtime)
        (rules, suggestion), faster = proposing.propose_rules(url, response, example), None
    else:
        from webcrawl.cli.equipping import equip_command
        from webcrawl.engine.preview import first_page

        cache: dict[bytes, object] = {}
        rules, suggestion, faster = proposing.propose_for_site(
            url, lambda one: first_page(one, equip_command(one), cache=cache), example
        )
    write([dump_yaml(rules).encode()], None)
    chosen, *others = suggestion.proposals
    say("\n".join([f"Chose: {chosen.label}", *(f"Also found: {other.label}" for other in others)]))
    if faster:
        say(f"{faster.advice} Rules for it:\n\n{dump_yaml(faster.rules)}")


def print_import(file: Path, url: str | None) -> None:
    try:
        imported = import_rules(read_text(file), url=url and proposing.typed_url(url))
    except NotImportable as error:
        raise UsageError(str(error)) from error
    write([dump_yaml(imported.rules).encode()], None)
    say("\n".join([f"Imported a {imported.kind}.", *(f"  {line}" for line in imported.left_out)]))
