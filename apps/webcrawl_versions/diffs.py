"""Two versions' rules, line by line and without their credentials."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from itertools import zip_longest

from webcrawl.rules.redacting import without_secrets
from webcrawl_spiders.models import Version

_CONTEXT = 4


@dataclass(frozen=True)
class Line:
    kind: str
    """same, removed, added, or gap for lines that are left out."""
    old_number: int | None = None
    new_number: int | None = None
    parts: tuple[str, str, str] = ("", "", "")
    """The text before, in and after the part that differs from the line that it replaces."""


def unified(old: Version, new: Version) -> str:
    names = f"version {old.number}", f"version {new.number}"
    return "".join(f"{line}\n" for line in unified_diff(_shown(old), _shown(new), *names, lineterm=""))


def diff_lines(old: Version | None, new: Version) -> Iterator[Line]:
    if old is None:
        yield from (Line("same", None, number, (text, "", "")) for number, text in enumerate(_shown(new), 1))
        return
    before, after = _shown(old), _shown(new)
    for number, group in enumerate(SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT)):
        if number:
            yield Line("gap")
        for kind, old_at, old_end, new_at, new_end in group:
            was, now = before[old_at:old_end], after[new_at:new_end]
            if kind == "equal":
                yield from (Line("same", old_at + n, new_at + n, (text, "", "")) for n, text in enumerate(was, 1))
                continue
            yield from (Line("removed", old_at + n, None, parts) for n, parts in enumerate(_marked(was, now), 1))
            yield from (Line("added", None, new_at + n, parts) for n, parts in enumerate(_marked(now, was), 1))


def _shown(version: Version) -> list[str]:
    return without_secrets(version.text).removesuffix("\n").split("\n")


def _marked(lines: list[str], others: list[str]) -> Iterator[tuple[str, str, str]]:
    """A line replaces the one that has its key."""
    by_key = {other.partition(":")[0]: other for other in others}
    return (_parts(text, by_key.get(text.partition(":")[0])) for text in lines)


def _parts(text: str, other: str | None) -> tuple[str, str, str]:
    if other is None:
        return text, "", ""
    start = _shared_start(text, other)
    end = len(text) - _shared_start(text[start:][::-1], other[start:][::-1])
    return text[:start], text[start:end], text[end:]


def _shared_start(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip_longest(one, other)) if a != b), len(one))
