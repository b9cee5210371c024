"""Finds a secret's value in what a site answers, however the site has escaped it."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import lru_cache
from html.entities import codepoint2name
from urllib.parse import quote, quote_plus, unquote

from webcrawl.rules.markers import MARKER
from webcrawl.rules.secrets_in_text import is_credential, looks_random

MIN_MASKED = 6
"""A shorter text is on many pages by chance, and to mask it everywhere would spoil their data."""

_MAX_ESCAPABLE = 2000
_MARKER = re.compile(MARKER.pattern.encode())
_PART = re.compile(r"(?:\A|;\s*)([\w.-]+)=\"?([^;\s\"]+)|\A(Bearer|Basic|Token) (\S+)\Z")
_BACKSLASHED = {"\n": "n", "\r": "r", "\t": "t", '"': '"', "'": "'", "/": "/", "\\": "\\\\"}


def forms_of(value: str) -> list[str]:
    """The value, then the other texts that would give it away."""
    forms = [value, quote(value, safe=""), *_in_base64(value.encode())]
    for part in _PART.finditer(value):
        name, text = part[1], part[2] or part[4]
        if not name or is_credential(name, text) or looks_random(text, 20 if ";" in value else MIN_MASKED):
            forms += [text, unquote(text)]
    return list(dict.fromkeys(forms))


def _in_base64(value: bytes) -> Iterator[str]:
    """The characters that depend on the value alone, for each place at which it can start in a longer text."""
    for shift in range(3 if len(value) >= MIN_MASKED else 0):
        text = b64encode(bytes(shift) + value).decode()[(shift * 8 + 5) // 6 : (shift + len(value)) * 8 // 6]
        yield from (text, text.replace("+", "-").replace("/", "_"))


def mask(content: bytes, markers: Mapping[str, str]) -> bytes:
    """Puts each text's marker in its place. A marker that the site itself spells loses its signature."""
    return hide(_MARKER.sub(rb"\1", content), markers)


def mask_labelled(content: bytes, label: str, text: str, marker: str) -> bytes:
    """For a short text: only where it follows its name, as in `pin=1234`. A bare number in JSON must stay one."""
    value = "".join(map(_spellings, text))
    pattern = rf'((?i:{re.escape(label)}(?:=|%3D|": ?"|: | ))){value}(?![A-Za-z0-9_]|[.,-][0-9])'
    start = r"(?:(?<![A-Za-z0-9_])|(?<=%3F)|(?<=%26))"
    return re.sub((start + pattern).encode("latin-1"), rb"\g<1>" + marker.encode(), content)


def hide(content: bytes, markers: Mapping[str, str]) -> bytes:
    """For content whose markers are ours."""
    found = [
        (start, end, marker)
        for text, marker in markers.items()
        if len(text) >= MIN_MASKED and _longest_word(text) in content
        for start, end in _spans(text, content)
    ]
    pieces, at = [], 0
    for start, end, marker in sorted(found, key=lambda echo: (echo[0], -echo[1])):
        if end > at:
            pieces += [content[at:start], marker.encode()]
            at = end
    return b"".join([*pieces, content[at:]])


@lru_cache(maxsize=2048)
def _longest_word(text: str) -> bytes:
    """Nothing escapes letters and digits, so a page without these needs no closer look."""
    return max(re.findall(rb"[A-Za-z0-9]+", text.encode()), key=len, default=b"")


def _spans(text: str, content: bytes) -> Iterator[tuple[int, int]]:
    if pattern := _pattern(text):
        yield from (match.span() for match in pattern.finditer(content))
        return
    in_json = [json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
    for spelled in {text, quote(text), quote(text, safe=""), quote_plus(text), html.escape(text), *in_json}:
        whole, end = spelled.encode(), 0
        while (start := content.find(whole, end)) >= 0:
            yield start, (end := start + len(whole))


@lru_cache(maxsize=2048)
def _pattern(text: str) -> re.Pattern[bytes] | None:
    """None for a text such as a whole file, whose pattern would take seconds to compile."""
    if len(re.findall(r"[^A-Za-z0-9]", text)) > _MAX_ESCAPABLE:
        return None
    return re.compile("".join(map(_spellings, text)).encode("latin-1"))


def _spellings(character: str) -> str:
    """A pattern for bytes, written as Latin-1. Escapes come first, so that all of `&amp;` is taken."""
    if character.isascii() and character.isalnum():
        return character
    code, utf8, utf16 = ord(character), character.encode(), character.encode("utf-16-be").hex(" ", 2)
    escapes = [
        "".join(f"%{byte:02x}" for byte in utf8),
        "".join(rf"\\{{1,4}}u{unit}" for unit in utf16.split()),
        rf"\\x{code:02x}|&#0*{code};|&#x0*{code:x};",
    ]
    if name := "apos" if character == "'" else codepoint2name.get(code):
        escapes.append(f"&{name};")
    if letter := _BACKSLASHED.get(character):
        escapes.append(rf"\\{{1,3}}{letter}")
    # A site that takes a header for Latin-1 encodes each of its bytes once more.
    misread = utf8.decode("latin-1")
    plain = [misread, character if code < 256 else misread, misread.encode().decode("latin-1")]
    if code > 127:
        escapes.append("".join(rf"\\u{byte:04x}" for byte in utf8))
    if character in " +":
        plain += " +"
    return f"(?:(?i:{'|'.join(escapes)})|{'|'.join(map(re.escape, dict.fromkeys(plain)))})"
