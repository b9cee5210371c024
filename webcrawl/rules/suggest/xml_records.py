"""Finds the repeated element of an XML document, and its fields."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lxml import etree

from webcrawl.rules.documents.html import collapse
from webcrawl.rules.suggest.json_records import MAX_FIELDS
from webcrawl.rules.suggest.keyed_values import field_name, typed_fields

_KNOWN = {"rss": "item", "rdf:RDF": "item", "feed": "entry", "urlset": "url", "sitemapindex": "sitemap"}
_USUAL_NAMES = {"pub_date": "date", "published": "date", "creator": "author", "author_name": "author"}
_USUAL_NAMES |= {"encoded": "content", "image_loc": "image"}
_NOISE = frozenset({"isPermaLink", "type", "rel", "width", "height", "length", "domain", "scheme", "medium"})


def find_xml_records(root: etree._Element) -> Iterator[dict[str, Any]]:
    """`extract` sections, best first."""
    groups: dict[tuple[str, str], list[etree._Element]] = {}
    level = [root]
    for _ in range(6):
        children = [(parent, child) for parent in level[:500] for child in islice(parent.iterchildren("*"), 500)]
        for parent, child in children[:5000]:
            groups.setdefault((str(parent.tag), str(child.tag)), []).append(child)
        level = [child for _, child in children if len(child)]
    known = _KNOWN.get(_name(root.tag))
    if known:
        chosen = [key for key in groups if key[1] == known][:1]
    else:
        repeated = [key for key, elements in groups.items() if _repeats(elements)]
        chosen = sorted(repeated, key=lambda key: -_score(groups[key]))[:3]
    for parent_tag, tag in chosen:
        is_plain = sum(other == tag for _, other in groups) == 1
        selector = _name(tag) if is_plain else f"{_name(parent_tag)}/{_name(tag)}"
        selector = selector if selector.isalnum() else f"//{selector}"
        yield {"selector": selector, "fields": xml_fields(groups[parent_tag, tag][:30])}


def _repeats(elements: list[etree._Element]) -> bool:
    return len(elements) > len({element.getparent() for element in elements})


def _score(elements: list[etree._Element]) -> float:
    """Lists inside records are many and short, so what counts is the length of one."""
    length = len(elements) / len({element.getparent() for element in elements})
    return math.log2(1 + length) * min(12, 1 + len({child.tag for child in elements[0]}) + len(elements[0].attrib))


def xml_fields(records: list[etree._Element]) -> dict[str, str]:
    values: dict[tuple[str, ...], list[Any]] = {}
    lists = set()
    for record in records:
        leaves = list(islice(_leaves(record, ()), 200))
        lists |= {steps for steps, count in Counter(steps for steps, _ in leaves).items() if count > 1}
        for steps, value in _firsts(leaves).items():
            values.setdefault(steps, []).append(value)
    columns: dict[str, tuple[str, list[Any]]] = {}
    for steps in islice(values, MAX_FIELDS):
        name = field_name("_".join(step.rpartition(":")[2] for step in steps))
        if name == "link_href" and ("link",) in values:
            continue
        path = _path(steps, records)
        if steps == ("link", "@href"):  # Of an entry's several links, this is its own.
            name, path = "link", "./link[not(@rel) or @rel='alternate']/@href"
        if steps in lists and name not in ("link", "title", "image_loc"):
            path += " | list"
        columns[field_name(_USUAL_NAMES.get(name, name), columns)] = (path, values[steps])
    return typed_fields(columns, decimal_point=True)


def _path(steps: tuple[str, ...], records: list[etree._Element]) -> str:
    if not steps:
        return ":scope"
    # CSS reads better, but would also find a deeper element of that name, such as a source's title.
    is_plain = len(steps) == 1 and steps[0].isalnum()
    if is_plain and all(inner.getparent() is record for record in records for inner in record.iter(steps[0])):
        return steps[0]
    return "./" + "/".join(steps)


def _leaves(element: etree._Element, steps: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    is_prose = not len(element) or (element.text or "").strip() or element.get("type") == "xhtml"
    if is_prose and (text := collapse("".join(islice(element.itertext(), 20))[:500])):
        yield steps, text
    for name, value in element.attrib.items():
        if not str(name).startswith("{http") and (name not in _NOISE or not steps):
            yield (*steps, f"@{_name(str(name))}"), str(value)
    if not is_prose and len(steps) < 3:
        for child in islice(element.iterchildren("*"), 100):
            yield from _leaves(child, (*steps, _name(child.tag)))


def _name(tag: object) -> str:
    """The document has made each prefix its own namespace."""
    return str(tag).removeprefix("{").replace("}", ":")


def _firsts(leaves: list[tuple[tuple[str, ...], str]]) -> dict[tuple[str, ...], str]:
    firsts: dict[tuple[str, ...], str] = {}
    for steps, value in leaves:
        firsts.setdefault(steps, value)
    return firsts
