"""What two addresses say about one being the page after the other."""

import re
from enum import Enum
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.urls import request_url

_NUMBER = re.compile(r"(\d{1,9})")
_PAGING_PARAMETER = re.compile(
    r"^(?:p|pg|pn|pp|s|st|o|b|from|first|skip|seite|sayfa|strona|after|before)$|"
    r"pag(?!e?_?(?:size|id))|start|offset|cursor|updated-max",
    re.IGNORECASE,
)
_PAGING_PATH = re.compile(r"(?<![a-z])(?:page?|pagina|pg|p|seite|strona|sayfa|index|list)[-_/=,]?(\d{1,6})(?!\d)", re.I)
_ENDING = re.compile(r"(?:/(?:index|default))?\.(?:s?html?|php|aspx?|jsp)$|/$")
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d[-/]?[01]\d(?:[-/]?[0-3]\d)?/?$")


class Step(Enum):
    NEXT = "a page number went up by one, or appeared as 2"
    ONWARD = "a paging parameter moved on by an unknown amount"
    COUNTED = "some other number went up by one"
    SAME_PATH = "only the query changed"
    BACK = "a page number went down"
    UNKNOWN = "the addresses say nothing"


def target_of(document: HtmlDocument, link: LexborNode) -> str | None:
    """None for a link that only a script can follow, or that leads to this very page."""
    href = link.attrs.sget("href").strip()
    url = request_url(document.base, href, document.link_encoding) if href and href[0] != "#" else None
    return None if url is None or _parts(url) == _parts(document.response.url) else url


def same_site(here: str, there: str) -> bool:
    return _parts(here)[0] == _parts(there)[0]


def counting_parameter(here: str, there: str) -> tuple[str, int] | None:
    """The query parameter that numbers the pages, and its value here, if nothing else differs."""
    (_, old_path, old), (_, new_path, new) = _parts(here), _parts(there)
    changed = [name for name in new if new[name] != old.get(name)]
    if old_path != new_path or len(changed) != 1 or step_between(here, there) is not Step.NEXT:
        return None
    return changed[0], int(new[changed[0]]) - 1


def step_between(here: str, there: str) -> Step:
    (_, old_path, old), (_, new_path, new) = _parts(here), _parts(there)
    changed = [name for name in new if new[name] != old.get(name)]
    for name in filter(_PAGING_PARAMETER.search, changed):
        if new[name].isdecimal() and len(new[name]) < 10:
            before = old.get(name, "")
            step = _compare(int(before) if before.isdecimal() and len(before) < 10 else None, int(new[name]))
            if step is not Step.UNKNOWN and (name != "p" or before or int(new[name]) <= 2):  # ?p=731 is a blog post.
                return step
        elif new[name] and len(name) > 2 and old_path == new_path:
            return Step.ONWARD
    if old_path != new_path:
        return _path_step(old_path, new_path)
    steps = {_count(old.get(name, "1"), new[name]) for name in changed}
    return Step.COUNTED if Step.COUNTED in steps else Step.SAME_PATH if changed else Step.UNKNOWN


def _compare(before: int | None, after: int) -> Step:
    if before is None:  # The first page may be number 0 or 1.
        return Step.NEXT if after == 2 else Step.ONWARD if after else Step.UNKNOWN
    return Step.NEXT if after == before + 1 else Step.ONWARD if after > before else Step.BACK


def _path_step(old: str, new: str) -> Step:
    before, after = _PAGING_PATH.findall(old), _PAGING_PATH.findall(new)
    if after and before[-1:] != after[-1:]:
        return _compare(int(before[-1]) if before else None, int(after[-1]))
    if before and not after and old.startswith(new):
        return Step.BACK
    if new.startswith(old) and re.fullmatch(r"[-_/,]2", new[len(old) :]):
        return Step.NEXT
    return Step.UNKNOWN if _DATE.search(new) else _count(old, new)


def _count(old: str, new: str) -> Step:
    before, after = _NUMBER.split(old), _NUMBER.split(new)
    if before[::2] != after[::2]:
        return Step.UNKNOWN
    moves = [int(b) - int(a) for a, b in zip(before[1::2], after[1::2], strict=True) if a != b]
    return Step.COUNTED if moves == [1] else Step.UNKNOWN


@lru_cache(maxsize=64)
def _parts(url: str) -> tuple[str, str, dict[str, str]]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", url, {}
    query = dict(parse_qsl(parts.query, keep_blank_values=True, errors="surrogateescape"))
    return (parts.hostname or "").removeprefix("www."), _ENDING.sub("", unquote(parts.path)), query
