"""The selectors of a Web Scraper sitemap, and which runs inside which."""

from dataclasses import dataclass
from typing import Any

from webcrawl.rules.importers.base import NotImportable, text_at
from webcrawl.rules.importers.jquery import SELF

ROOT = "_root"
CONTAINERS = ("SelectorElement", "SelectorElementClick", "SelectorElementScroll")
LINKS = ("SelectorLink", "SelectorPopupLink")
MAX_VISITS = 2000


@dataclass(frozen=True, eq=False)
class Selector:
    id: str
    type: str
    css: str
    parents: tuple[str, ...]
    multiple: bool
    settings: dict[str, Any]

    def setting(self, key: str) -> str:
        return text_at(self.settings, key)

    def is_on(self, key: str) -> bool:
        return self.settings.get(key) not in (None, False, "", "0", "false")


class Graph:
    def __init__(self, entries: list[Any], notes: list[str]) -> None:
        self.selectors = [_read(entry) for entry in entries if isinstance(entry, dict) and text_at(entry, "id")]
        if len(self.selectors) < len(entries):
            notes.append("A selector that has no id was left out.")
        self._children: dict[str, list[Selector]] = {}
        for selector in self.selectors:
            for parent in selector.parents:
                self._children.setdefault(parent, []).append(selector)
        self._visited: set[Selector] = set()
        self._visits = 0

    def children(self, parent: str) -> list[Selector]:
        return [child for child in self._children.get(parent, []) if child.id != parent]

    def visit(self, selector: Selector) -> None:
        # A selector is written once for each way to it, and a small graph can have very many.
        self._visits += 1
        if self._visits > MAX_VISITS:
            raise NotImportable(f"The sitemap unfolds into more than {MAX_VISITS:,} selectors. Split it up.")
        self._visited.add(selector)

    def unvisited(self) -> list[str]:
        return [selector.id for selector in self.selectors if selector not in self._visited]

    def turns_page(self, selector: Selector, siblings: list[Selector]) -> bool:
        """A link to pages on which it runs again, or on which only what runs on this page does."""
        if selector.type not in LINKS:
            return selector.type == "SelectorPagination"
        children = set(self.children(selector.id))
        return selector.id in selector.parents or (bool(children) and children <= set(siblings))


def _read(entry: dict[str, Any]) -> Selector:
    css, parents = text_at(entry, "selector").strip(), entry.get("parentSelectors")
    names = parents if isinstance(parents, list) else [parents]
    return Selector(
        id=entry["id"],
        type=text_at(entry, "type"),
        css=SELF if css == "_parent_" else css,
        parents=tuple(dict.fromkeys(name for name in names if isinstance(name, str))),
        multiple=entry.get("multiple") in (True, "true"),
        settings=entry,
    )
