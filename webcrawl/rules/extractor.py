"""One `extract` section, compiled for one kind of page."""

import re
from itertools import repeat
from typing import Any

from webcrawl.rules.amounts import FEW_RECORDS, check_records
from webcrawl.rules.documents.base import Document, Kind
from webcrawl.rules.errors import ConversionError, Location, PageError, SettingError, excerpt
from webcrawl.rules.fields import FixedField, PathField, compile_fields
from webcrawl.rules.paths.base import Path, Scope
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.paths.json import JsonPath
from webcrawl.rules.paths.table import TablePath
from webcrawl.rules.placeholders import Values
from webcrawl.rules.problems import Problems
from webcrawl.rules.processors.chain import Errors
from webcrawl.rules.schema import Extract
from webcrawl.rules.values import digest, is_blank

MAX_ROWS = 500_000
_OF_AN_ARRAY = re.compile(r"""\$?\[(?!['"])|\$\.\.|\$$""")


class Extractor:
    def __init__(
        self, rules: Extract, kind: Kind, at: Location, problems: Problems, *, of_entries: bool = False
    ) -> None:
        self.selector: Path | None = None
        self.selector_text = rules.selector or rules.root or rules.table or ""
        scope = Scope(kind, "entry", in_record=True) if of_entries else Scope.whole(kind)
        if self.selector_text:
            scope = Scope(kind, "row" if rules.table else kind, in_record=True)
            with problems.at(*at, "table" if rules.table else "root" if rules.root else "selector"):
                self.selector = _compile_selector(self.selector_text, kind, is_table=bool(rules.table))
                scope = Scope(kind, self.selector.gives, in_record=True)
        self.fields = compile_fields(rules.fields, scope, (*at, "fields"), problems)
        paths = [path for field in rules.fields.values() for path in [*field.path, field.selector or ""]]
        self.reads_array_whole = not of_entries and any(map(_OF_AN_ARRAY.match, paths))
        own = [
            f for f in self.fields if not (isinstance(f, FixedField) or (isinstance(f, PathField) and f.of_whole_page))
        ]
        self.telling = own or [field for field in self.fields if not isinstance(field, FixedField)]
        """The fields that tell one page's rows from another's."""

    def is_one_record(self, document: Document) -> bool:
        return self.selector is None and (self.reads_array_whole or not isinstance(document.root, list))

    def find_nodes(self, document: Document) -> list[Any]:
        if self.selector is None:
            return [document.root] if self.is_one_record(document) else _within_limit(document.root)
        try:
            nodes = self.selector.nodes(document, document.root)
        except ConversionError as error:
            raise PageError("The selector failed", str(error)) from error
        if not nodes and isinstance(self.selector, JsonPath) and self.selector.is_missing(document.root):
            raise PageError(
                "JSON root is missing",
                f"The answer has no {self.selector_text!r}. It begins {excerpt(document.decode(), 200)}. "
                "If that is an error from the API, check the request; otherwise correct extract.root.",
            )
        return _within_limit(nodes)

    def read_rows(self, document: Document, nodes: list[Any], values: Values, errors: Errors) -> list[dict[str, Any]]:
        if not self.fields:
            return [row.as_record() for row in nodes]
        if len(nodes) <= FEW_RECORDS:
            return [{field.name: field.read(document, node, values, errors) for field in self.fields} for node in nodes]
        names = [field.name for field in self.fields]
        columns = [field.read_each(document, nodes, values, errors) for field in self.fields]
        rows = list(map(dict, map(zip, repeat(names), zip(*columns, strict=True))))
        check_records(rows, document.response.body)
        return rows

    def describe(self, document: Document, nodes: list[Any], rows: list[dict[str, Any]]) -> str:
        """Equal for pages that list the same things. Empty if a page that is one record holds nothing."""
        if not self.fields:
            return digest(rows).hex() if rows else ""
        columns = []
        for field in self.telling:
            # "3 hours ago" is another time at each fetch, and a default hides that nothing was found.
            if "date" in field.chain.names or field.default is not None:
                columns.append([field.find_or_none(document, node) for node in nodes])
            else:
                columns.append([row[field.name] for row in rows])
        nothing = self.is_one_record(document) and all(is_blank(column[0]) for column in columns)
        return "" if nothing or not nodes else digest(columns).hex()


def _within_limit(nodes: list[Any]) -> list[Any]:
    if len(nodes) > MAX_ROWS:
        message = f"The page has more than the limit of {MAX_ROWS:,} records. Narrow the selector, or ask for pages."
        raise PageError("Too many records", message)
    return nodes


def _compile_selector(text: str, kind: Kind, *, is_table: bool) -> Path:
    path = compile_path(text, Scope.whole(kind))
    if is_table and path.gives != "html":
        raise SettingError("`table` reads an HTML table. For JSON or XML, use `selector`.")
    return TablePath(path) if is_table else path
