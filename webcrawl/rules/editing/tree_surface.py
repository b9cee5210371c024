"""Pointing at the values of a JSON or XML document, drawn as a tree."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from html import escape
from itertools import islice
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.editing.field_text import FieldText
from webcrawl.rules.editing.surface import MAX_PARTS, Ids, Surface, free_name
from webcrawl.rules.paths.base import Path
from webcrawl.rules.paths.json import JsonPath
from webcrawl.rules.values import as_text, clean_text, dump_json

MAX_CHILDREN = 200
MAX_DEPTH = 30
_LINK = re.compile(r"https?://|[/?]")


@dataclass(slots=True)
class _Part:
    parent: int | None
    name: str | int
    node: Any
    children: list[int] = field(default_factory=list)


class TreeSurface(Surface):
    def __init__(self, document: Document) -> None:
        self.document = document
        self.parts: list[_Part] = []
        self.is_cut = False
        self._add(None, self._root_name(), document.root, 0)
        self.size = len(self.parts)
        self.ids = {
            id(part.node): n for n, part in enumerate(self.parts) if not isinstance(part.node, str | int | float | None)
        }

    def _root_name(self) -> str:
        raise NotImplementedError

    def _children(self, node: Any) -> Iterable[tuple[str | int, Any]]:
        raise NotImplementedError

    def _text(self, node: Any) -> str:
        raise NotImplementedError

    def _is_repeated(self, part: int) -> bool:
        raise NotImplementedError

    def _path(self, parts: list[int], *, relative: bool, every: bool) -> str:
        raise NotImplementedError

    def _add(self, parent: int | None, name: str | int, node: Any, depth: int) -> int:
        number, part = len(self.parts), _Part(parent, name, node)
        self.parts.append(part)
        for count, (inner_name, inner) in enumerate(islice(self._children(node), MAX_CHILDREN + 1)):
            if count == MAX_CHILDREN or depth == MAX_DEPTH or len(self.parts) == MAX_PARTS:
                self.is_cut = True
                break
            part.children.append(self._add(number, inner_name, inner, depth + 1))
        return number

    def render(self, asset_url: Callable[[str], str]) -> str:
        def draw(number: int) -> str:
            part = self.parts[number]
            label = f"<b>{escape(str(part.name)[:200])}</b> <span>{escape(self._text(part.node)[:500])}</span>"
            return f'<div data-wc="{number}">{label}{"".join(map(draw, part.children))}</div>'

        return clean_text(f'<!doctype html><html class="wc-tree"><head></head><body>{draw(0)}</body></html>')

    def id_of(self, node: Any) -> int | None:
        return self.ids.get(id(node))

    def parent(self, part: int) -> int | None:
        return self.parts[part].parent

    def find(self, text: str) -> list[int]:
        texts = [self._text(part.node).casefold() for part in self.parts]
        return sorted((n for n, found in enumerate(texts) if text.casefold() in found), key=lambda n: len(texts[n]))

    def enclosing_record(self, part: int) -> int | None:
        return next(
            (above for above in self.lineage(part) if self.parts[above].children and self._is_repeated(above)), None
        )

    def record_path(self, include: Ids, exclude: Ids) -> str | None:
        return None if exclude else self._path(list(self.lineage(include[-1]))[::-1], relative=False, every=True)

    def field_path(self, records: Ids, include: Ids, exclude: Ids, *, many: bool) -> str | None:
        paths = set()
        for part in include:
            upwards = list(self.lineage(part))
            top = next((at for at, above in enumerate(upwards) if above in records), len(upwards) - 1)
            paths.add(self._path(upwards[:top][::-1], relative=True, every=many) if top else ":scope")
        return None if exclude or len(paths) > 1 else paths.pop()

    def guess_field(self, parts: Ids, taken: Collection[str]) -> tuple[str, FieldText]:
        names = (self.parts[part].name for part in self.lineage(parts[0]))
        name = re.sub(r"\W+", "_", next(name for name in names if isinstance(name, str))).strip("_")
        return free_name(clean_text(name) or "value", taken), FieldText("")

    def pagination(self, part: int) -> dict[str, Any] | None:
        path, text = self.field_path([], [part], [], many=False), self._text(self.parts[part].node)
        if self.parts[part].children:
            return None
        if _LINK.match(text) or "href" in self.attributes(part):
            return {"type": "next_link", "selector": path}
        name = re.sub(r"^next_?", "", str(self.parts[part].name), flags=re.IGNORECASE) or "cursor"
        return {"type": "cursor", "path": path, "param": name[0].lower() + name[1:]}


class JsonSurface(TreeSurface):
    def _root_name(self) -> str:
        return "$"

    def _children(self, node: Any) -> Iterable[tuple[str | int, Any]]:
        return node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()

    def _text(self, node: Any) -> str:
        return (
            ""
            if isinstance(node, dict)
            else f"[{len(node):,}]"
            if isinstance(node, list)
            else as_text("null" if node is None else node)
        )

    def _is_repeated(self, part: int) -> bool:
        return isinstance(self.parts[part].name, int)

    def _path(self, parts: list[int], *, relative: bool, every: bool) -> str:
        path = ""
        for name in [self.parts[part].name for part in (parts if relative else parts[1:])]:
            if isinstance(name, int):
                path += "[*]" if every else f"[{name}]"
            else:
                path += f".{name}" if re.fullmatch(r"\w+", name) else f"[{dump_json(clean_text(name))}]"
        return f"${path}"

    def matches(self, path: Path, node: Any) -> list[int]:
        """By the path's steps: equal values are one object, so a value does not tell where it was."""
        start = self.id_of(node)
        if not isinstance(path, JsonPath) or path.query or start is None:
            return []
        found = [start]
        for step in path.steps:
            found = [n for part in found for n in self.parts[part].children if step in (None, self.parts[n].name)]
        return found


class XmlSurface(TreeSurface):
    def _root_name(self) -> str:
        return _as_written(self.document.root.tag)

    def _children(self, node: Any) -> Iterable[tuple[str | int, Any]]:
        return ((_as_written(child.tag), child) for child in node.iterchildren("*"))

    def _text(self, node: Any) -> str:
        return " ".join([(node.text or "").strip(), *(f'{_as_written(k)}="{v}"' for k, v in node.items())]).strip()

    def attributes(self, part: int) -> list[str]:
        return [_as_written(name) for name in self.parts[part].node.attrib if "/" not in name]

    def _twins(self, part: int) -> list[int]:
        parent, name = self.parts[part].parent, self.parts[part].name
        return [part] if parent is None else [n for n in self.parts[parent].children if self.parts[n].name == name]

    def _is_repeated(self, part: int) -> bool:
        return len(self._twins(part)) > 1

    def _path(self, parts: list[int], *, relative: bool, every: bool) -> str:
        places = [0 if every else self._twins(part).index(part) for part in parts]
        steps = (f"/{self.parts[n].name}" + (f"[{at + 1}]" if at else "") for n, at in zip(parts, places, strict=True))
        return "." * relative + "".join(steps)


def _as_written(name: str) -> str:
    return name.lstrip("{").replace("}", ":")
