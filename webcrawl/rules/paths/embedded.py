"""`embedded:` paths: JSON that a page carries in a script, as in `embedded:script window.STATE = $.items`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.json import parse_json
from webcrawl.rules.errors import SettingError
from webcrawl.rules.paths.base import Path
from webcrawl.rules.paths.css import lexbor_accepts
from webcrawl.rules.paths.json import JsonPath

_JSON_PATH = re.compile(r"(?<!\S)\$(?=[.\[]|$)")
_VARIABLE = re.compile(r"(?<!\S)([\w$.]+)\s*=$")
_ASSIGNMENT = re.compile(
    r"""(?<![\w$.])(?P<name>[\w$.]{1,100})(?:\[["'](?P<key>[\w$]{1,100})["']\])?\s{0,20}=\s{0,200}"""
    r"""(?:(?P<parse>JSON\.parse\(\s*)(?=["'])|(?=\{\s*"|\[\s*[{\["\d]))"""
)
_STRING = re.compile(r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)\"""", re.DOTALL)
_ESCAPE = re.compile(r'\\x([0-9a-fA-F]{2})|\\(.)|"', re.DOTALL)
_DECODER = json.JSONDecoder(strict=False)
# Each failure costs a pass over the script, and a bundle of code holds thousands of look-alikes.
_MAX_FAILURES = 100


class EmbeddedPath(Path):
    gives = "json"

    def __init__(self, text: str) -> None:
        start = _JSON_PATH.search(text)
        if start is None:
            raise SettingError("embedded: needs a script and a JSON path, as in embedded:script#data $.items")
        selector = text[: start.start()].strip()
        variable = _VARIABLE.search(selector)
        self.variable = variable[1].removeprefix("window.") if variable else None
        self.selector = (selector[: variable.start()].strip() if variable else selector) or "script"
        if not lexbor_accepts(self.selector):
            raise SettingError(f"{self.selector!r} is not valid CSS. To name a variable, write `NAME =` after it.")
        self.inner = JsonPath(text[start.start() :].strip())

    def _subject(self, document: Document, node: LexborNode) -> Any:
        """The first value in which the path finds something."""
        for script in node.css(self.selector):
            for name, value in values_in(document, script):
                if self.variable in (None, name) and self.inner.nodes(document, value):
                    return value
        return None

    def nodes(self, document: Document, node: LexborNode) -> list[Any]:
        return self.inner.nodes(document, self._subject(document, node))

    def all(self, document: Document, node: LexborNode) -> list[Any]:
        return self.inner.all(document, self._subject(document, node))


def values_in(document: Document, script: LexborNode) -> list[tuple[str, Any]]:
    """Each JSON value with its variable's name, which is empty if the script is nothing but JSON."""
    return document.remember(("embedded", script.mem_id), lambda: list(_read(script.text())))


def _read(text: str) -> Iterator[tuple[str, Any]]:
    text = text.strip().removeprefix("<!--").removesuffix("-->").strip()
    if text.startswith(("{", "[")):
        with suppress(ValueError):
            yield "", parse_json(text)
            return
    at = failures = 0
    while failures < _MAX_FAILURES and (match := _ASSIGNMENT.search(text, at)):
        try:
            value, at = (_parse_call if match["parse"] else _DECODER.raw_decode)(text, match.end())
        except (ValueError, RecursionError):
            at, failures = match.end(), failures + 1
        else:
            yield ".".join(filter(None, match.group("name", "key"))).removeprefix("window."), value


def _parse_call(text: str, at: int) -> tuple[Any, int]:
    string = _STRING.match(text, at)
    if string is None:
        raise ValueError("the string does not end")
    inner = _ESCAPE.sub(_as_json_escape, string[1] or string[2] or "")
    return parse_json(_DECODER.decode(f'"{inner}"')), string.end()


def _as_json_escape(match: re.Match[str]) -> str:
    if match[1]:
        return f"\\u00{match[1]}"
    return '\\"' if match[2] is None else match[0] if match[2] in '"\\/bfnrtu' else match[2]
