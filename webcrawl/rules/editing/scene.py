"""One step's rules laid over one of its pages: which parts are records, and which are each field."""

from functools import cached_property
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.editing.field_text import FieldText
from webcrawl.rules.editing.html_surface import HtmlSurface
from webcrawl.rules.editing.surface import Surface
from webcrawl.rules.editing.tree_surface import JsonSurface, XmlSurface
from webcrawl.rules.errors import ConversionError, PageError, SettingError
from webcrawl.rules.paths.base import Scope
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.schema import FieldRules
from webcrawl.rules.steps import Step

MAX_RECORDS = 300


def surface_of(document: Document) -> Surface:
    if isinstance(document, HtmlDocument):
        return HtmlSurface(document)
    return JsonSurface(document) if document.kind == "json" else XmlSurface(document)


class Scene:
    def __init__(self, step: Step, surface: Surface) -> None:
        self.step = step
        self.surface = surface
        self.document = document = surface.document
        self.nodes: list[Any] = []
        self.is_list = False
        self.scope = Scope.whole(document.kind)
        if step.can_read(document.kind):
            extractor = step.reader(document.kind)[0]
            self.is_list = not extractor.is_one_record(document)
            if extractor.selector:
                self.scope = Scope(document.kind, extractor.selector.gives, in_record=True)
            try:
                self.nodes = extractor.find_nodes(document)
            except PageError:  # The preview reports it, and the page is still there to point at.
                self.nodes = []
        self.texts = {name: FieldText.of(rules) for name, rules in step.extract.fields.items()}

    @cached_property
    def records(self) -> dict[int, Any]:
        """The nodes of the records that are drawn, by part. Empty if the page is one record."""
        found = ((self.surface.id_of(node), node) for node in self.nodes[:5000] if self.is_list)
        return {part: node for part, node in found if part is not None}

    def with_records(self, selector: str) -> "Scene":
        """As it will be once the step has this record selector."""
        scene = Scene(self.step, self.surface)
        path = compile_path(selector, self.scope)
        scene.nodes, scene.is_list = path.nodes(self.document, self.document.root), True
        scene.scope = Scope(self.document.kind, path.gives, in_record=True)
        return scene

    def record_around(self, part: int) -> int | None:
        return next((above for above in self.surface.lineage(part) if above in self.records), None)

    def matches(self, text: FieldText | None) -> list[list[int]]:
        """For each of the first records, the parts that a field reads."""
        if text is None or text.selector == "page:url":
            return []
        of_page = text.selector.startswith("page:")
        try:
            path = compile_path(
                text.selector.removeprefix("page:"), Scope.whole(self.document.kind) if of_page else self.scope
            )
            nodes = [self.document.root] if of_page else self.nodes[:MAX_RECORDS]
            found = [self.surface.matches(path, node)[: 50 if text.is_list else 1] for node in nodes]
        except (SettingError, ConversionError):
            return []
        return found * min(len(self.nodes), MAX_RECORDS) if of_page else found

    def parts_of(self, name: str) -> list[int]:
        return [part for parts in self.matches(self.texts.get(name)) for part in parts]

    def next_link(self) -> list[int]:
        rules = self.step.pagination
        if not rules or not (text := rules.selector or rules.path):
            return []
        found = self.matches(FieldText.of(FieldRules(path=[f"page:{text}"])))
        return found[0] if found else []
