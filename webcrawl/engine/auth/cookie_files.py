"""Reads cookies as browsers, their extensions and Playwright export them."""

import csv
import json
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime
from os.path import expanduser
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

from webcrawl.rules.errors import SettingError

MAX_BYTES = 5_000_000
MAX_COOKIES = 500
_FORMATS = "Use a cookies.txt file, a JSON export, or the value of a Cookie header, as in: session=abc; lang=en"
# Editors and chat programs turn tabs into spaces, and strip the one before an empty value.
_LINE = re.compile(r"(\S+)\s+(true|false)\s+(/\S*)\s+(true|false)\s+(?:(-?[\d.]+)\s+)?(\S+)(?:[\t ]+(.*))?", re.I)
_IN_CELLS = re.compile(r'[^\t;,]+([\t;,])"?(?:true|false)"?\1"?/', re.I)
_GROUPED = re.compile(r"\d{1,3}([,.\s]\d{3}){2,}")
_MAX_ROW = 100_000
_IN_REQUEST = re.compile(r"""(?:^|-H\s+['"])cookie:\s*(.+?)(?:'.*)?$|\s(?:-b|--cookie)\s+'([^']*)'""", re.I | re.M)
_NAME = re.compile(r"[^\x00-\x20\x7f;=,\"<>{}]+")
_UNSENDABLE = re.compile(r"[\x00-\x1f\x7f;\ud800-\udfff]")


@dataclass(frozen=True)
class Cookie:
    name: str
    value: str = field(repr=False)
    domain: str = ""
    """With a leading dot it includes subdomains. Empty for a pasted header, which is for every start host."""
    path: str = "/"
    secure: bool = False
    expires: float = 0
    """Zero if it ends with the browser."""

    def is_for(self, host: str) -> bool:
        return self.domain in ("", host) or (self.domain[0] == "." and f".{host}".endswith(self.domain))


@dataclass(frozen=True)
class CookieFile:
    usable: list[Cookie]
    notes: list[str]

    @property
    def text(self) -> str:
        """Without the cookies of other sites, which nobody should have to store."""
        return json.dumps([vars(cookie) for cookie in self.usable])


def decoded(content: bytes) -> str:
    return html_to_unicode(None, content)[1]


def text_beside(rules_file: Path, path: str) -> str:
    """Raises SettingError."""
    file = rules_file.parent / expanduser(path.replace("\\", "/"))  # noqa: PTH111  Path's raises for an unknown user.
    try:
        with file.open("rb") as stream:
            return decoded(stream.read(MAX_BYTES + 1))
    except OSError as error:
        raise SettingError(f"The cookie file {file} cannot be read: {error.strerror}. Check auth.path.") from error


def read_cookies(text: str, origins: Set[str], *, now: float) -> CookieFile:
    """Raises SettingError unless at least one can be sent. No message quotes the text."""
    if len(text) > MAX_BYTES:
        raise SettingError(f"The cookies are larger than the limit of {MAX_BYTES / 1e6:g} MB. Export only one site's.")
    text = "\n".join(line for line in text.strip("\ufeff \t\r\n").splitlines() if not line.startswith("```"))
    found, has_storage = _from_json(text) if text[:1] in ("[", "{") else (list(_from_lines(text)), False)
    hosts = sorted({urlsplit(origin).hostname or "" for origin in origins})
    own = [cookie for cookie in found if any(map(cookie.is_for, hosts))]
    alive = [cookie for cookie in own if not 0 < cookie.expires <= now]
    usable = [one for one in alive if _NAME.fullmatch(one.name) and not _UNSENDABLE.search(one.value + one.path)]
    counts = {
        "expired": len(own) - len(alive),
        "for other sites": len(found) - len(own),
        "malformed": len(alive) - len(usable),
    }
    left_out = ", ".join(f"{count:,} {why}" for why, count in counts.items() if count)
    notes = [f"{len(usable):,} of {len(found):,} cookies can be used" + (f" ({left_out})." if left_out else ".")]
    if has_storage:
        notes.append("The file's localStorage is not sent. If the sign-in is kept there, use it as a token.")
    if len(usable) > MAX_COOKIES:
        raise SettingError(f"There are more than {MAX_COOKIES} cookies for this site. Export only one site's.")
    if usable:
        return CookieFile(usable, notes)
    if own and not alive:
        last = datetime.fromtimestamp(max(cookie.expires for cookie in own), UTC)
        cause = f"All cookies for {hosts[0]} have expired, the last on {last:%Y-%m-%d}."
    elif found or has_storage:
        cause = f"There is no usable cookie for {', '.join(hosts[:3])}."
    else:
        raise SettingError(f"No cookies were found. {_FORMATS}")
    raise SettingError(" ".join([cause, *notes, "Sign in with your browser, and export them again."]))


