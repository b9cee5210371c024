"""Reads curl's options into the request that they describe."""

import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from webcrawl.rules.errors import excerpt
from webcrawl.rules.importers.base import NotImportable
from webcrawl.rules.schema.base import HEADER_NAME

MAX_WORDS = 2000
_SHORT = {
    "A": "user-agent", "b": "cookie", "c": "cookie-jar", "C": "continue-at", "d": "data", "D": "dump-header",
    "e": "referer", "E": "cert", "f": "fail", "F": "form", "g": "globoff", "G": "get", "H": "header", "i": "include",
    "I": "head", "k": "insecure", "K": "config", "L": "location", "m": "max-time", "N": "no-buffer", "o": "output",
    "O": "remote-name", "r": "range", "s": "silent", "S": "show-error", "T": "upload-file", "u": "user",
    "U": "proxy-user", "v": "verbose", "w": "write-out", "x": "proxy", "X": "request", "#": "progress-bar",
}  # fmt: skip
_DATA = frozenset({"data", "data-ascii", "data-binary", "data-raw", "data-urlencode", "json"})
_AS_HEADER = {"user-agent": "User-Agent: ", "referer": "Referer: ", "oauth2-bearer": "Authorization: Bearer "}
_WITH_VALUE = _DATA | {
    *_AS_HEADER, "url", "request", "header", "cookie", "user", "form", "form-string", "cookie-jar", "continue-at",
    "dump-header", "cert", "key", "cacert", "capath", "config", "max-time", "connect-timeout", "output", "range",
    "upload-file", "proxy", "proxy-user", "proxy-header", "noproxy", "socks5", "socks5-hostname", "write-out", "retry",
    "retry-delay", "retry-max-time", "max-redirs", "resolve", "connect-to", "limit-rate", "interface", "ciphers",
    "unix-socket", "aws-sigv4", "url-query", "netrc-file", "tls-max",
}  # fmt: skip
# These change only what curl prints, or ask for what webcrawl does anyway.
_NO_EFFECT = frozenset({
    "compressed", "location", "silent", "show-error", "verbose", "include", "fail", "output", "remote-name", "basic",
    "write-out", "dump-header", "no-buffer", "progress-bar", "no-progress-meter", "http1.1",
})  # fmt: skip
_REASONS = {
    "insecure": "--insecure was left out: certificates are checked. Make sure that this site's is valid.",
    "max-time": "--max-time was left out. Set runtime.timeout instead.",
    "retry": "--retry was left out. Set runtime.retry_times instead.",
}


@dataclass
class Command:
    urls: list[str] = field(default_factory=list)
    method: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    data: list[str] = field(default_factory=list)
    switches: set[str] = field(default_factory=set)

    def header(self, name: str) -> str | None:
        return self.headers.get(self._spelling(name))

    def add_header(self, name: str, value: str) -> None:
        name = self._spelling(name)
        separator = "; " if name.lower() == "cookie" else ", "
        self.headers[name] = separator.join(filter(None, [self.headers.get(name), value]))

    def set_default_header(self, name: str, value: str) -> None:
        self.headers.setdefault(self._spelling(name), value)

    def _spelling(self, name: str) -> str:
        return next((known for known in self.headers if known.lower() == name.lower()), name)


def read_command(words: list[str], notes: list[str]) -> Command:
    """`words` are those after "curl"."""
    if len(words) > MAX_WORDS:
        raise NotImportable(f"The command has more than {MAX_WORDS:,} words. Copy a single request.")
    command = Command()
    for name, value in _options(iter(words)):
        if name == "url":
            command.urls.append(value)
        elif name == "request":
            command.method = value.upper()
        elif name in _DATA:
            command.data.append(_data(name, value))
        elif name in ("header", "cookie", "user", *_AS_HEADER):
            _add_header(command, _header_line(name, value), notes)
        elif name not in (*_NO_EFFECT, "get", "head", "globoff", "form", "form-string"):
            notes.append(_REASONS.get(name, f"The option {'--' if name[1:] else '-'}{name[:40]} was left out."))
        command.switches.add(name)
    return command


def basic_auth(credentials: str) -> str:
    return "Basic " + b64encode((credentials if ":" in credentials else f"{credentials}:").encode()).decode()


def _options(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            yield name, _next_word(words, word) if name in _WITH_VALUE and not equals else value
        elif word.startswith("-"):
            yield from _short_options(word, words)
        else:
            yield "url", word


def _short_options(word: str, words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """They may be joined, to each other and to a value: -sSLXPOST."""
    for after, letter in enumerate(word[1:], 2):
        name = _SHORT.get(letter, letter)
        if name in _WITH_VALUE:
            yield name, word[after:] or _next_word(words, word)
            return
        yield name, ""


def _next_word(words: Iterator[str], option: str) -> str:
    if (word := next(words, None)) is None:
        raise NotImportable(f"The command ends after {excerpt(option)}, which needs a value. Copy all of it again.")
    return word


def _names_a_file(option: str, value: str, remedy: str) -> NotImportable:
    return NotImportable(f"--{option} {excerpt(value)} names a file, and an import reads no files. {remedy}")


def _data(option: str, value: str) -> str:
    encodes = option == "data-urlencode"
    if option != "data-raw" and ("@" in value and "=" not in value if encodes else value.startswith("@")):
        raise _names_a_file(option, value, "Put its content in the command, after --data-raw.")
    if not encodes:
        return value
    name, _, content = value.partition("=") if "=" in value else ("", "", value)
    return f"{name}=" * bool(name) + quote(content, safe="")


def _header_line(option: str, value: str) -> str:
    if option == "cookie" and value and "=" not in value:
        raise _names_a_file(option, value, "Put the cookies in the command: -b 'name=value; other=value'.")
    if option == "header" and value.startswith("@"):
        raise _names_a_file(option, value, "Put each header in the command: -H 'Name: value'.")
    if option == "user":
        return f"Authorization: {basic_auth(value)}"
    return {"header": "", "cookie": "Cookie: ", **_AS_HEADER}[option] + value


def _add_header(command: Command, line: str, notes: list[str]) -> None:
    match = re.fullmatch(rf"({HEADER_NAME.pattern})(?::(.*)|;\s*)", line, re.DOTALL)
    if match is None:
        notes.append(f"The header {excerpt(line[:1] + line[1:].partition(':')[0], 30)} is not valid and was left out.")
    elif match[2] is None or match[2].strip():  # To curl, "Name;" is an empty header and "Name:" is none.
        command.add_header(match[1], (match[2] or "").strip())
