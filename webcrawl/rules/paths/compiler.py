"""Tells from a path's text what kind it is."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from webcrawl.rules.amounts import ENTRY, too_much, weigh
from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import SettingError
from webcrawl.rules.paths.base import Path, Scope, Want
from webcrawl.rules.paths.css import LexborPath, backtracks, lexbor_accepts
from webcrawl.rules.paths.embedded import EmbeddedPath
from webcrawl.rules.paths.entries import PLAIN_NAME, AsWritten
from webcrawl.rules.paths.json import JsonPath
from webcrawl.rules.paths.jsonld import JsonLdPath
from webcrawl.rules.paths.readers import choose_reader, split_suffix
from webcrawl.rules.paths.simple_xpath import simple_xpath
from webcrawl.rules.paths.table import ColumnPath, InRow

_XPATH = re.compile(r"xpath:|\(*\.{0,2}/")
MAX_LENGTH = 4000


def compile_path(text: str, scope: Scope, want: Want = "text") -> Path:
    """Raises SettingError if the text is no path for this kind of node."""
    text = text.strip()
    if not text or len(text) > MAX_LENGTH:
        raise SettingError(f"A path must have 1 to {MAX_LENGTH:,} characters. For the record itself, write :scope.")
    if text == "page:url":
        return _PageUrl()
    if text.startswith("page:"):
        return _FromPage(compile_path(re.sub("^(page:)+", "", text), Scope.whole(scope.page), want))
    if text.startswith("column:"):
        if scope.node != "row":
            raise SettingError("column: reads a table's row. Name the table in `table`, in place of `selector`.")
        name, suffix = split_suffix(text.removeprefix("column:"))
        return ColumnPath(name, choose_reader(suffix, "html", want))
    if scope.node == "row":
        return InRow(compile_path(text, Scope(scope.page, "html", in_record=True), want))
    if scope.node == "entry":
        if PLAIN_NAME.match(text):
            return JsonPath(text)
        return AsWritten(
            text, compile_path(re.sub("^//(entry|item)/", "./", text), Scope("xml", "xml", in_record=True), want)
        )
    if scope.node == "json":
        return JsonPath(text)
    if text.startswith("$"):
        raise SettingError(
            f"{text!r} is a JSON path, but it is used on {scope.node.upper()}. For JSON-LD write jsonld:{text}"
        )
    if text.startswith(("jsonld:", "embedded:")) and scope.node != "html":
        raise SettingError(f"{text!r} reads the scripts of a web page, but it is used on XML.")
    if text.startswith("jsonld:"):
        return JsonLdPath(text.removeprefix("jsonld:"))
    if text.startswith("embedded:"):
        return EmbeddedPath(text.removeprefix("embedded:"))
    selector, suffix = split_suffix(text)
    read = choose_reader(suffix, scope.node, want)
    is_xpath = bool(_XPATH.match(selector))

    def on_lxml() -> Path:
        from webcrawl.rules.paths.xpath import from_css, from_xpath  # Spares most crawls the import of lxml.

        return from_xpath(selector, scope, read) if is_xpath else from_css(selector, scope, read)

    if scope.node == "html" and not is_xpath and lexbor_accepts(selector):
        if backtracks(selector):
            with suppress(SettingError):
                return on_lxml()
        return LexborPath(selector, read, in_record=scope.in_record)
    is_on_html = is_xpath and scope.node == "html"
    return (simple_xpath(selector, read, on_lxml, in_record=scope.in_record) if is_on_html else None) or on_lxml()


class _PageUrl(Path):
    gives = "json"
    reach = []

    def all(self, document: Document, node: Any) -> list[Any]:
        return [document.response.url]

    nodes = all


class _FromPage(Path):
    def __init__(self, inner: Path) -> None:
        self.inner = inner
        self.gives = inner.gives

    def nodes(self, document: Document, node: Any) -> list[Any]:
        nodes = self.inner.nodes(document, document.root)
        if not document.may_copy(5 * ENTRY * len(nodes)):  # Each becomes a record.
            raise too_much(document.response.body)
        return nodes

    def all(self, document: Document, node: Any) -> list[Any]:
        return list(self._copy(document, self.inner.all))

    def first(self, document: Document, node: Any) -> Any:
        return self._copy(document, self.inner.first)

    def _copy(self, document: Document, search: Callable[[Document, Any], Any]) -> Any:
        value, weight = document.remember(search, lambda: (found := search(document, document.root), weigh(found)))
        if not document.may_copy(weight):
            raise too_much(document.response.body)
        return value
