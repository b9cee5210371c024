"""Selectors that might match the records of a redesigned list."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.repair.parts import json_nodes
from webcrawl.rules.repair.spots import Spot, own_texts
from webcrawl.rules.suggest.field_paths import field_selector
from webcrawl.rules.suggest.json_records import path_text, short
from webcrawl.rules.suggest.kin import ancestors, likes_of, spread
from webcrawl.rules.suggest.lists import find_lists
from webcrawl.rules.suggest.matching import by_id
from webcrawl.rules.suggest.page_paths import unique_selector
from webcrawl.rules.suggest.record_paths import record_selector, selector_for_all
from webcrawl.rules.suggest.structured import embedded_guesses, jsonld_guesses


def by_values(parent: Spot, parents: list[Spot], before: list[Spot]) -> Iterator[str]:
    """For the elements that show the old records again."""
    if parent.layout is None:
        return
    owners = own_texts(before)
    groups: dict[int, dict[Spot, LexborNode]] = defaultdict(dict)
    shown: dict[Spot, list[tuple[str, LexborNode]]] = defaultdict(list)
    for part in parent.layout.parts:
        if part.element is not None and len(part.folded) > 2 and (owner := owners.get(part.folded)):
            groups[parent.layout.places[part.element.mem_id].kin].setdefault(owner, part.element)
            shown[owner].append((part.folded, part.element))
    tried = set[frozenset[int]]()
    for group in sorted(groups.values(), key=len, reverse=True)[:10]:
        if len(tried) == 4:
            break
        holders = Counter(above.mem_id for element in group.values() for above in islice(ancestors(element), 14))
        sample = spread(list(group.items()), 6)
        cards = [_card(element, shown[owner], holders, parent) for owner, element in sample]
        if (key := frozenset(by_id(cards))) not in tried:
            tried.add(key)
            yield from _selectors(cards, parent, parents)


def _card(anchor: LexborNode, shown: list[tuple[str, LexborNode]], holders: Counter[int], parent: Spot) -> LexborNode:
    """Of the elements around a value, the one that holds most of its record and none of the others."""
    line = [anchor]
    for above in islice(ancestors(anchor), 12):
        if holders[above.mem_id] > 1 or above.tag == "body" or above.mem_id == parent.node.mem_id:
            break
        line.append(above)
    held: dict[int, set[str]] = defaultdict(set)
    for text, element in shown[:40]:
        for node in (element, *islice(ancestors(element), 12)):
            held[node.mem_id].add(text)
    is_alone = max(holders.values(), default=1) == 1
    repeated = [node for node in line if len(likes_of(node, limit=30)) > 1] if is_alone else []
    return max(reversed(repeated or line), key=lambda node: (len(held[node.mem_id]), len(likes_of(node, limit=30))))


def _selectors(cards: list[LexborNode], parent: Spot, parents: list[Spot]) -> Iterator[str]:
    document = parent.document
    assert isinstance(document, HtmlDocument)
    if parent.page is None:
        yield from filter(None, [record_selector(document, cards)])
        assert parent.layout is not None
        places = parent.layout.places
        kins = {places[card.mem_id].kin for card in cards if card.mem_id in places}
        if wanted := [parent.layout.elements[key] for key, place in places.items() if place.kin in kins]:
            yield from filter(None, [selector_for_all(document, wanted)])
    else:
        records = [one.element for one in parents if one.document is document and one.element is not None]
        yield from filter(None, [field_selector(document, records, cards, many=True)])


def by_repetition(parent: Spot, parents: list[Spot], before: list[Spot]) -> Iterator[str]:
    """For the lists that are there, whatever they hold: those built like the old one, and the page's main ones."""
    if parent.layout is None or not isinstance(parent.document, HtmlDocument):
        return
    runs: dict[int, list[LexborNode]] = defaultdict(list)
    for key, place in parent.layout.places.items():
        runs[place.kin].append(parent.layout.elements[key])
    old = _build([spot.element for spot in before if spot.element is not None])
    likeness = [(_overlap(old, _build(run)), run) for run in runs.values() if len(run) > 1]
    for share, run in sorted(likeness, key=lambda pair: -pair[0])[:2]:
        if share > 0.8 or (parent.page and share > 0.2):
            yield from islice(_selectors(spread(run, 6), parent, parents), 1)
    if parent.page is None:
        yield from (guess.selector for guess in find_lists(parent.document, limit=3))


def _build(records: list[LexborNode]) -> Counter[str | None]:
    """The tags in three of the records."""
    sample = [records[0], records[len(records) // 2], records[-1]]
    return Counter(node.tag for record in sample for node in islice(record.traverse(), 80))


def _overlap(one: Counter[str | None], other: Counter[str | None]) -> float:
    return (one & other).total() / (one | other).total()


def without(strays: list[Spot], spots: list[Spot]) -> str | None:
    """For the rest of the records on the first stray's page."""
    document = strays[0].document
    assert isinstance(document, HtmlDocument)
    unwanted = [spot.node for spot in strays if spot.document is document]
    wanted = [spot.node for spot in spots if spot.document is document and spot not in strays]
    selector = selector_for_all(document, wanted, spread(wanted, 6), unwanted) if wanted else None
    return selector if selector and len(selector) < 120 else None


def tables(page: Spot) -> Iterator[str]:
    if isinstance(page.document, HtmlDocument):
        plain = [table for table in page.document.root.css("table")[:200] if len(table.css("table")) == 1]
        for table in sorted(plain, key=lambda table: -len(table.css("td")))[:6]:
            yield unique_selector(page.document, table)


def in_json(parent: Spot) -> Iterator[str]:
    if isinstance(parent.document, HtmlDocument) and parent.layout:
        guesses = [*jsonld_guesses(parent.document), *embedded_guesses(parent.document)]
        yield from (guess.extract["selector"] for guess in guesses if "selector" in guess.extract)
        return
    nodes = [(steps, value) for steps, value in islice(json_nodes(parent.node, width=0), 2000) if value]
    arrays = sorted((node for node in nodes if isinstance(node[1], list)), key=lambda node: -len(node[1]))
    objects = [node for node in nodes if isinstance(node[1], dict) and node[0]]
    yield from (short(path_text(steps)) for steps, _ in arrays[:8] + objects[:6])
