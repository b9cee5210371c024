"""The paths that a person might write for one part of a record."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.paths.table import Row
from webcrawl.rules.repair.parts import Part
from webcrawl.rules.repair.reading import Reader
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.suggest.field_paths import field_selector
from webcrawl.rules.suggest.kin import ancestors, children
from webcrawl.rules.suggest.labelled import line_rule
from webcrawl.rules.suggest.steps import cheapest, class_cost, quote, steps_for, tag_of


def paths_to(part: Part, spot: Spot, spots: list[Spot], reader: Reader) -> Iterator[str]:
    if part.element is None:
        yield re.sub(r"\[\d+\]", "[*]", part.path) if reader.takes_all else part.path
        return
    assert isinstance(spot.document, HtmlDocument) and spot.element is not None
    if part.lead:
        yield line_rule(part.element, part.lead)
        return
    suffix = part.suffix
    if "image" in reader.processors and part.element.tag == "img":
        suffix = ""
    elif reader.paths[0].endswith("::html"):
        suffix = "html"
    ending = f"::{suffix}" if suffix else ""
    if suffix == "own-text" and (label := next(children(part.element), None)) is not None and part.label:
        yield f"{tag_of(part.element)}:has(> {tag_of(label)}:contains({quote(visible_text(label))})){ending}"
    if isinstance(spot.node, Row):
        yield from (f"column:{name}{ending}" for name in _columns_of(part.element, spot.node))
    records = [one.element for one in spots if one.document is spot.document and one.element is not None]
    wanted = _with_its_like(part.element, spot) if reader.takes_all else [part.element]
    if selector := field_selector(spot.document, records, wanted, many=reader.takes_all):
        yield selector + ending
    # The best selector for this page may fail on the next one.
    steps = [step for step, _ in cheapest(steps_for(part.element), 2)]
    yield from (step + ending for step in steps)
    for above in islice(ancestors(part.element), 2):
        if above.mem_id == spot.element.mem_id or above.tag == "body":
            break
        named = (step for step, _ in cheapest(steps_for(above), 3) if not step.isalnum())
        yield from (f"{start} {steps[0]}{ending}" for start in islice(named, 1))


def _columns_of(element: LexborNode, row: Row) -> Iterator[str]:
    line = {node.mem_id for node in (element, *ancestors(element))}
    for name, index in row.columns.items():
        if (cell := row.cell(index)) and cell.mem_id in line:
            yield str(index + 1) if re.search(r"^column_\d|[|'\"()\[\]]|::", name) else name


def _with_its_like(element: LexborNode, spot: Spot) -> list[LexborNode]:
    assert spot.layout is not None
    places, kin = spot.layout.places, spot.layout.places[element.mem_id].kin
    return [spot.layout.elements[key] for key, place in places.items() if place.kin == kin][:8]


def frailty(path: str, *, in_record: bool = False) -> float:
    """How likely a path is to fail on the site's other pages, or at its next build."""
    if path.startswith(("jsonld:", "meta[", "link[")) or path == "title":
        return 1.5
    if path.startswith("column:"):
        return 0.0
    if path.startswith("//"):
        return 3.0
    selector = re.sub(r'"[^"]*"|::.*', "", path)
    generated = sum((class_cost(name) or 9) > 3 for name in re.findall(r"\.([\w\\-]+)", selector))
    is_bare = not re.search(r"[.#\[:]|\b(?:h1|time|article)\b", selector) and not (in_record and " " in selector)
    is_bare &= not (in_record and re.fullmatch(r"h\d|img", selector))
    return (
        2 * len(re.findall(r":(?:nth|first)-", selector))
        + 2 * generated
        + (1.6 if in_record else 3) * is_bare
        + len(selector) / 40
    )
