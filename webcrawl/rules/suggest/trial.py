"""Runs a guess through the engine's own extractor, so that nothing is proposed that would not work."""

from dataclasses import dataclass
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import PageError
from webcrawl.rules.extractor import Extractor
from webcrawl.rules.paths.base import Scope
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.problems import Problems
from webcrawl.rules.schema import Extract


@dataclass(frozen=True)
class Trial:
    count: int
    rows: list[dict[str, Any]]
    """The first few."""


def compile_extract(document: Document, extract: dict[str, Any]) -> Extractor | None:
    problems = Problems()
    extractor = Extractor(Extract.model_validate(extract), document.kind, (), problems)
    return extractor if extractor.fields and not problems else None


def try_extract(document: Document, extract: dict[str, Any], *, rows: int = 3) -> Trial | None:
    """None if the section does not compile or finds nothing."""
    if (extractor := compile_extract(document, extract)) is None:
        return None
    try:
        nodes = extractor.find_nodes(document)
    except PageError:
        return None
    return Trial(len(nodes), extractor.read_rows(document, nodes[:rows], {}, [])) if nodes else None


def try_field(document: Document, rule: str) -> Any:
    trial = try_extract(document, {"fields": {"value": rule}}, rows=1)
    return trial.rows[0]["value"] if trial else None


def first_node(document: Document, selector: str) -> Any:
    return next(iter(compile_path(selector, Scope.whole(document.kind)).nodes(document, document.root)), None)
