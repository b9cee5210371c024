"""Where a part stands in its record, and on its page."""

from itertools import islice

from webcrawl.rules.documents.html import own_text, visible_text
from webcrawl.rules.repair.parts import Part
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.suggest.kin import ancestors

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_CELLS = frozenset({"td", "dd", "li", "p"})


def is_wrapper(part: Part) -> bool:
    """`float` finds the right number in a whole card too, until a card has another number first."""
    if part.element is None or part.suffix:
        return False
    texts = sum(bool(own_text(node)) for node in islice(part.element.traverse(), 20) if node.is_element_node)
    return texts > 1 and not own_text(part.element)


def marking_tags(part: Part) -> frozenset[str]:
    line = [] if part.element is None else [part.element, *islice(ancestors(part.element), 6)]
    return frozenset("del" if node.tag in ("s", "strike") else node.tag or "" for node in line)


def heading_level(part: Part) -> str | None:
    line = [] if part.element is None else [part.element, *islice(ancestors(part.element), 2)]
    return next((node.tag for node in line if node.tag in _HEADINGS), None)


def nearness(part: Part, spot: Spot, old_part: Part, old_spot: Spot) -> float:
    new, old = spot.layout, old_spot.layout
    if not (new and old and part.element is not None and old_part.element is not None):
        return 0
    here, there = new.places.get(part.element.mem_id), old.places.get(old_part.element.mem_id)
    if here is None or there is None:
        return 0
    if _is_main_text(old_part, old_spot) and _is_main_text(part, spot):
        return 4
    # Where a text came or went, another may have moved into the field's place.
    if new.text_count == old.text_count and (here.route == there.route or here.rank == there.rank):
        return 1.0 * (here.route == there.route) + 1.5 * (here.rank == there.rank)
    if spot.heading and old_spot.heading and spot.heading.element is not None and old_spot.heading.element is not None:
        now = here.rank - new.places[spot.heading.element.mem_id].rank
        then = there.rank - old.places[old_spot.heading.element.mem_id].rank
        is_far = abs(now) > 30 and not part.label
        return 0 if abs(then) > 15 else -1 if is_far else max(0, 1 - abs(now - then) / 20)
    return 0


def is_in_a_teaser(part: Part, spot: Spot) -> bool:
    """One of several like it, far from the page's heading: about another article, or another product."""
    if spot.layout is None or spot.heading is None or spot.heading.element is None or part.element is None:
        return False
    here, heading = spot.layout.places.get(part.element.mem_id), spot.layout.places[spot.heading.element.mem_id]
    is_repeated = here is not None and spot.layout.kin_counts[here.kin] > 2
    return is_repeated and here is not None and abs(here.rank - heading.rank) > 25 and part.element.tag not in _CELLS


def is_main_link(part: Part, spot: Spot) -> bool:
    link = spot.main_link
    if link is None or part.element is None:
        return False
    return part.element.mem_id == link.mem_id if part.sort == "link" else part.text == visible_text(link)


def _is_main_text(part: Part, spot: Spot) -> bool:
    main = spot.layout and spot.layout.main_text
    if not main or part.element is None or len(part.text) < 60:
        return False
    nearby = [main, *islice(ancestors(main), 3), *(child for child in main.iter() if child.tag == "p")]
    return any(node.mem_id == part.element.mem_id for node in nearby)
