"""HTML tables as rows of named cells, with spans expanded."""

from collections.abc import Container
from dataclasses import dataclass
from itertools import count
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import collapse, visible_text
from webcrawl.rules.errors import ConversionError, suggest_name
from webcrawl.rules.paths.base import Path
from webcrawl.rules.paths.readers import Reader

MAX_COLUMNS = 1000
MAX_CELLS = 2_000_000
Cells = list[LexborNode | None]


@dataclass(slots=True)
class Row:
    element: LexborNode
    cells: Cells
    columns: dict[str, int]
    """Shared by the table's rows."""

    def cell(self, index: int) -> LexborNode | None:
        return self.cells[index] if index < len(self.cells) else None

    def as_record(self) -> dict[str, Any]:
        cells = ((name, self.cell(index)) for name, index in self.columns.items())
        return {name: cell and _without_label(visible_text(cell), cell, self.columns) for name, cell in cells}


def _without_label(text: str, cell: LexborNode, columns: Container[str]) -> str:
    """Tables made for phones repeat the heading inside each cell, and hide it on a wide screen."""
    label = visible_text(first) if (first := next(cell.iter(), None)) else ""
    is_label = label != text and label.rstrip(":： ") in columns
    return text.removeprefix(label).lstrip() if is_label else text


class TablePath(Path):
    gives = "row"

    def __init__(self, tables: Path) -> None:
        self.tables = tables

    def nodes(self, document: Document, node: Any) -> list[Any]:
        found = {table.mem_id: table for match in self.tables.nodes(document, node) for table in match.css("table")}
        return [row for table in found.values() if not _is_inside(table, found) for row in _read_table(table)]


def _is_inside(table: LexborNode, others: Container[int]) -> bool:
    above = table.parent
    while above is not None and above.mem_id not in others:
        above = above.parent
    return above is not None


class ColumnPath(Path):
    gives = "html"

    def __init__(self, name: str, read: Reader) -> None:
        self.name = collapse(name).strip("'\"")
        self.read = read

    def nodes(self, document: Document, node: Row) -> list[Any]:
        index = node.columns.get(self.name)
        if index is None:
            index = document.remember((self, tuple(node.columns)), lambda: self._find(node.columns))
        return [cell] if (cell := node.cell(index)) else []

    def _find(self, columns: dict[str, int]) -> int:
        for name, index in columns.items():
            if name.casefold() == self.name.casefold():
                return index
        if self.name.isdecimal() and 0 < int(self.name) <= len(columns):
            return int(self.name) - 1
        raise ConversionError(f"The table has no column {self.name!r}. {suggest_name(self.name, columns)}")

    def all(self, document: Document, node: Row) -> list[Any]:
        for cell in self.nodes(document, node):
            if (value := self.read(cell)) is not None:
                return [_without_label(value, cell, node.columns)]
            # `column:Name::attr(href)` means the links inside the cell.
            return [value for value in map(self.read, cell.css("*")) if value is not None]
        return []


class InRow(Path):
    """Any other path, applied to the row's `tr`."""

    def __init__(self, inner: Path) -> None:
        self.inner = inner
        self.gives = inner.gives

    def nodes(self, document: Document, node: Row) -> list[Any]:
        return self.inner.nodes(document, node.element)

    def all(self, document: Document, node: Row) -> list[Any]:
        return self.inner.all(document, node.element)


def _read_table(table: LexborNode) -> list[Row]:
    head, body = _grid(table, "thead"), _grid(table, "tbody")
    # A title with colspan=99 must not add columns.
    width = max((len(cells) for _, cells in head + body if not _is_banner(cells, 2)), default=1)
    if not head:
        size = next((at for at, (_, cells) in enumerate(body) if not _is_heading(cells, width)), len(body))
        if all(_is_banner(cells, width) for _, cells in body[:size]) and len(body) > size + 1:
            size += _is_bold(body[size][1]) and not _is_bold(body[size + 1][1])
        head, body = body[:size], body[size:]
    headings = [_texts(cells) for _, cells in head if not _is_banner(cells, width)]
    columns = {name: index for index, name in enumerate(_column_names(headings, width))}
    return [Row(element, cells, columns) for element, cells in body if _holds_data(element, cells, width, headings)]


def _texts(cells: Cells) -> list[str]:
    return [visible_text(cell) if cell else "" for cell in cells]


def _is_bold(cells: Cells) -> bool:
    """Old pages mark a header with `b` in each cell."""
    return all(cell and (b := cell.css_first("b, strong")) and visible_text(b) == visible_text(cell) for cell in cells)


def _grid(table: LexborNode, section_tag: str) -> list[tuple[LexborNode, Cells]]:
    rows: list[tuple[LexborNode, Cells]] = []
    size = 0
    for section in (child for child in table.iter() if child.tag == section_tag):
        reaching: dict[int, tuple[LexborNode, int]] = {}  # Column -> a cell from above, and its last row.
        for number, row in enumerate(child for child in section.iter() if child.tag == "tr"):
            placed = {column: cell for column, (cell, last) in reaching.items() if last >= number}
            column = 0
            for cell in (child for child in row.iter() if child.tag in ("td", "th")):
                while column in placed:
                    column += 1
                down = _span(cell, "rowspan") or MAX_CELLS
                for spanned in range(column, min(column + (_span(cell, "colspan") or 1), MAX_COLUMNS)):
                    placed[spanned] = cell
                    if down > 1:
                        reaching[spanned] = (cell, number + down - 1)
            rows.append((row, [placed.get(index) for index in range(max(placed, default=-1) + 1)]))
            if (size := size + len(rows[-1][1])) > MAX_CELLS:
                raise ConversionError(f"The table has more than {MAX_CELLS:,} cells.")
    return rows


def _span(cell: LexborNode, name: str) -> int:
    text = cell.attrs.sget(name).strip()
    return int(text) if text.isdecimal() and len(text) < 7 else 1


def _is_banner(cells: Cells, width: int) -> bool:
    """One cell across the table: a title or a section's heading."""
    is_lone_heading = len(cells) == 1 and cells[0] is not None and cells[0].tag == "th"
    return width > 1 and (len(cells) >= width or is_lone_heading) and all(cell is cells[0] for cell in cells)


def _is_heading(cells: Cells, width: int) -> bool:
    empty_corner = len(cells) > 1 and cells[0] is not None and not visible_text(cells[0])
    return _is_banner(cells, width) or all(not cell or cell.tag == "th" for cell in cells[empty_corner:])


def _holds_data(row: LexborNode, cells: Cells, width: int, headings: list[list[str]]) -> bool:
    filled = any(cell and visible_text(cell) for cell in cells) or row.css_first("img, a[href]")
    repeats_header = _is_heading(cells, width) and _texts(cells) in headings
    return bool(filled) and not _is_banner(cells, width) and not repeats_header


def _column_names(headings: list[list[str]], width: int) -> list[str]:
    names: dict[str, None] = {}
    for index in range(width):
        parts = dict.fromkeys(row[index] for row in headings if index < len(row) and row[index])
        name = " ".join(parts) or f"column_{index + 1}"
        names[next(free for n in count(1) if (free := name if n == 1 else f"{name}_{n}") not in names)] = None
    return list(names)
