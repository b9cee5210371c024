"""Tries each imported path in the engine, so that one which cannot run is listed instead of written."""

from collections.abc import Iterator
from contextlib import contextmanager

from webcrawl.rules.errors import SettingError
from webcrawl.rules.paths.base import Scope
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.processors.chain import Chain, split_at_pipes

_IN_RECORD = Scope("html", "html", in_record=True)
_IN_ROW = Scope("html", "row", in_record=True)


def checked(path: str, *processors: str) -> str:
    """The field as rules write it. Raises SettingError."""
    field = " | ".join([path, *processors])
    if split_at_pipes(field) != [path.strip(), *processors]:
        raise SettingError(f"{path!r} has a '|', a quote or a bracket out of place.")
    compile_path(path, _IN_ROW if path.startswith("column:") else _IN_RECORD)
    Chain(processors, "")
    return field


@contextmanager
def or_left_out(name: str, notes: list[str]) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        reason = str(error).partition(" If it is XPath")[0]
        notes.append(f"{name!r} was left out: {reason[:1].lower()}{reason[1:]}")
