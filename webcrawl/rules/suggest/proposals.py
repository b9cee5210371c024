"""What could be taken from a page, best first, as sections that are ready to run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument, collapse, visible_text
from webcrawl.rules.suggest.api_paging import header_pagination, json_pagination, xml_pagination
from webcrawl.rules.suggest.details import suggest_details
from webcrawl.rules.suggest.identifiers import id_field
from webcrawl.rules.suggest.lists import ListGuess, find_lists
from webcrawl.rules.suggest.next_links import find_next_link, next_link_selector
from webcrawl.rules.suggest.next_selectors import lasting_selector
from webcrawl.rules.suggest.page_numbers import ancestors, page_number
from webcrawl.rules.suggest.page_urls import counting_parameter, target_of
from webcrawl.rules.suggest.structured import Guess, embedded_guesses, json_guesses, jsonld_guesses, xml_guesses
from webcrawl.rules.suggest.tables import DataTable, find_tables
from webcrawl.rules.suggest.trial import compile_extract, first_node, try_extract
from webcrawl.rules.urls import site_of, web_url
from webcrawl.rules.values import as_text

MAX_PROPOSALS = 6
_CONFIDENT = 0.4
_POSSIBLE = 0.15
_ROWS_TO_SEARCH = 200
_MOUNTS = "#root, #app, #__next, #__nuxt, #___gatsby, app-root, [ng-app], [ng-view], [data-reactroot]"
_WAITING = re.compile(r"javascript|loading|please wait|wird geladen|chargement|cargando|загрузка|加载", re.IGNORECASE)


@dataclass(frozen=True)
class Proposal:
    label: str
    count: int
    extract: dict[str, Any]
    id_field: str | None = None
    """An identifier that tells the records apart."""

    @property
    def key(self) -> str | None:
        return "url" if "url" in self.extract.get("fields", {}) else self.id_field


@dataclass(frozen=True)
class Suggestion:
    proposals: list[Proposal]
    pagination: dict[str, Any] | None
    needs_javascript: bool


def suggest(document: Document, *, example: str | None = None) -> Suggestion:
    """`example` is a value that the wanted records hold."""
    example = collapse(example or "") or None
    if isinstance(document, HtmlDocument):
        return _suggest_for_html(document, example)
    is_json = document.kind == "json"
    guesses = json_guesses(document) if is_json else xml_guesses(document)
    proposals = _proposals(document, _example_first(document, guesses, example))
    return Suggestion(proposals, json_pagination(document) if is_json else xml_pagination(document), False)


def rules_for(url: str, proposal: Proposal, pagination: dict[str, Any] | None) -> dict[str, Any]:
    address = web_url(url)
    host = site_of(address) if address else ""
    # Braces would be read as a placeholder.
    source: dict[str, Any] = {"url": url.replace("{", "%7B").replace("}", "%7D")}
    rules = {
        "name": re.sub(r"\W+", "-", host)[:100].strip("-") or "spider",
        "source": {**source, "pagination": pagination} if pagination else source,
        "extract": proposal.extract,
    }
    return {**rules, "key": [proposal.key]} if proposal.key else rules


def _suggest_for_html(document: HtmlDocument, example: str | None) -> Suggestion:
    good, doubtful, unlikely = _visible_guesses(document, example)
    hidden = [*jsonld_guesses(document), *embedded_guesses(document)]
    fields = suggest_details([document], ()) or {"title": "title"}
    page = Guess({"fields": {**fields, "url": "page:url"}}, "This page as one record")
    guesses = _example_first(document, [*good[:3], *hidden[:3], *good[3:], *doubtful, *unlikely], example)
    proposals = _proposals(document, guesses)[: MAX_PROPOSALS - 1]
    needs_javascript = not good and not hidden and _is_shell(document)
    # Where every list is a menu or a row of teasers, the page itself is the subject.
    at = len(proposals) if good or doubtful or example else min(len(hidden), 3)
    proposals[at:at] = _proposals(document, [page])
    return Suggestion(proposals, _html_pagination(document), needs_javascript)


def _html_pagination(document: HtmlDocument) -> dict[str, Any] | None:
    link = find_next_link(document)
    if link is None:
        return header_pagination(document)
    selector = lasting_selector(document, link)
    if not selector and (counted := counting_parameter(document.response.url, target_of(document, link) or "")):
        return {"type": "page_number", "param": counted[0], "start": counted[1]}
    if not selector and page_number(visible_text(link)):
        return None  # A fixed number would end the run at page 2, and look as if it had worked.
    return {"type": "next_link", "selector": selector or next_link_selector(document, link)}


def _visible_guesses(document: HtmlDocument, example: str | None) -> tuple[list[Guess], list[Guess], list[Guess]]:
    """By how likely each is to be the page's main list: good, doubtful and unlikely."""
    tables = find_tables(document)
    good: list[Guess] = []
    doubtful: list[Guess] = []
    unlikely: list[Guess] = []
    for found in find_lists(document, example=example):
        group = good if found.score >= _CONFIDENT else doubtful if found.score >= _POSSIBLE else unlikely
        # Named columns say more than positions do, so a table goes before the list of its own rows.
        if table := next((table for table in tables if _lists_rows_of(document, found, table)), None):
            tables.remove(table)
            good.append(_table_guess(table))
        group.append(Guess({"selector": found.selector, "fields": found.fields}))
    return [*good, *map(_table_guess, tables)], doubtful, unlikely


