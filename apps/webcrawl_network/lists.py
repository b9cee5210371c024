"""Reads proxy lists as vendors spell them. No message repeats a line, since it may hold a password."""

import csv
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from w3lib.encoding import html_to_unicode

from webcrawl.engine.proxies import Proxy
from webcrawl.web.query import BadInput
from webcrawl_network.models import MAX_PROXIES
from webcrawl_network.spellings import BadProxy, build_proxy, read_line

MAX_LIST_BYTES = 5_000_000
_MAX_LINE = 2000
_MAX_TITLES = 10
_COLUMNS = {
    "host": "host hostname ip ipaddress address proxy proxyaddress proxyhost proxyip server",
    "port": "port proxyport httpport porthttp",
    "user": "user username login",
    "password": "password pass pwd",
    "scheme": "scheme protocol type proxytype",
}
_MEANINGS = {name: meaning for meaning, names in _COLUMNS.items() for name in names.split()}
_STARTS_A_ROW = re.compile(r'"?(?:\w+://)?(?:[\w.-]+|\[[\w:]+\])"? *([,;\t ]) *"?\d{1,5}"?(?: *\1|$)')


@dataclass(frozen=True)
class Remark:
    line: int
    message: str
    text: str = field(default="", repr=False)


@dataclass
class ProxyList:
    proxies: list[Proxy] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    """Which reading was chosen, for each line that has two."""


def decode_list(body: bytes) -> str:
    return html_to_unicode(None, body)[1]


def read_list(text: str, scheme: str = "http") -> ProxyList:
    if len(text) > MAX_LIST_BYTES:
        raise BadInput("proxies", f"The list is larger than the limit of {MAX_LIST_BYTES / 1e6:g} MB.")
    found = ProxyList()
    for count, (number, line, entry) in enumerate(_entries(text.lstrip("\ufeff"))):
        if count >= MAX_PROXIES:
            raise BadInput("proxies", f"A pool holds up to {MAX_PROXIES:,} proxies. Split the list.")
        try:
            if len(line) > _MAX_LINE:
                raise BadProxy(f"It is longer than {_MAX_LINE:,} characters. Put each proxy on a line of its own.")
            proxy, note = read_line(entry, scheme) if isinstance(entry, str) else _read_row(entry, scheme)
        except BadProxy as error:
            found.problems.append(Remark(number, str(error), line))
            continue
        found.proxies.append(proxy)
        if note:
            found.notes.append(Remark(number, note))
    return found


def _entries(text: str) -> Iterator[tuple[int, str, str | dict[str, str]]]:
    if listed := _json_entries(text):
        for number, entry in enumerate(listed, 1):
            yield number, json.dumps(entry), _by_meaning(entry) if isinstance(entry, dict) else str(entry)
        return
    header: list[str] = []
    separator = ""
    lines = re.split(r"\r\n?|\n", text)
    titles = _count_titles(lines)
    for number, raw in enumerate(lines[titles:], titles + 1):
        line = raw.strip()
        if not line.strip(',;"\t ') or line.startswith(("#", "//", "sep=", "```")):
            continue
        if len(line) > _MAX_LINE:
            yield number, line, line
        elif not header and (found := _header(raw)):
            header, separator = found
        elif len(header) > 1 and len(cells := _cells(raw, separator)) > 1:
            yield number, line, _by_meaning(dict(zip(header, cells, strict=False)))
        elif row := _STARTS_A_ROW.match(line):
            yield number, line, dict(zip(_COLUMNS, _cells(line, row[1]), strict=False))
        else:
            yield number, line, _cells(line, ",")[0] if line.startswith('"') else line


def _count_titles(lines: list[str]) -> int:
    """The lines above a table's header, unless one of them might be meant as a proxy."""
    for count, line in enumerate(lines[:_MAX_TITLES]):
        if len(line) > _MAX_LINE or _STARTS_A_ROW.match(line.strip()) or re.search(r"[a-z\].]\w*:\d|@", line, re.I):
            break
        if _header(line):
            return count
    return 0


def _json_entries(text: str) -> list[Any]:
    """The first list in a JSON answer, however it is wrapped."""
    try:
        waiting = [json.loads(text)]
    except (ValueError, RecursionError):
        return []
    for value in waiting:
        if isinstance(value, list) and value:
            return value
        waiting += value.values() if isinstance(value, dict) else ()
    return []


def _header(line: str) -> tuple[list[str], str] | None:
    """A line of column names, and its separator."""
    if re.search(r"\d\d", line):
        return None
    names, separator = max(((_cells(line, one), one) for one in ",;\t|"), key=lambda pair: len(pair[0]))
    return (names, separator) if "host" in _by_meaning(dict.fromkeys(names, "x")) else None


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _by_meaning(row: Mapping[str, Any]) -> dict[str, str]:
    named = ((_MEANINGS.get(re.sub(r"[^a-z]", "", name.lower())), value) for name, value in reversed([*row.items()]))
    return {meaning: str(value) for meaning, value in named if meaning and value not in (None, "")}


def _read_row(row: dict[str, str], scheme: str) -> tuple[Proxy, str]:
    # In a vendor's table, "HTTPS" says what a plain proxy can tunnel.
    if named := row.get("scheme", "").lower():
        scheme = "http" if named.startswith("http") else named
    host, port = row.get("host", ""), row.get("port", "").removesuffix(".0")
    if not port or "://" in host:
        proxy, note = read_line(f"{host}:{port}" if port else host, scheme)
        if not row.get("user"):
            return proxy, note
        scheme, host, port = proxy.scheme, proxy.host, str(proxy.port)
    return build_proxy(scheme, host, port, row.get("user", ""), row.get("password", "")), ""
