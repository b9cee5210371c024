"""Whether an answer is a block page: a known one, or the one that `blocked_when` describes."""

from collections.abc import Mapping

from webcrawl.rules.challenges import challenge_in
from webcrawl.rules.documents import open_document, sniff
from webcrawl.rules.documents.base import Kind, Reading
from webcrawl.rules.errors import ConversionError, PageError, SettingError
from webcrawl.rules.interface import Response
from webcrawl.rules.paths.base import Path, Scope
from webcrawl.rules.paths.compiler import compile_path

_KINDS: tuple[Kind, ...] = ("html", "json", "xml")


class BlockTest:
    def __init__(self, path: str | None = None, reading: Reading | None = None) -> None:
        """Raises SettingError."""
        self.is_off = path == "false"
        self.reading = reading or Reading()
        self.paths: dict[Kind, Path] = {}
        errors = []
        for kind in _KINDS if path and not self.is_off else ():
            try:
                self.paths[kind] = compile_path(path or "", Scope.whole(kind))
            except SettingError as error:
                errors.append(error)
        if errors and not self.paths:
            raise errors[0]

    def __call__(self, url: str, status: int, headers: Mapping[str, str], body: bytes) -> str:
        if self.is_off or 300 <= status < 400:
            return ""
        if self.paths and self.matches(Response(url, body, headers.get("Content-Type", ""), 0.0)):
            return "the page that source.blocked_when describes"
        return challenge_in(status, headers, body)

    def matches(self, response: Response) -> bool:
        try:
            if (path := self.paths.get(kind := sniff(response))) is None:
                return False
            document = open_document(response, kind, self.reading)
            nodes = path.nodes(document, document.root)
        except (PageError, ConversionError):
            return False
        return any(nodes) if kind == "json" else bool(nodes)  # APIs send "blocked": false, or "error": null.
