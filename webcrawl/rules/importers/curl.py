"""A cURL command, as a browser's "Copy as cURL" or a person writes it."""

import re
from typing import Any
from urllib.parse import unquote

from webcrawl.rules.bodies import FORM
from webcrawl.rules.errors import excerpt
from webcrawl.rules.importers.base import NotImportable, Pasted
from webcrawl.rules.importers.bash_words import split_bash
from webcrawl.rules.importers.cmd_words import is_cmd, split_cmd
from webcrawl.rules.importers.curl_body import JSON, read_body
from webcrawl.rules.importers.curl_options import Command, basic_auth, read_command
from webcrawl.rules.importers.literals import BRACE_PARAM, literal_url, literal_value
from webcrawl.rules.importers.naming import spider_name

_START = re.compile(r"(?:\s|#[^\n]*\n)*+(?:[$>] +)?(?=curl(?:\.exe)?(?:\s|\Z))", re.IGNORECASE)
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# The first are the client's to set. The last two would bring an empty 304.
_DROPPED = frozenset({
    "host", "authority", "content-length", "connection", "accept-encoding", "transfer-encoding", "te",
    "if-none-match", "if-modified-since",
})  # fmt: skip
_CREDENTIAL = re.compile("cookie|authorization|token|key|session", re.IGNORECASE)
_GLOB = re.compile(r"(?<!\\)(?:\[\w+-\w+(?::\d+)?\]|\{[^{}\",]*,[^{}\"]*\})")


class CurlImporter:
    def recognises(self, pasted: Pasted) -> bool:
        return bool(_START.match(pasted.text))

    def convert(self, pasted: Pasted, notes: list[str]) -> dict[str, Any]:
        command = read_command(_first_command(pasted.text, notes), notes)
        url = _take_url(command, notes)
        request = _request(command, notes)
        rules: dict[str, Any] = {"name": spider_name("", url)}
        if (escaped := literal_value(request)) != request:
            rules["params"] = {BRACE_PARAM: "{"}
            notes.append(f"Text such as {{page}} is written with the param {BRACE_PARAM}, so that it is sent as it is.")
        return rules | {"source": {"url": url, **escaped}, "extract": {"fields": {"url": "page:url"}}}


def _first_command(text: str, notes: list[str]) -> list[str]:
    text = _START.sub("", text, count=1)
    split = split_cmd if is_cmd(text) else split_bash
    first, *others = split(text, notes)
    if more := sum(bool(_START.match(words[0])) for words in others):
        notes.append(f"Only the first of {more + 1} commands was imported. Copy the one request that holds the data.")
    elif others:
        notes.append(f"The command ends before {excerpt(others[0][0], 20)}; the rest was left out.")
    if split is split_bash and any(re.search(r"\^[&|]", word) for word in first):
        notes.append("The command holds ^& or ^|. One version of Firefox adds that ^ by mistake: remove it if so.")
    return first[1:]


def _take_url(command: Command, notes: list[str]) -> str:
    if not command.urls:
        raise NotImportable("The command has no URL. Copy the whole command again.")
    typed = next((word for word in command.urls if re.match("https?://", word, re.IGNORECASE)), command.urls[0])
    if len(command.urls) > 1:
        notes.append("The command has several URLs or stray words. Only the first URL was imported.")
    if "globoff" not in command.switches:
        if _GLOB.search(typed):
            notes.append("curl's URL ranges and sets are not expanded. Use source.pagination or source.urls.")
        typed = re.sub(r"\\([][{}])", r"\1", typed)
    if "get" in command.switches and command.data:
        typed = typed.partition("#")[0]
        typed += ("&" if "?" in typed else "?") + "&".join(command.data)
        command.data = []
    url = literal_url(typed if re.match(r"[\w+.-]+:/", typed) else f"http://{typed}")
    if login := re.match(r"(\w+://)([^/]*)@", url):
        command.set_default_header("Authorization", basic_auth(unquote(login[2])))
        return login[1] + url[login.end() :]
    return url


def _request(command: Command, notes: list[str]) -> dict[str, Any]:
    is_multipart = bool(command.switches & {"form", "form-string"})
    if is_multipart:
        notes.append("The multipart body of -F was left out. Copy the request from a browser, which writes it out.")
    body = _body(command, notes)
    method = _method(command, bool(command.data) or is_multipart, notes)
    request: dict[str, Any] = {} if method == "GET" and not body else {"method": method}
    if headers := _headers(command, body, notes):
        request["headers"] = headers
    return request | body


def _body(command: Command, notes: list[str]) -> dict[str, Any]:
    if not command.data:
        return {}
    is_json = "json" in command.switches
    command.set_default_header("Content-Type", JSON if is_json else FORM)
    if is_json:
        command.set_default_header("Accept", JSON)
    return read_body(("" if is_json else "&").join(command.data), command.header("Content-Type") or "", notes)


def _method(command: Command, has_body: bool, notes: list[str]) -> str:
    method = command.method or ("HEAD" if "head" in command.switches else "POST" if has_body else "GET")
    if method in _METHODS:
        return method
    notes.append(f"The method {excerpt(method, 20)} became GET: rules send only {', '.join(_METHODS)}.")
    return "GET"


def _headers(command: Command, body: dict[str, Any], notes: list[str]) -> dict[str, str]:
    unwanted = set(_DROPPED)
    if dropped := [name for name in command.headers if name.lower() in _DROPPED]:
        notes.append(f"Headers that webcrawl sets itself or must not repeat were left out: {', '.join(dropped)}.")
    implied = JSON if "json" in body else FORM if "form" in body else None
    if command.data and (not body or command.header("Content-Type") == implied):
        unwanted.add("content-type")
    headers = {name: value for name, value in command.headers.items() if name.lower() not in unwanted}
    if secret := [name for name in headers if _CREDENTIAL.search(name)]:
        notes.append(f"Credentials in source.headers are not renewed when they expire: {', '.join(secret)}.")
    return headers
