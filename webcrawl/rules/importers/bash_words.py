"""Splits text into commands and words as bash does, and expands nothing. `shlex` does not know `$'…'`."""

import re

from webcrawl.rules.importers.base import NotImportable
from webcrawl.rules.values import clean_text

_TOKEN = re.compile(
    r"""
      (?P<joint>\\[ \t]*\n|\\\Z)
    | (?P<gap>(?<=\s)\\[ ]+(?=-)|[ \t\r\xa0]+)  # A one-line input box turns a continuation into backslash and space.
    | (?P<comment>(?<!\S)\#[^\n]*)
    | (?P<end>[\n;&|]|(?:(?<=\s)\d)?>)
    | '(?P<single>[^']*)'
    | \$'(?P<ansi>(?:[^'\\]|\\.)*+)'
    | "(?P<double>(?:[^"\\]|\\.)*+)"
    | \\(?P<escaped>.)
    | (?P<bare>(?:[^ \t\r\n\xa0'"\\;&|>$]|\$(?!'))++)
    """,
    re.VERBOSE | re.DOTALL,
)
_ANSI_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U000[0-9a-fA-F]{5})|(.))", re.DOTALL)
_LETTERS = dict(zip("abefnrtv\\'\"?", "\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
_EXPANSION = re.compile(r"(?<!\\)(?:\$[A-Za-z_{(]|`)")


def split_bash(text: str, notes: list[str]) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    pieces: list[str] = []
    at = 0
    while at < len(text):
        if not (token := _TOKEN.match(text, at)):
            line = text.count("\n", 0, at) + 1
            raise NotImportable(f"A quote on line {line} is never closed. Copy the whole command again.")
        at, kind = token.end(), token.lastgroup or ""
        if kind in ("gap", "end"):
            commands[-1] += ["".join(pieces)] if pieces else []
            commands += [[]] if kind == "end" else []
            pieces = []
        elif kind not in ("joint", "comment"):
            pieces.append(_unquote(kind, token[kind], notes))
    commands[-1] += ["".join(pieces)] if pieces else []
    return [words for words in commands if words]


def _unquote(kind: str, text: str, notes: list[str]) -> str:
    if kind in ("double", "bare") and _EXPANSION.search(text):
        notes.append("Shell variables and $(…) are kept as text, not filled in. Put their values in the rules.")
    if kind == "double":
        return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", text)
    if kind == "ansi":
        # Firefox writes an emoji as its two UTF-16 halves.
        halves = _ANSI_ESCAPE.sub(_unescape, text).encode("utf-16", "surrogatepass")
        return clean_text(halves.decode("utf-16", "replace"))
    return text


def _unescape(match: re.Match[str]) -> str:
    """To bash `\\xe9` is a byte, but Firefox means the character é."""
    octal, hexadecimal, letter = match.groups()
    if letter:
        return _LETTERS.get(letter, match[0])
    return chr(int(octal, 8) if octal else int(hexadecimal[1:], 16))
