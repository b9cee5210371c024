"""Writing a file so that its readers see the old content or the new, never a part."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def writing_to(place: object) -> Iterator[None]:
    """The error of a failed write does not say where it went, which is what tells which disk is full."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(place)
        raise


def replace_file(file: Path, chunks: Iterable[bytes], *, draft_suffix: str = "part") -> None:
    """Keeps the file's mode. Writers that may meet at one file each need a `draft_suffix` of their own."""
    draft = file.with_name(f".{file.name}.{draft_suffix}")
    try:
        with writing_to(file), draft.open("wb") as stream:
            if file.exists():
                draft.chmod(file.stat().st_mode)
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
