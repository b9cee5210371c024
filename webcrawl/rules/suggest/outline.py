"""The visible page, measured once: how much text, how many links and pictures each element holds, and where it lies."""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from webcrawl.rules.suggest.examples import is_hidden
from webcrawl.rules.suggest.naming import HEADINGS
from webcrawl.rules.suggest.steps import lasting_names

_SKIPPED = frozenset({"svg", "select", "br", "wbr", "source", "link", "input", "textarea"})
_LANDMARKS = {
    "nav": 0.15, "navigation": 0.15, "menu": 0.2, "menubar": 0.15, "footer": 0.25, "contentinfo": 0.25,
    "aside": 0.4, "complementary": 0.4, "header": 0.4, "banner": 0.4, "dialog": 0.3,
}  # fmt: skip
_REGIONS = (
    (re.compile(r"nav(?:bar|igation|i)?|\w*menu|dropdown|breadcrumbs?|pagination|pager|foot(?:er)?|modal|popup"), 0.35),
    (re.compile(r"sidebar\w*|side|aside|related|recommend\w*|similar|popular|trending|rank(?:ing)?|hot|upsell"), 0.5),
    (re.compile(r"comments|commentlist|filters?|facets?|carousel|slider|slides|swiper|ticker|cookies?"), 0.55),
    (re.compile(r"header|widget|hidden|hide"), 0.7),
)
_NOT_A_REGION = re.compile(r"(?:^|[-_])(?:has|with|no|tag|category|layout|page|content)[-_]")
_MAX_SHAPE = 80


class Box:
    """An element. Its counts include everything inside it."""

    __slots__ = (
        "children", "classes", "end", "headings", "href", "images", "label", "link_text", "links", "node", "own_text",
        "parent", "region", "shape", "start", "tag", "text", "weight",
    )  # fmt: skip

    def __init__(self, node: LexborNode, tag: str, attributes: dict[str, str | None], parent: "Box | None") -> None:
        self.node, self.tag, self.parent = node, tag, parent
        self.children: list[Box] = []
        self.classes = lasting_names(attributes.get("class") or "")
        self.label = f"{tag}.{self.classes[0]}" if self.classes else tag
        self.href = _address(attributes.get("href")) if tag == "a" else ""
        self.text = self.own_text = self.link_text = self.start = self.end = 0
        self.links, self.images, self.headings = int(bool(self.href)), int(tag == "img"), int(tag in HEADINGS)
        self.shape: frozenset[str] = frozenset()
        self.region = _region(tag, attributes.get("role"), attributes.get("class"), attributes.get("id"))
        self.weight = 1.0
        """Below 1 inside menus, sidebars and footers."""

    def holds(self, other: "Box") -> bool:
        return self.start <= other.start < self.end

    def lineage(self) -> Iterator["Box"]:
        box: Box | None = self
        while box is not None:
            yield box
            box = box.parent


def _address(href: str | None) -> str:
    href = (href or "").strip()
    return "" if href == "#" or href[:11].lower().startswith(("javascript:", "mailto:", "tel:")) else href


@lru_cache(maxsize=4096)
def _region(tag: str, role: str | None, classes: str | None, key: str | None) -> float:
    if landmark := _LANDMARKS.get(role or "") or _LANDMARKS.get(tag):
        return landmark
    names = " ".join(name for name in f"{classes or ''} {key or ''}".split() if not _NOT_A_REGION.search(name))
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+", names)]
    return next((weight for pattern, weight in _REGIONS if any(map(pattern.fullmatch, words))), 1.0)


def width(text: str) -> int:
    """A text's length, in which an ideograph counts as the two letters that it is worth at least."""
    return len(text) if text.isascii() else len(text) + max(0, len(text.encode()) - 2 * len(text))


def outline(root: LexborNode) -> list[Box]:
    """In document order, so that `boxes[box.start:box.end]` is a box's subtree."""
    boxes = [Box(root, "html", {}, None)]
    pending = [(boxes[0], root.iter(include_text=True))]
    shapes: dict[object, frozenset[str]] = {}
    while pending:
        box, rest = pending[-1]
        for node in rest:
            if (tag := node.tag or "-") == "-text":
                if words := (node.text_content or "").split():
                    box.own_text += width(" ".join(words))
            elif tag[0] != "-" and tag not in _SKIPPED and not is_hidden(tag, attributes := node.attributes):
                child = Box(node, tag, attributes, box)
                child.start = len(boxes)
                boxes.append(child)
                box.children.append(child)
                pending.append((child, node.iter(include_text=True)))
                break
        else:
            pending.pop()
            box.end = len(boxes)
            _close(box, shapes)
    _weigh(boxes)
    return boxes


def _close(box: Box, shapes: dict[object, frozenset[str]]) -> None:
    box.text += box.own_text
    if box.tag == "a":
        box.link_text = box.text
    if box.children:
        parts = frozenset((child.label, child.tag, child.shape) for child in box.children)
        if (shape := shapes.get(parts)) is None:
            near = frozenset(name for label, tag, _ in parts for name in (label, tag))
            whole = near.union(*(inner for _, _, inner in parts))
            shape = shapes[parts] = whole if len(whole) <= _MAX_SHAPE else near
        box.shape = shape
    if (parent := box.parent) is not None:
        parent.text += box.text
        parent.link_text += box.link_text
        parent.links += box.links
        parent.images += box.images
        parent.headings += box.headings


def _weigh(boxes: list[Box]) -> None:
    page = boxes[0]
    leads = [box for box in boxes if box.tag in ("main", "h1")][:5]
    for box in boxes:
        if box.parent is not None:
            # A wrapper of nearly the whole page is no sidebar, whatever it is called.
            wraps_page = box.text - box.link_text > 0.7 * (page.text - page.link_text) and box.text > 0.5 * page.text
            region = 1.0 if wraps_page and box.tag not in ("nav", "footer") else box.region
            if 0.5 <= region < 1 and box.text > 0.2 * page.text and any(map(box.holds, leads)):
                region = 1.0  # A main column is often named for the sidebar beside it.
            box.weight = min(box.parent.weight, region)
