"""`webcrawl template`: lists the templates, or prints one's rules for a site."""

from webcrawl.cli.equipping import equip_command
from webcrawl.cli.failures import UsageError, say
from webcrawl.cli.output import write
from webcrawl.engine.preview import first_page
from webcrawl.rules.errors import DISALLOWED, PageError, suggest_name
from webcrawl.rules.interface import Response, Spider
from webcrawl.rules.loading import load_rules
from webcrawl.rules.templates.catalog import BUILT_IN, Template
from webcrawl.rules.templates.filling import fill_template


def _every_template() -> dict[str, Template]:
    from webcrawl import boot

    boot.set_up()
    boot.migrate()
    from webcrawl_gallery.lookups import all_templates

    return {template.name: template for template in all_templates()}


def print_templates() -> None:
    templates = _every_template()
    width = max(map(len, templates))
    for name, template in templates.items():
        print(f"{name:{width}}  " + "".join(c if c.isprintable() else " " for c in template.description[:200]))


def _fetch(spider: Spider) -> Response:
    return first_page(spider, equip_command(spider), cache={})


def print_rules(name: str, address: str, *, ignore_robots: bool) -> None:
    templates = BUILT_IN if name in BUILT_IN else _every_template()
    if (template := templates.get(name)) is None:
        raise UsageError(f"There is no template named {name!r}. {suggest_name(name, templates)}")
    if template.is_built_in and not address:
        raise UsageError(f"Add the address of any page of the site: webcrawl template {name} {template.example}")
    try:
        text = fill_template(template, address, _fetch, ignore_robots=ignore_robots)
        if template.is_built_in:  # A saved one may need credentials first.
            _fetch(load_rules(text).spider())
    except PageError as error:
        if error.cause != DISALLOWED:
            raise
        raise PageError(error.cause, f"{error.message} The option --ignore-robots does that.") from error
    write([text.encode()], None)
    say("\n".join(template.notes))
