"""Builds the request that `source` or a `follow` describes."""

import re
from typing import Any
from urllib.parse import urlencode

from webcrawl.rules.bodies import FORM, content_type_of, escape_for
from webcrawl.rules.errors import Location
from webcrawl.rules.interface import Request
from webcrawl.rules.placeholders import Values, fill, names_in
from webcrawl.rules.problems import Problems
from webcrawl.rules.schema import Sending
from webcrawl.rules.schema.base import HEADER_NAME
from webcrawl.rules.urls import with_query
from webcrawl.rules.values import as_text, dump_json

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]+")
# The client sets these itself. Pasted from a browser, they would bring an unreadable or an empty answer.
_MANAGED = frozenset({
    "content-length", "connection", "accept-encoding", "transfer-encoding", "if-none-match", "if-modified-since",
})  # fmt: skip


class RequestTemplate:
    def __init__(self, rules: Sending, at: Location, problems: Problems) -> None:
        self.rules = rules
        bodies = {"json": rules.json_, "form": rules.form, "body": rules.body}
        given = [name for name, body in bodies.items() if body is not None]
        self.has_body = bool(given)
        self.method = rules.method or ("POST" if self.has_body else "GET")
        self.headers = {name.title(): value for name, value in rules.headers.items() if name.lower() not in _MANAGED}
        self.names = set(names_in([rules.params, rules.headers, *bodies.values()]))
        if len(given) > 1:
            problems.add((*at, given[1]), f"A request has one body: use `{given[0]}` or `{given[1]}`.")
        for name in rules.headers:
            if not HEADER_NAME.fullmatch(name):
                problems.add((*at, "headers", name), f"{name!r} is not a header's name. Remove spaces and colons.")

    def build(self, url: str, values: Values, *, with_params: bool = True) -> Request:
        rules = self.rules
        if rules.params and with_params:
            url = with_query(url, _as_fields(fill(rules.params, values)))
        if not self.has_body and not self.headers:
            return Request(url, self.method)
        headers, body = {}, None
        if rules.json_ is not None:
            headers["Content-Type"], body = "application/json", dump_json(fill(rules.json_, values))
        elif rules.form is not None:
            headers["Content-Type"] = FORM
            body = urlencode(_as_fields(fill(rules.form, values)), doseq=True)
        elif rules.body is not None:
            headers["Content-Type"] = self.headers.get("Content-Type") or content_type_of(rules.body)
            escape = escape_for(headers["Content-Type"], rules.body)
            body = fill(rules.body, {name: escape(as_text(values[name])) for name in self.names if name in values})
        return Request(url, self.method, body, headers | fill_headers(self.headers, values))


def fill_headers(headers: dict[str, str], values: Values) -> dict[str, str]:
    filled = fill(headers, values).items()
    return {name: _CONTROL.sub(" ", as_text(value)).strip() for name, value in filled if value is not None}


def _as_fields(values: dict[str, Any]) -> dict[str, list[str]]:
    """A list repeats its name, and null leaves it out."""
    return {
        name: [as_text(element) for element in (value if isinstance(value, list) else [value]) if element is not None]
        for name, value in values.items()
    }
