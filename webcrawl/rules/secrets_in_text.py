"""Finds credentials inside one text: a URL, a header's value, a comment."""

import re
from collections.abc import Set
from urllib.parse import unquote_plus

from webcrawl.rules.placeholders import names_in

REDACTED = "REDACTED"

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Whole words where a part would also match "keyword", "author" or "design".
_SECRET_WORD = re.compile(
    r".*(token|secret|passw|passphrase|signature|session|sessid|credential|cookie|csrf|xsrf|apikey).*"
    r"|.*keys?|[ox]?auth(?!or(?!i[sz])).*|sig|sign|sid|pwd|pass|jwt|bearer"
)
_SCHEME = re.compile(r"\W*((Bearer|Basic|Token) )?")
# The second form is a database URI whose password holds an unescaped / ? or #.
_LOGIN = re.compile(r"(?<=://)(?:[^/?#\s]*|[^/?#\s:@\[]*:(?!\d+[/?#]|\{)[^@\s]{0,500}+)(?=@)")
_PARAMETER_NAME = r"(?:[?&;#]|\A)([\w.%\[\]-]{1,100})="
_VALUE_END = re.compile(r"[&#\s]")
_JSON_ENTRY = re.compile(r'"([\w.-]{1,100})"\s*:\s*"((?:[^"\\]|\\.)*+)"')
_HOOK_PATH = re.compile(r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|/bot/v2/hook/)([^\s?#]+)")
# A setting that was commented out, or one word after a label. Other sentences are left alone.
_SETTING = re.compile(r"""\A[#\s-]+["']?([\w-]+)["']?: +(?=\S)|(?<=\s)([\w-]+): +(?=(?:Bearer |Basic )?\S+\s*\Z)""")


def names_a_secret(name: str) -> bool:
    return any(_SECRET_WORD.fullmatch(word.lower()) for word in _WORD.findall(name))


class Scrubber:
    """Leaves placeholders in place, since paging needs them, and remembers which ones stood in a secret."""

    def __init__(self, placeholders: Set[str]) -> None:
        self.placeholders = placeholders
        self.in_secrets: set[str] = set()

    def whole(self, text: str) -> str:
        names = {name for name in names_in(text) if name in self.placeholders or name.startswith("secret.")}
        if not names:
            return text and REDACTED
        self.in_secrets |= names
        pieces = re.split(f"({'|'.join(re.escape(f'{{{name}}}') for name in names)})", text)
        return "".join(p if index % 2 or _SCHEME.fullmatch(p) else REDACTED for index, p in enumerate(pieces))

    def logins(self, text: str) -> str:
        return _LOGIN.sub(lambda login: self.whole(login[0]), text)

    def parts(self, text: str) -> str:
        """Logins and secret parameters in URLs, and secret entries in JSON that is written as text."""
        text = _HOOK_PATH.sub(lambda hook: hook[1] + self.whole(hook[2]), self.logins(text))
        return _JSON_ENTRY.sub(self._entry, self._parameters(text))

    def comment(self, text: str) -> str:
        text = self.parts(text)
        for setting in _SETTING.finditer(text):
            if (name := setting[1] or setting[2]) != "key" and names_a_secret(name):
                return text[: setting.end()] + REDACTED
        return text

    def _parameters(self, text: str) -> str:
        pieces, at = [], 0
        for name in re.finditer(_PARAMETER_NAME, text):
            if name.start() >= at and names_a_secret(unquote_plus(name[1])):
                end = found.start() if (found := _VALUE_END.search(text, name.end())) else len(text)
                pieces += [text[at : name.end()], self.whole(text[name.end() : end])]
                at = end
        return "".join([*pieces, text[at:]])

    def _entry(self, entry: re.Match[str]) -> str:
        if not names_a_secret(entry[1]):
            return entry[0]
        return f'{entry.string[entry.start() : entry.start(2)]}{self.whole(entry[2])}"'
