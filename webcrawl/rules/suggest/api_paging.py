"""How a JSON answer or a feed leads to its next page."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from webcrawl.rules.documents.base import Document
from webcrawl.rules.suggest.json_records import Steps, path_text, short
from webcrawl.rules.suggest.keyed_values import field_name
from webcrawl.rules.suggest.trial import try_field

_NEXT_LINK = re.compile(r"(?:^|_)next(?:_page)?(?:_(?:url|link|href|uri))?$")
_CURSOR = re.compile(r"(?:^|_)(?:next(?:_page)?_(?:cursor|token)|(?:end_)?cursor|after|continuation(?:_token)?)$")
_MORE = re.compile(r"(?:^|_)has_(?:more|next|next_page)$")
_PAGE = re.compile(r"(?:current_)?page(?:_?(?:no|num|number|index))?|p|pg|pn|paged")
_OFFSET = re.compile(r"offset|skip|start(?:_at|_index)?|from|page_offset")
_CURSOR_PARAMETER = re.compile(r"(?:page_|next_)?(?:cursor|after)|(?:page|next|continuation)_token|continuation")
Pagination = dict[str, Any]


def json_pagination(document: Document) -> Pagination | None:
    facts = {field_name("_".join(map(str, steps))[-40:]): (steps, value) for steps, value in _facts(document.root, ())}
    query = dict(parse_qsl(document.response.url.partition("?")[2], keep_blank_values=True))
    if link := _next_link(document, facts):
        return link
    found = _cursor(facts, query) or _numbered(query) or _numbered_by_answer(facts)
    more = next((steps for name, (steps, value) in facts.items() if _MORE.search(name) and value in (0, 1)), None)
    return {**found, "while": short(path_text(more))} if found and more else found


def xml_pagination(document: Document) -> Pagination | None:
    for selector in ('feed > link[rel="next"]::attr(href)', 'channel > atom:link[rel="next"]::attr(href)'):
        if try_field(document, selector):
            return {"type": "next_link", "selector": selector}
    return header_pagination(document) or _numbered(dict(parse_qsl(document.response.url.partition("?")[2])))


def header_pagination(document: Document) -> Pagination | None:
    return {"type": "next_link"} if re.search(r'rel\s*=\s*"?next\b', document.response.link_header) else None


def _facts(value: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
    """The plain values around the records."""
    if isinstance(value, dict) and len(value) <= 40 and len(steps) < 5:
        for key, inner in value.items():
            if re.fullmatch(r"[\w@.:-]+", key):
                yield from _facts(inner, (*steps, key))
    elif steps and not isinstance(value, dict | list):
        yield steps, value


def _next_link(document: Document, facts: dict[str, tuple[Steps, Any]]) -> Pagination | None:
    for name, (steps, value) in facts.items():
        if _NEXT_LINK.search(name) and isinstance(value, str) and value.startswith(("http://", "https://", "/", "?")):
            return {"type": "next_link", "selector": short(path_text(steps))}
    return header_pagination(document)


def _cursor(facts: dict[str, tuple[Steps, Any]], query: dict[str, str]) -> Pagination | None:
    # A bare `cursor` beside `next_cursor` is this page's own.
    for name, (steps, value) in sorted(facts.items(), key=lambda fact: "next" not in fact[0]):
        is_cursor = _CURSOR.search(name) or (_NEXT_LINK.search(name) and isinstance(value, str) and not value.isdigit())
        if is_cursor and value and value is not True:
            asked = next((key for key in query if _CURSOR_PARAMETER.fullmatch(field_name(key))), None)
            found = {"type": "cursor", "path": short(path_text(steps)), "param": asked or _parameter_for(steps)}
            return {**found, "start": query[asked]} if asked and query[asked] else found
    return None


def _parameter_for(steps: Steps) -> str:
    """By convention `nextPageToken` is sent back as `pageToken`, and `endCursor` as `after`."""
    key = str(steps[-1])
    if field_name(key) == "end_cursor":
        return "after"
    if field_name(key) == "next_token":
        return key
    rest = re.sub(r"(?i)^next[_-]?", "", key) or "cursor"
    return rest[0].lower() + rest[1:]


def _numbered(query: dict[str, str]) -> Pagination | None:
    for kind, pattern, first in (("page_number", _PAGE, 1), ("offset", _OFFSET, 0)):
        for name, value in query.items():
            # A larger number is a time or an id.
            if pattern.fullmatch(field_name(name)) and value.isdecimal() and len(value) < 7:
                return {"type": kind, "param": name} | ({} if int(value) == first else {"start": int(value)})
    return None


def _numbered_by_answer(facts: dict[str, tuple[Steps, Any]]) -> Pagination | None:
    echoed = {str(steps[-1]): str(value) for steps, value in facts.values() if str(value) in ("0", "1")}
    found = _numbered(echoed)
    if found and field_name(found["param"]) == "current_page":
        return {**found, "param": "page"}
    says_second = any(_NEXT_LINK.search(name) and value == 2 for name, (_, value) in facts.items())
    return found or ({"type": "page_number", "param": "page"} if says_second else None)