def _lists_rows_of(document: HtmlDocument, found: ListGuess, table: DataTable) -> bool:
    row = first_node(document, found.selector)
    is_inside = row is not None and any(node.mem_id == table.element.mem_id for node in ancestors(row, 2))
    keeps_link = "url" in table.extract["fields"] or "url" not in found.fields
    return is_inside and keeps_link and 0.8 <= found.count / table.count <= 1.25


def _table_guess(table: DataTable) -> Guess:
    return Guess(table.extract, f"Table: {_shorten(', '.join(table.headings))}", table.count)


def _example_first(document: Document, guesses: list[Guess], example: str | None) -> list[Guess]:
    def lacks_example(guess: Guess) -> bool:
        fields = {name: rule for name, rule in guess.extract["fields"].items() if "| date" not in rule}
        trial = try_extract(document, {**guess.extract, "fields": fields}, rows=_ROWS_TO_SEARCH)
        values = (value for row in (trial.rows if trial else ()) for value in row.values())
        return not any(wanted in collapse(as_text(value)).casefold() for value in values)

    wanted = (example or "").casefold()
    if not wanted or not guesses or not lacks_example(guesses[0]):
        return guesses
    return sorted(guesses, key=lacks_example)


def _proposals(document: Document, guesses: Iterable[Guess]) -> list[Proposal]:
    proposals: list[Proposal] = []
    for guess in guesses:
        if len(proposals) < MAX_PROPOSALS and (count := _count(document, guess)):
            label = guess.label or _label(document, guess, count)
            proposals.append(Proposal(label, count, guess.extract, id_field(document, guess.extract)))
    return proposals


def _count(document: Document, guess: Guess) -> int:
    if guess.count is not None:
        return guess.count if compile_extract(document, guess.extract) else 0
    trial = try_extract(document, guess.extract, rows=0)
    return trial.count if trial else 0


def _label(document: Document, guess: Guess, count: int) -> str:
    fields = guess.extract["fields"]
    name = next((name for name in ("title", "url") if name in fields), next(iter(fields)))
    trial = try_extract(document, {**guess.extract, "fields": {"sample": fields[name]}})
    sample = next(filter(None, (as_text(row["sample"]) for row in (trial.rows if trial else ()))), "")
    records = "1 record" if count == 1 else f"{count:,} records"
    return f"{records} like “{_shorten(sample)}”" if sample else records


def _shorten(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:39].rstrip()}…"


def _is_shell(document: HtmlDocument) -> bool:
    root = document.root
    if root.css_first('script:not([type*="json" i])') is None or (body := root.css_first("body")) is None:
        return False
    text = visible_text(body)
    if len(text) > 1000:
        return False
    has_empty_mount = any(len(visible_text(mount)) < 30 and not mount.css_first("h1") for mount in root.css(_MOUNTS))
    notes = " ".join(element.text() for element in root.css("noscript")[:5])
    is_bare = len(text) < 80 and body.css_first("p, img, td") is None
    return has_empty_mount or is_bare or (len(text) < 300 and bool(_WAITING.search(f"{text} {notes}")))
