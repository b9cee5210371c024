"""Where the commands write: a file, or the standard output."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from webcrawl.cli.failures import UsageError
from webcrawl.disk import replace_file, writing_to
from webcrawl.rules.phrases import plural
from webcrawl.rules.schema.output import FILE_FORMATS
from webcrawl_items.parquet import require_pyarrow

_FORMATS = {f".{name}": name for name in (*FILE_FORMATS, "zip")} | {".ndjson": "jsonl"}


def format_for(file: Path | None) -> str:
    """Checked before the crawl, so that a slip in the name does not cost one."""
    if file is None:
        return "jsonl"
    if file.suffix.lower() not in _FORMATS:
        raise UsageError(f"The format of {file.name} is unknown. End its name in one of: {', '.join(_FORMATS)}.")
    check_writable(file)
    if (format_name := _FORMATS[file.suffix.lower()]) == "parquet":
        require_pyarrow()
    return format_name


def check_writable(file: Path) -> None:
    if (file.exists() and not file.is_file()) or not file.parent.is_dir() or not os.access(file.parent, os.W_OK):
        raise UsageError(f"{file} cannot be written. Name a file in a folder that exists and that you may write to.")


def write_files(files: Iterable[tuple[str, bytes]], beside: Path) -> list[str]:
    """Says what it wrote. A file is named by its content, so one that is there already is the same."""
    folder, count = beside.with_suffix(".files"), 0
    for name, content in files:
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise UsageError(
                f"The folder {folder} cannot be made: {error.strerror}. Move what is in its way."
            ) from error
        if not (folder / name).exists():
            write([content], folder / name)
        count += 1
    return [f"Wrote {plural(count, 'file')} to {folder}."] if count else []


def write(chunks: Iterable[bytes], file: Path | None) -> None:
    if file is None:
        with writing_to("the standard output"):
            for chunk in chunks:
                rest = memoryview(chunk)
                while rest:  # With PYTHONUNBUFFERED, a signal cuts a write short without an error.
                    rest = rest[sys.stdout.buffer.write(rest) or 0 :]
            sys.stdout.buffer.flush()
        return
    replace_file(file.resolve(), chunks)
