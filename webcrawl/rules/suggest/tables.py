"""Tables that hold data, as opposed to those that lay a page out."""

import re
from dataclasses import dataclass
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.errors import ConversionError
from webcrawl.rules.paths.css import SCOPE, LexborPath
from webcrawl.rules.paths.table import Row, TablePath
from webcrawl.rules.suggest.keyed_values import field_name, processor_for
from webcrawl.rules.suggest.page_urls import target_of
from webcrawl.rules.suggest.selectors import unique_selector

_UNNAMED = re.compile(r"column_\d+")
_UNWRITABLE = re.compile(r"""[|'"()\[\]{}\\]|::""")
_TITLE = re.compile(r"title|name|subject|topic|product|titel|titre|título|nom|nombre|название|标题|標題|名称|名稱")
_MAX_COLUMNS = 40


@dataclass(frozen=True)
class DataTable:
    element: LexborNode
    headings: list[str]
    count: int
    extract: dict[str, Any]


def find_tables(document: HtmlDocument, *, limit: int = 2) -> list[DataTable]:
    """Largest first."""
    tables = [table for table in document.root.css("table")[:500] if _may_hold_data(table)]
    largest = sorted(tables, key=lambda table: -len(table.css("td")))[: limit * 3]
    return [found for table in largest if (found := _describe(document, table))][:limit]


def _may_hold_data(table: LexborNode) -> bool:
    is_layout = table.attrs.get("role") == "presentation" or "calendar" in f"{table.id} {table.attrs.get('class')}"
    return not is_layout and table.css_first("th, thead") is not None and len(table.css("table")) == 1


def _describe(document: HtmlDocument, table: LexborNode) -> DataTable | None:
    try:
        rows: list[Row] = TablePath(LexborPath(SCOPE, visible_text)).nodes(document, table)
    except ConversionError:
        return None
    headings = [name for name in rows[0].columns if not _UNNAMED.fullmatch(name)] if len(rows) > 1 else []
    if len(headings) < 2:
        return None
    sample = rows[:: len(rows) // 100 + 1]
    columns = {
        heading: [row.cell(index) for row in sample] for heading, index in list(rows[0].columns.items())[:_MAX_COLUMNS]
    }
    texts = {heading: [visible_text(c) if c else "" for c in cells] for heading, cells in columns.items()}
    if len(columns) == 7 and all(len(text) < 3 for column in texts.values() for text in column):
        return None  # A month.
    extract = {"table": unique_selector(document, table), "fields": _fields(document, columns, texts)}
    return DataTable(table, headings, len(rows), extract)


def _fields(
    document: HtmlDocument, columns: dict[str, list[LexborNode | None]], texts: dict[str, list[str]]
) -> dict[str, str]:
    wordy = [heading for heading in columns if any(texts[heading]) and not processor_for("", texts[heading])]
    linked = [heading for heading in wordy if _links_to_records(document, columns[heading])]
    named = [heading for heading in wordy if _TITLE.fullmatch(field_name(heading))]
    longest_link = max(linked, key=lambda heading: sum(map(len, texts[heading])), default=None)
    title = named[0] if named else longest_link
    link = title if title in linked else longest_link
    fields: dict[str, str] = {}
    for number, heading in enumerate(columns, start=1):
        path = f"column:{number if _UNWRITABLE.search(heading) or len(heading) > 100 else heading}"
        if heading == title:
            fields["title"] = path
        elif any(texts[heading]):
            name = field_name(heading, {*fields, "title", "url"} if title else {*fields, "url"})
            fields[name] = path + processor_for(name, texts[heading])
        elif any(cell and cell.css_first("img") for cell in columns[heading]):
            fields[field_name("image", fields)] = f"{path} | image"
        if heading == link:
            fields["url"] = f"{path}::attr(href) | abs_url"
    return fields


def _links_to_records(document: HtmlDocument, cells: list[LexborNode | None]) -> bool:
    links = filter(None, (cell.css_first("a[href]") for cell in cells if cell))
    return len({target_of(document, link) for link in links} - {None}) >= 0.8 * len(cells)
