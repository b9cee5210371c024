"""JSONPath. Plain steps are walked here, since nearly every field is one; the rest goes to a library."""

import re
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import ConversionError, SettingError
from webcrawl.rules.paths.base import Path
from webcrawl.rules.values import clean

_STEP = re.compile(r"""\.(?P<key>[\w@$-]+)|\[(?:(?P<index>-?\d{1,9})|'(?P<a>[^'\\]*)'|"(?P<b>[^"\\]*)"|\*)\]|\.\*""")
_EVERY = None


class JsonPath(Path):
    gives = "json"

    def __init__(self, text: str, *, lax: bool = False) -> None:
        """With `lax`, a list stands for each of its elements and a lone value for a list of one, as in JSON-LD."""
        self.text = text
        self.lax = lax
        self.steps: list[str | int | None] = []
        self.query: Any = None
        self.key: str | None = None
        if text in (":scope", "$"):
            return
        explicit = text.startswith(("$.", "$["))
        rest = text[1:] if explicit else text if text.startswith("[") else f".{text}"
        at = 0
        while match := _STEP.match(rest, at):
            name = next((name for name in match.group("key", "a", "b") if name is not None), _EVERY)
            self.steps.append(int(match["index"]) if match["index"] else name)
            at = match.end()
        if at < len(rest):
            if not explicit and not (self.steps and rest[at] == "["):
                raise SettingError(f"{text!r} is not a JSON path. Write it like data.items[0].name, or $['odd key'].")
            from webcrawl.rules.paths.json_queries import compile_query

            self.query = compile_query("$" + rest, text)
        elif len(self.steps) == 1 and isinstance(self.steps[0], str):
            self.key = self.steps[0]

    def _matches(self, node: Any) -> list[Any]:
        if self.query is None:
            return _walk(node, self.steps, self.lax)
        if not isinstance(node, list | dict):  # The library would parse a text as JSON.
            return []
        try:
            found: list[Any] = self.query.findall(node)
        except MemoryError:
            raise
        except Exception as error:
            raise ConversionError(f"The path {self.text!r} failed: {error}") from error
        return found

    def is_missing(self, node: Any) -> bool:
        """Whether the place that should hold the matches is absent, as opposed to empty."""
        plain = self.steps[: self.steps.index(_EVERY)] if _EVERY in self.steps else self.steps
        return not _walk(node, plain, self.lax)

    def nodes(self, document: Document, node: Any) -> list[Any]:
        found = self._matches(node)
        if len(found) == 1 and isinstance(found[0], list) and self.query is None and self.steps[-1:] != [_EVERY]:
            found = found[0]
        return [match for match in found if match is not None]

    def all(self, document: Document, node: Any) -> list[Any]:
        return [clean(match) for match in self.nodes(document, node)]

    def first(self, document: Document, node: Any) -> Any:
        if self.key is not None and type(node) is dict:
            return clean(node.get(self.key))
        found = self._matches(node)
        return clean(found[0]) if found else None

    def firsts(self, document: Document, nodes: list[Any]) -> list[Any]:
        if self.key is None or set(map(type, nodes)) != {dict}:
            return super().firsts(document, nodes)
        values: list[Any] = clean([node.get(self.key) for node in nodes])
        return values


def _walk(node: Any, steps: list[str | int | None], lax: bool) -> list[Any]:
    found = [node]
    for step in steps:
        current, found = found, []
        for value in current:
            if isinstance(step, str):
                if isinstance(value, dict):
                    if step in value:
                        found.append(value[step])
                elif lax and isinstance(value, list):
                    found += [element[step] for element in value if isinstance(element, dict) and step in element]
                elif step.isdecimal() and len(step) < 10 and isinstance(value, list):
                    found += value[int(step) : int(step) + 1]
            elif isinstance(value, list):
                found += value if step is None else value[step : step + 1 or None]
            elif lax:
                found += [value] if not step else []
            elif step is None and isinstance(value, dict):
                found += value.values()
    return found
