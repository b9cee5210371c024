"""Which elements are of one kind: the other cards of a list, and the card that an element lies in."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeVar

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.suggest.steps import classes_of

T = TypeVar("T")
_NEVER_RECORDS = frozenset({"html", "body", "head", "main", "thead", "br", "script", "style", "option"})
_CELLS = frozenset({"td", "th", "dd", "p", "span", "a", "b", "i", "em", "strong", "img"})


def ancestors(element: LexborNode) -> Iterator[LexborNode]:
    node = element.parent
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def children(element: LexborNode) -> Iterator[LexborNode]:
    return (child for child in element.iter() if child.is_element_node)


def previous_element(element: LexborNode) -> LexborNode | None:
    node = element.prev
    while node is not None and not node.is_element_node:
        node = node.prev
    return node


def next_element(element: LexborNode) -> LexborNode | None:
    node = element.next
    while node is not None and not node.is_element_node:
        node = node.next
    return node


def label_of(element: LexborNode) -> LexborNode | None:
    """The element just before this one, if it reads like its caption."""
    label = previous_element(element)
    if label is None or len(list(islice(label.traverse(), 6))) > 5:
        return None
    text = visible_text(label)
    if not 1 < len(text) <= 40 or sum(map(str.isdigit, text)) > 2:
        return None
    opens_pair = label.tag == element.tag == "td" and previous_element(label) is None and next_element(element) is None
    is_caption = label.tag in ("th", "dt", "label") and element.tag != label.tag
    named = "label" in (label.attrs.get("class") or "")
    return label if is_caption or opens_pair or named or text[-1] in ":：" else None


def spread(items: Sequence[T], limit: int) -> list[T]:
    """A sample in order: the first few, where pinned rows are, and the rest at even distances."""
    if len(items) <= limit:
        return list(items)
    head = limit // 3
    rest = limit - head
    return [*items[:head], *(items[head + (len(items) - head) * (n + 1) // rest - 1] for n in range(rest))]


def shape(element: LexborNode) -> frozenset[str]:
    """The kinds of element near the top of a subtree."""
    kinds, queue = set(), [element]
    for node in islice(queue, 24):  # The queue grows as it is read.
        for child in islice(children(node), 12):
            kinds.add(f"{node.tag}>{child.tag}")
            kinds.update(classes_of(child)[:1])
            queue.append(child)
    return frozenset(kinds)


def overlap(one: frozenset[T], other: frozenset[T]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0


def classes_agree(one: LexborNode, other: LexborNode) -> bool:
    ours, theirs = classes_of(one), classes_of(other)
    return ours == theirs or not set(ours).isdisjoint(theirs)


def likes_of(element: LexborNode, *, limit: int | None = None) -> list[LexborNode]:
    """The element's like among its siblings, and in containers like its own, such as a grid's other rows.

    With `limit`, only that many elements are looked at on each level, the nearest kin first.
    """
    line = [element, *islice(ancestors(element), 4)]
    level = [line.pop()]
    while len(line) > 1:
        model = line.pop()
        others = islice((child for node in level for child in children(node) if child.tag == model.tag), limit)
        level = [model, *(node for node in others if not _same(node, model) and _same_container(node, model))]
    if not line:
        return [element]
    form = shape(element)
    others = islice((child for node in level for child in children(node) if child.tag == element.tag), limit)
    return [node for node in others if _is_like(node, element, form, is_sibling=_same(level[0], node.parent))]


def _same(one: LexborNode, other: LexborNode | None) -> bool:
    return other is not None and one.mem_id == other.mem_id


def _same_container(one: LexborNode, other: LexborNode) -> bool:
    ours, theirs = one.attrs.get("id") or "", other.attrs.get("id") or ""
    if ours != theirs and not classes_of(one) and not any(map(str.isdigit, ours + theirs)):
        return False
    return classes_agree(one, other)


def _is_like(other: LexborNode, element: LexborNode, form: frozenset[str], *, is_sibling: bool) -> bool:
    ours, theirs = classes_of(element), classes_of(other)
    if ours and ours == theirs and is_sibling and element.tag != "tr":
        return True
    needed = 0.3 if classes_agree(other, element) else 0.7
    if not form and needed > 0.5:
        return False
    return overlap(form, shape(other)) >= (needed if is_sibling else needed + 0.25)


def enclosing_record(document: HtmlDocument, element: LexborNode) -> LexborNode | None:
    """The repeated card or row that an element lies in."""
    best, best_worth = None, 0.0
    best_likes: list[LexborNode] = []
    for node in (element, *islice(ancestors(element), 24)):
        if node.tag in _NEVER_RECORDS:
            continue
        if best is not None and _holds_several(node, best_likes, best):
            break
        likes = likes_of(node, limit=100)
        if len(likes) < 2:
            continue
        parts = sum(1 for part in islice(node.traverse(), 60) if part.tag in ("a", "img") or _has_own_text(part))
        worth = min(len(likes), 6) * min(parts, 4) * (0.3 if node.tag in _CELLS else 1)
        # Of a card and its wrappers, the outermost holds every field.
        if worth and worth >= best_worth:
            best, best_worth, best_likes = node, worth, likes
    return best


def _has_own_text(element: LexborNode) -> bool:
    return bool(element.text(deep=False).strip())


def _holds_several(node: LexborNode, likes: list[LexborNode], card: LexborNode) -> bool:
    """Whether the node is a container of whole cards, like a grid's row, and not a card with a list of tags."""
    if len(likes) < 3 or card.tag in _CELLS or len(shape(card)) < 2 or len(visible_text(card)) < 4:
        return False
    inside = [like for like in likes if any(_same(up, node) for up in islice(ancestors(like), 4))]
    return len(inside) > 1 and (card.tag == "tr" or len(list(islice(card.traverse(), 3))) > 2)
