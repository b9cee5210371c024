"""The ways to name one element in CSS, each with a cost: the lower, the likelier it survives a redesign."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

Costs = dict[str, float]
POSITION_COST = 5.0
UTILITY_COST = 4.0
_GENERATED_COST = 8.0
"""Dearer than one position, but such a name lasts until the next build, and a chain of positions may not."""

_GENERATED = re.compile(
    r"^(?:css|sc|jsx|jss|svelte|emotion|astro|ng|data-v|makeStyles|styled)-|^_|\d{3}|\d[A-Za-z]+\d|^[a-zA-Z]{1,3}\d+[a-zA-Z]{2}"
    r"|__(?=[\w-]{5,6}$)(?:.*\d|.*[A-Z].?[A-Z])|^(?=[A-Za-z]{5,7}$).*[A-Z][a-z]?[A-Z]|^:"
)
_STATE = re.compile(
    r"^(?:is|has|no|not|with)[-_]|^(?:tag|category|status|format)[-_](?!title|name|item|card|list|link|product|label)"
    r"|(?:^|[-_])(?:active|selected|current|open|hover|focus"
    r"|odd|even|first|last|alt\d?|visible|loaded|loading|lazy\w*|animated?|visited|on|off|sticky|pinned)$",
    re.IGNORECASE,
)
_LAYOUT = re.compile(
    r"[:/\[@!%.]|^-?[mp][trblxyse]?-(?:\d|auto|px|sm|md|lg|xs|xl)|^[a-z]{1,4}-?\d+$|^.$|^(?:span|col|grid)[-_]?\d"
    r"|^(?:col|d|w|h|bg|flex|gap|align|justify|items|self|float|pull|font|border|rounded|shadow|space|leading|tracking"
    r"|overflow|order|min|max|z|u|fa|hidden|visible|position|inline|offset|small|medium|large|fs|fw|line-clamp)-"
    r"|^text-(?:xs|sm|base|lg|\d?xl|left|right|cent|muted|white|black|dark|light|primary|nowrap|upper|trunc|\w+-\d)"
    r"|(?:^|-)(?:size|colou?r|spacing|align)-|^align[a-z]+$|^list-(?:style|unstyled|inline)"
    r"|^(?:clear(?:fix)?|cf|clr|row|col|columns?|flex|grid|block|inline|relative|absolute|left|right|center|fl|fr|bold"
    r"|small|large|border|rounded|shadow|truncate|container|wrap(?:per)?|inner|group|fa|img-fluid|img-responsive)$"
)
_PER_RECORD = re.compile(r"[-_]\d+$")
_MEANINGFUL = re.compile(
    r"title|name|headline|price|date|time|author|desc|summary|excerpt|rating|product|item|card|result|post|entry"
    r"|article|thread|topic|next|sku|brand|location|company|photo|thumb",
    re.IGNORECASE,
)
_ATTRIBUTES = {
    "itemprop": 1.0, "data-testid": 1.0, "data-test": 1.1, "data-test-id": 1.1, "data-qa": 1.1, "data-cy": 1.1,
    "property": 1.2, "rel": 1.2, "name": 2.0, "data-label": 2.0, "aria-label": 2.2, "data-component-type": 2.2,
    "itemtype": 2.4, "role": 2.6, "type": 2.8,
}  # fmt: skip
_TELLING_RELS = frozenset({"next", "prev", "previous", "author", "tag", "canonical"})
_TAG_COSTS = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "time", "main", "title"), 1.4),
    "img": 1.5,
    **dict.fromkeys(("article", "address", "blockquote", "figcaption", "cite"), 1.9),
    **dict.fromkeys(("a", "nav", "table", "dt", "li", "tr", "p"), 2.5),
}
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*")


def escape(name: str) -> str:
    """In hexadecimal, since the rules give `|`, brackets and quotes a meaning even after a backslash."""
    if name == "-":
        return "\\00002d"
    return re.sub(r"^\d|(?<=^-)[\d-]|[^\w-]", lambda match: f"\\{ord(match[0]):06x}", name)


def quote(text: str) -> str:
    return '"' + re.sub(r'["\\|\x00-\x1f]', lambda match: f"\\{ord(match[0]):06x}", text) + '"'


@lru_cache(maxsize=4096)
def class_cost(name: str) -> float | None:
    """None for a name that a build tool made, or that tells of a passing state."""
    if len(name) > 50 or _GENERATED.search(name) or _STATE.search(name):
        return None
    if _LAYOUT.search(name):
        return UTILITY_COST
    cost = 1.3 if _MEANINGFUL.search(name) else 1.7
    return cost + len(name) / 200 + (1 if re.search(r"\d", name) else 0)


@lru_cache(maxsize=4096)
def lasting_names(attribute: str) -> tuple[str, ...]:
    """The classes that say what an element is, best first; its layout classes only if it has no others."""
    costs = {name: cost for name in attribute.split() if (cost := class_cost(name)) is not None}
    ranked = sorted(costs, key=costs.__getitem__)
    return tuple(name for name in ranked if costs[name] < UTILITY_COST) or tuple(ranked)


def classes_of(element: LexborNode) -> tuple[str, ...]:
    return lasting_names(element.attrs.get("class") or "") if element.is_element_node else ()


def tag_of(element: LexborNode) -> str:
    tag = element.tag or ""
    return tag if _PLAIN_NAME.fullmatch(tag) and tag.islower() else "*"


def steps_for(element: LexborNode) -> Costs:
    """Selectors without combinators or positions that match the element."""
    tag, attributes = tag_of(element), element.attributes
    lead = tag.strip("*")
    steps = {tag: _TAG_COSTS.get(tag, 3.4)}
    for name, value in attributes.items():
        if name in _ATTRIBUTES and value and _is_telling(name, value):
            steps[f"{'' if _ATTRIBUTES[name] < 1.2 else lead}[{name}={quote(value)}]"] = _ATTRIBUTES[name]
    if (key := attributes.get("id")) and not re.search(r"[\d\s]", key) and class_cost(key):
        steps[f"#{escape(key)}"] = 1.25
    names = (attributes.get("class") or "").split()
    classes = sorted((cost, f".{escape(name)}") for name in names if (cost := class_cost(name)))[:4]
    for cost, step in classes:
        steps[step] = cost
        steps.setdefault(lead + step, cost + 0.3)
    for cost, step in classes[1:3]:
        steps[classes[0][1] + step] = cost + 1
    if not classes:
        built = (name for name in names if re.search("[a-zA-Z]", name) and not _PER_RECORD.search(name))
        steps |= {f".{escape(name)}": _GENERATED_COST for name in built if not _STATE.search(name)}
    return steps


def _is_telling(name: str, value: str) -> bool:
    if name == "rel":
        return value in _TELLING_RELS
    return len(value) <= 40 and not re.search(r"\d|::", value)


def cheapest(costs: Costs, limit: int) -> list[tuple[str, float]]:
    return sorted(costs.items(), key=lambda pair: (pair[1], len(pair[0])))[:limit]


def position_step(element: LexborNode) -> str:
    tag, position, sibling = tag_of(element), 1, element.prev
    by_type = tag not in ("*", "td", "th")
    while sibling is not None:
        position += sibling.tag == tag if by_type else sibling.is_element_node
        sibling = sibling.prev
    counted = "of-type" if by_type else "child"
    # lexbor counts an element's siblings anew for each :nth, which is slow in a long list.
    return f"{tag}:first-{counted}" if position == 1 else f"{tag}:nth-{counted}({position})"
