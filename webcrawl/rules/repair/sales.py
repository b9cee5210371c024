"""Keeps a new path off crossed-out prices, which are often marked up like the current ones and come first."""

from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.repair.reading import Reader
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.suggest.kin import ancestors


def striking_tag(element: LexborNode | None) -> str | None:
    """Of what crosses the element out."""
    line = (element, *islice(ancestors(element), 3)) if element is not None else ()
    return next((node.tag for node in line if node.tag in ("del", "s", "strike")), None)


def past_former_prices(path: str, reader: Reader, spots: list[Spot]) -> str:
    """`reader` reads by `path`. A path that meets nothing crossed out, or nothing else, stays as it is."""
    if path.startswith(("/", "column:")) or "," in path:
        return path
    tags = {striking_tag(sighting.part.element) for spot in spots if (sighting := reader.read(spot))}
    if None not in tags:
        return path
    selector, mark, ending = path.partition("::")
    return selector + "".join(f":not({tag}, {tag} *)" for tag in sorted(filter(None, tags))) + mark + ending
