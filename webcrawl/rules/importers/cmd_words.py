"""Splits what browsers write for Windows cmd into commands and words.

It undoes the browsers' escaping, which is not always what cmd would do: they put carets inside plain quotes too.
"""

import re

from webcrawl.rules.importers.base import NotImportable

# Stands for a line break inside a value while the others still end commands. Imported text holds no NUL.
_BREAK = "\0"
_CARET = re.compile(r"\^(?:(?P<newline>\n\n)|[ \t]*\n|\Z|(?P<character>.))")
_TOKEN = re.compile(
    r'(?P<end>[\n&|>])|[ \t\r\xa0][ \t\r\xa0\0]*|(?P<word>(?:"(?:[^"\\]|\\.|"")*+"|\\"|[^ \t\r\n\xa0&|>"])++)',
    re.DOTALL,
)
_PIECE = re.compile(r'"((?:[^"\\]|\\.|"")*+)"|\\(")', re.DOTALL)
_ESCAPE = re.compile(r'\\([\\"])|"(")')
_TELLING = re.compile(r"""(?P<cmd>\^"|\^[ \t]*\n)|(?P<bash>'|\\[ \t]*\n)|"(?:[^"\\]|\\.)*+"?""", re.DOTALL)
_ONLY_IN_CMD = re.compile(r'\^[^\w\s]|"%"|[^\s\\]""|\A\s*curl\.exe')


def is_cmd(text: str) -> bool:
    """The first quote or line ending that only one shell uses decides."""
    shell = next((token.lastgroup for token in _TELLING.finditer(text) if token.lastgroup), None)
    return shell == "cmd" if shell else bool(_ONLY_IN_CMD.search(text))


def split_cmd(text: str, notes: list[str]) -> list[list[str]]:
    if any(caret["character"] == " " for caret in _CARET.finditer(text)):
        notes.append(
            "Chrome's cmd form has replaced non-ASCII characters with spaces, and they cannot be recovered. "
            'Use "Copy as cURL (bash)" instead.'
        )
    text = _CARET.sub(lambda caret: _BREAK if caret["newline"] else caret["character"] or "", text)
    commands: list[list[str]] = [[]]
    at = 0
    while at < len(text):
        if not (token := _TOKEN.match(text, at)):
            raise NotImportable("A quote is never closed. Copy the whole command again.")
        at = token.end()
        if token["end"]:
            commands.append([])
        elif token["word"]:
            commands[-1].append(_PIECE.sub(_unquote, token["word"]).replace(_BREAK, "\n"))
    return [words for words in commands if words]


def _unquote(piece: re.Match[str]) -> str:
    return piece[2] or _ESCAPE.sub(r"\1\2", piece[1])
