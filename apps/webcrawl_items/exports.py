"""Bare records as a file, streamed in flat memory."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from webcrawl import config
from webcrawl.disk import writing_to
from webcrawl.errors import Conflict
from webcrawl.rules.values import as_text
from webcrawl_items.listing import item_chunks
from webcrawl_items.markdown_files import write_markdown_files
from webcrawl_items.parquet import require_pyarrow, write_parquet
from webcrawl_items.xlsx import MAX_COLUMNS, write_xlsx
from webcrawl_runs.models import Run


class Row(Protocol):
    """An item of a run, or a record of a dataset."""

    @property
    def json(self) -> str: ...

    @property
    def data(self) -> dict[str, Any]: ...


Chunks = Iterator[Sequence[Row]]
_FileWriter = Callable[[Iterator[list[dict[str, Any]]], list[str], Path], Iterator[None]]
_BLOCK_BYTES = 1 << 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _json_lines(chunks: Chunks, _: list[str]) -> Iterator[str]:
    for chunk in chunks:
        yield "".join([f"{item.json}\n" for item in chunk])


def _json(chunks: Chunks, _: list[str]) -> Iterator[str]:
    opening = "[\n"
    for chunk in chunks:
        yield opening + ",\n".join([item.json for item in chunk])
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def _csv(chunks: Chunks, columns: list[str]) -> Iterator[str]:
    yield "\ufeff"  # Without it, Excel reads the file in the system's legacy encoding.
    records = ([item.data for item in chunk] for chunk in chunks)
    for rows in chain([[dict(zip(columns, columns, strict=True))]], records):
        text = io.StringIO()
        csv.writer(text).writerows([_cell(row.get(name)) for name in columns] for row in rows)
        yield text.getvalue()


def _cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return as_text(value)


def _xlsx(chunks: Chunks, columns: list[str]) -> Iterator[bytes]:
    if len(columns) > MAX_COLUMNS:
        raise Conflict(f"A sheet holds {MAX_COLUMNS:,} columns, and these items have more. Choose JSON Lines.")
    return _through_a_file(write_xlsx, chunks, columns)


def _parquet(chunks: Chunks, columns: list[str]) -> Iterator[bytes]:
    require_pyarrow()
    return _through_a_file(write_parquet, chunks, columns)


def _through_a_file(write: _FileWriter, chunks: Chunks, columns: list[str]) -> Iterator[bytes]:
    """Gives empty pieces until the file is whole, so that a caller who has lost interest can stop the work."""
    with writing_to(config.scratch()), TemporaryDirectory(dir=config.scratch()) as folder:
        file = Path(folder, "export")
        for _ in write(([item.data for item in chunk] for chunk in chunks), columns, file):
            yield b""
        with file.open("rb") as stream:
            yield from iter(partial(stream.read, _BLOCK_BYTES), b"")


def _encoded(write: Callable[[Chunks, list[str]], Iterator[str]]) -> Callable[[Chunks, list[str]], Iterator[bytes]]:
    return lambda chunks, columns: (text.encode() for text in write(chunks, columns))


@dataclass(frozen=True)
class Format:
    media_type: str
    write: Callable[[Chunks, list[str]], Iterator[bytes]]


FORMATS = {
    "jsonl": Format("application/x-ndjson", _encoded(_json_lines)),
    "json": Format("application/json", _encoded(_json)),
    "csv": Format("text/csv; charset=utf-8", _encoded(_csv)),
    "xlsx": Format("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _xlsx),
    "parquet": Format("application/vnd.apache.parquet", _parquet),
    "zip": Format("application/zip", partial(_through_a_file, write_markdown_files)),
}


def export(chunks: Chunks, columns: list[str], format_name: str) -> Iterator[bytes]:
    """Raises Conflict at once, not when it is read, if the format cannot be written."""
    return FORMATS[format_name].write(chunks, columns)


def export_run(run: Run, format_name: str, *, rejected: bool = False, unique: bool = False) -> Iterator[bytes]:
    chunks = item_chunks(run, rejected=rejected, unique=unique)
    return export(chunks, list(run.report.tally.filled), format_name)
