"""From an address, and the page behind it, to rules."""

import re
from collections.abc import Callable
from typing import Any

from webcrawl.rules.challenges import blocked_error, challenge_in
from webcrawl.rules.documents import open_document, sniff
from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.errors import NOT_A_PAGE, PageError, Problem, RulesError, excerpt
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.rendered import Rendered
from webcrawl.rules.spider import RulesSpider
from webcrawl.rules.suggest.data_requests import DataRequest, find_data_request
from webcrawl.rules.suggest.loading_more import find_more_button
from webcrawl.rules.suggest.proposals import Proposal, Suggestion, rules_for, suggest
from webcrawl.rules.suggest.trial import try_extract
from webcrawl.rules.urls import web_url
from webcrawl.rules.values import dump_json

EMPTY_SHELL = "Empty without JavaScript"
NEEDS_JAVASCRIPT = "This page is empty until its scripts run. `render: always` runs them in a browser."
_STILL_EMPTY = "Its scripts ran, and the page shows nothing. If it is slow, add a `wait` action. It may want a sign-in."
# A machine's own address, or a port of its own, seldom has a certificate.
_PLAIN_HOST = re.compile(r"(?:localhost|[\d.]+|\[[\da-f:]+\]|[^/?#]+:(?!8?443\b)\d+)(?:[/?#]|$)", re.IGNORECASE)


def typed_url(text: str) -> str:
    """As people paste one, with or without its scheme. Raises RulesError."""
    text = text.strip()
    scheme = "" if "://" in text else "http://" if _PLAIN_HOST.match(text) else "https://"
    if (url := web_url(scheme + text)) is None:
        raise RulesError([Problem(f"{excerpt(text)} is not a web address. Copy it from your browser.", ("url",))])
    route = text.partition("#")[2]
    return f"{url}#{route}" if route.startswith(("/", "!")) else url


def bare_spider(url: str, **source: Any) -> RulesSpider:
    """Enough of a spider to fetch the page."""
    rules = {"source": {"url": url, **source}, "extract": {"fields": {"page": "page:url"}}}
    return load_rules(dump_json(rules)).spider()


def open_as_it_is(response: Response, reading: Reading | None = None) -> Document:
    return open_document(response, sniff(response), reading or Reading())


def obstacle(document: Document, suggestion: Suggestion) -> PageError | None:
    """Why a page that could be fetched is still of no use."""
    body, media_type = document.response.body, document.response.content_type.partition(";")[0]
    if not suggestion.proposals or not body.strip():
        return PageError("Nothing there", "The answer holds no data. Check the address, and any search terms in it.")
    if isinstance(document, HtmlDocument) and b"<" not in body[:4096] and "html" not in media_type:
        message = f"This is plain text ({media_type or 'of no stated type'}). Use a page in HTML, XML or JSON."
        return PageError(NOT_A_PAGE, message)
    if challenge := challenge_in(document.response.status, {}, body):
        return blocked_error(challenge)
    if not suggestion.needs_javascript:
        return None
    if not isinstance(page := document.response, Rendered):
        return PageError(EMPTY_SHELL, NEEDS_JAVASCRIPT)
    is_blank = not visible_text(document.root.css_first("body"))
    return next(iter(page.failed.values()), None) or (
        PageError("Empty in a browser too", _STILL_EMPTY) if is_blank else None
    )


def propose_rules(url: str, response: Response, example: str | None) -> tuple[dict[str, Any], Suggestion]:
    """Raises PageError if the page has nothing to propose."""
    from webcrawl.rules.guides.proposing import proposal_for, source_type_of

    if kind := source_type_of(response):
        proposed = proposal_for(kind)
        proposal = Proposal("The feed's entries" if kind == "feed" else "The sitemap's pages", 0, proposed["extract"])
        rules = rules_for(url, proposal, None) | proposed
        return rules | {"source": {"type": kind, **rules["source"]}}, Suggestion([proposal], None, False)
    document = open_as_it_is(response)
    suggestion = suggest(document, example=example)
    if error := obstacle(document, suggestion):
        raise error
    return rules_for(url, suggestion.proposals[0], suggestion.pagination), suggestion


def with_scripts(see: Callable[[dict[str, Any]], Response]) -> tuple[dict[str, Any], Response]:
    """The settings that show most of a list, and the page as it first appears. `see` fetches it with given settings."""
    settings: dict[str, Any] = {"render": "always"}
    document = open_as_it_is(page := see(settings))
    suggestion = suggest(document)
    if not isinstance(document, HtmlDocument) or not suggestion.proposals or suggestion.pagination:
        return settings, page
    best, button = suggestion.proposals[0], find_more_button(document)
    longer = settings | {"actions": [{"click_until_gone": button} if button else {"scroll": "end"}]}
    try:
        trial = best.count > 1 and try_extract(open_as_it_is(see(longer)), best.extract, rows=0)
    except (PageError, RulesError):
        return settings, page
    return longer if trial and trial.count > best.count else settings, page


def propose_for_site(
    url: str, fetch: Callable[[RulesSpider], Response], example: str | None
) -> tuple[dict[str, Any], Suggestion, DataRequest | None]:
    """With a browser if the page is empty without one, and then with any faster source. Raises PageError."""
    try:
        return *propose_rules(url, fetch(bare_spider(url)), example), None
    except PageError as error:
        if error.cause != EMPTY_SHELL:
            raise
    settings, page = with_scripts(lambda source: fetch(bare_spider(url, **source)))
    rules, suggestion = propose_rules(url, page, example)
    rules["source"] |= settings
    return rules, suggestion, find_data_request(fetch(bare_spider(url, **settings)), Reading())
