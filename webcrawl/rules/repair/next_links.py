"""Mends the paths that lead to a list's next page."""

from collections.abc import Iterator
from typing import Any

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.errors import Location
from webcrawl.rules.repair.likeness import name_words
from webcrawl.rules.repair.outcome import Example
from webcrawl.rules.repair.reading import Reader, bare_path
from webcrawl.rules.repair.sections import Finding
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.repair.verdicts import Broken, Found, Verdict
from webcrawl.rules.schema import FieldRules, Pagination
from webcrawl.rules.suggest.api_paging import json_pagination
from webcrawl.rules.suggest.next_links import find_next_link
from webcrawl.rules.suggest.next_selectors import lasting_selector
from webcrawl.rules.suggest.page_urls import Step, step_between, target_of


def examine_paging(paging: Pagination, at: Location, before: list[Spot], after: list[Spot]) -> Iterator[Finding]:
    for key, text in (("selector", paging.selector), ("path", paging.path), ("while", paging.while_)):
        if text:
            is_link = paging.type == "next_link" and key != "while"
            label = "The next link" if is_link else "The cursor" if key == "path" else "The sign of more pages"
            if verdict := _Sign(key, text, is_link).verdict(before, after):
                yield Finding((*at, key), label, bare_path(text), verdict)


class _Sign:
    def __init__(self, key: str, text: str, is_link: bool) -> None:
        self.key, self.is_link = key, is_link
        self.rules = FieldRules(path=[text], processors=["abs_url"] if is_link else [])

    def read(self, page: Spot, path: str | None = None) -> Any:
        sighting = Reader(self.rules, page.scope, path).read(page)
        return sighting and sighting.value

    def verdict(self, before: list[Spot], after: list[Spot]) -> Verdict:
        earlier = {page.url: self.read(page) for page in before}
        if not any(earlier.values()):
            return None
        goals = {page: goal for page in after if (goal := self._goal(page, earlier.get(page.url)))}
        wrong = [page for page in goals if self._is_wrong(page, goals[page], earlier.get(page.url))]
        if not wrong:
            is_lost = all(self.read(page) is None for page in after) and any(earlier.get(page.url) for page in after)
            reason = "It now finds nothing, and the new pages show no other way on. The list may have become shorter."
            return Broken(reason) if is_lost else None
        for path in dict.fromkeys(path for page in wrong for path in self._paths(page, goals[page])):
            if all(self.read(page, path) == goal for page, goal in goals.items()):
                examples = [Example(p.url, earlier.get(p.url), self.read(p), goal) for p, goal in goals.items()]
                is_same = any(one.before == one.mended for one in examples)
                why = "It leads to the same page as before." if is_same else "The page marks it as the way on."
                return Found(path, ["The old path no longer leads to the next page.", why], examples)
        return Broken("It no longer leads to the next page, and only its position tells the new link from others.")

    def _is_wrong(self, page: Spot, goal: Any, was: Any) -> bool:
        now = self.read(page)
        if now is None or now == goal or not self.is_link:
            return now is None
        return goal == was and step_between(page.url, now) is not Step.NEXT

    def _goal(self, page: Spot, was: Any) -> Any:
        """What the path should read on a new page."""
        document = page.document
        if not isinstance(document, HtmlDocument):
            return next((value for path in self._paths(page, None) if (value := self.read(page, path))), None)
        if not self.is_link:
            return None
        if was and any(target_of(document, link) == was for link in document.root.css("a[href], link[rel=next]")):
            return was
        link = find_next_link(document)
        return link and target_of(document, link)

    def _paths(self, page: Spot, goal: Any) -> Iterator[str]:
        document = page.document
        if isinstance(document, HtmlDocument):
            links = [find_next_link(document), *document.root.css("a[href], link[rel=next]")]
            leading = [link for link in links if link and target_of(document, link) == goal]
            yield from filter(None, (lasting_selector(document, link) for link in leading[:4]))
        elif document.kind == "json":
            key = bare_path(self.rules.path[0]).rpartition(".")[2]
            outer = [part for part in page.parts if "[" not in part.path]
            moved = [part.path for part in outer if part.key.rpartition(".")[2] == key]
            yield from moved if len(moved) == 1 else []
            was = self.read(page.twin) if page.twin else None
            known = {part.path for part in page.twin.parts} if page.twin else set()
            renamed = [
                part.path
                for part in outer
                if part.raw == was and part.path not in known and (len(part.text) > 5 or part.names & name_words(key))
            ]
            yield from renamed if len(renamed) == 1 else []
            guess = json_pagination(document) or {}
            yield from filter(None, [guess.get("selector" if self.is_link else self.key)])
