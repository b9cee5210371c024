"""From a template and an address to rules."""

import re
from collections.abc import Callable

from webcrawl.rules.documents.base import Document
from webcrawl.rules.editing.draft import Draft, EditError
from webcrawl.rules.errors import DISALLOWED, PageError, Problem, RulesError
from webcrawl.rules.interface import Response, Spider
from webcrawl.rules.loading import load_rules
from webcrawl.rules.proposing import open_as_it_is, typed_url
from webcrawl.rules.templates.catalog import Template, recognise
from webcrawl.rules.templates.platforms import Settings, literal
from webcrawl.rules.templates.sharing import moved_to
from webcrawl.rules.urls import origin_of, site_of
from webcrawl.rules.values import dump_json

Fetch = Callable[[Spider], Response]
"""Gives a spider's first page."""


def fill_template(template: Template, address: str, fetch: Fetch, *, ignore_robots: bool = False) -> str:
    """The rules are named after the site. Raises RulesError and PageError."""
    url = typed_url(address if address.strip() or template.is_built_in else template.example)
    settings: Settings = {("name",): _name(template, url)}
    text = template.text if template.is_built_in else moved_to(template.text, url)
    if template.fit:
        settings |= _fit(template, _open(url, fetch, ignore_robots))
    elif template.is_built_in:
        settings["source", "url"] = literal(url)
    if ignore_robots:
        settings["runtime", "robots"] = False
    return with_settings(text, settings)


def with_settings(text: str, settings: Settings) -> str:
    try:
        draft = Draft(text)
        for location, value in settings.items():
            draft.set(location, value)
    except EditError as error:
        raise RulesError([Problem(str(error))]) from error
    return draft.text


def _name(template: Template, url: str) -> str:
    host = site_of(url)
    return re.sub(r"\W+", "-", f"{host[:50]}-{template.name[:40]}").strip("-")


def _open(url: str, fetch: Fetch, ignore_robots: bool) -> Document:
    """A page that robots.txt disallows, such as a cart, still names its site."""

    def page_at(url: str) -> Document:
        rules = {"source": {"url": literal(url)}, "extract": {"fields": {"page": "page:url"}}}
        return open_as_it_is(fetch(load_rules(dump_json(rules | {"runtime": {"robots": not ignore_robots}})).spider()))

    try:
        return page_at(url)
    except PageError as error:
        if url == (home := f"{origin_of(url)}/") or error.cause != DISALLOWED:
            raise
        return page_at(home)


def _fit(template: Template, page: Document) -> Settings:
    if template.fit and (settings := template.fit(page)) is not None:
        return settings
    other = recognise(page)
    remedy = f"The template “{other.title}” fits it." if other else "Check the address, or make a new spider from it."
    raise PageError("The template does not fit", f"{page.response.url} does not look like {template.needs}. {remedy}")