def _from_lines(text: str) -> Iterator[Cookie]:
    lines = [re.sub('^("?)#HttpOnly_', r"\1", line.strip()) for line in text.split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    rows = list(filter(None, map(_cells, lines)))
    for domain, below, path, secure, expires, name, value in rows:
        domain = "." * (below.upper() == "TRUE") + _host(domain).lstrip(".")
        yield Cookie(name, value, domain, path, secure.upper() == "TRUE", _seconds(expires))
    if not rows:
        header = (found[1] or found[2]) if (found := _IN_REQUEST.search(text)) else ";".join(lines)
        if header[:1] in ("'", '"') and header[-1] == header[0]:
            header = header[1:-1]
        for name, equals, value in (pair.partition("=") for pair in (header or "").split(";")):
            yield from [Cookie(name.strip(), value.strip())] if equals else []


def _cells(line: str) -> list[str]:
    """A cookies.txt row, also as a spreadsheet saves it. Otherwise quotes are a part of the value."""
    if len(line) < _MAX_ROW and (start := _IN_CELLS.match(line)):
        is_plain = start[1] == "\t" and not line.startswith('"')
        cells = line.split("\t") if is_plain else next(csv.reader([line], delimiter=start[1]))
        if len(cells) >= 6 and not any(cells[7:]):
            return [cell.strip() for cell in [*cells, ""][:7]]
    return list(row.groups("")) if (row := _LINE.fullmatch(line)) else []


def _from_json(text: str) -> tuple[list[Cookie], bool]:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        raise SettingError("The cookies start as JSON, but are cut short or damaged. Export them again.") from None
    has_storage = False
    if isinstance(data, dict):
        origins = data["origins"] if isinstance(data.get("origins"), list) else []
        has_storage = any(isinstance(origin, dict) and origin.get("localStorage") for origin in origins)
        data = data.get("cookies", [data] if {"name", "value"} <= data.keys() else data)
    if isinstance(data, dict):
        return [Cookie(name, str(value)) for name, value in data.items() if isinstance(value, str | int)], has_storage
    entries = data if isinstance(data, list) else []
    return [_from_entry(one) for one in entries if isinstance(one, dict) and "name" in one], has_storage


def _from_entry(entry: dict[str, Any]) -> Cookie:
    domain = _host(str(entry.get("domain") or ""))
    if domain and isinstance(entry.get("hostOnly"), bool):
        domain = "." * (not entry["hostOnly"]) + domain.lstrip(".")
    expires = entry.get("expirationDate") or entry.get("expires") or entry.get("expiry")
    value, path = "" if entry.get("value") is None else str(entry["value"]), str(entry.get("path") or "/")
    return Cookie(
        "" if entry["name"] is None else str(entry["name"]).strip(),
        value,
        domain,
        path,
        entry.get("secure") is True,
        _seconds(expires),
    )


def _host(domain: str) -> str:
    return re.sub(r"\A([^:]*):\d+\Z", r"\1", domain.lower())


def _seconds(written: Any) -> float:
    try:
        seconds = float(re.sub(r"\D", "", written) if _GROUPED.fullmatch(str(written)) else written)
    except (TypeError, ValueError, OverflowError):
        return 0
    seconds = seconds / 1000 if seconds > 1e12 else seconds  # Some extensions write milliseconds.
    return seconds if 0 < seconds < 1e11 else 0
