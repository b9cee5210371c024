"""Page-level selectors for one element."""

from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.paths.compiler import MAX_LENGTH
from webcrawl.rules.suggest.kin import ancestors
from webcrawl.rules.suggest.matching import select
from webcrawl.rules.suggest.steps import POSITION_COST, Costs, cheapest, position_step, quote, steps_for, tag_of


def unique_selector(document: HtmlDocument, element: LexborNode) -> str:
    """The element is its first match, and if possible its only one."""
    best, best_cost = None, float("inf")
    for selector, cost in cheapest(page_candidates(element) | _by_words(element), 60):
        if cost >= best_cost:
            break
        matches = select(document, selector)
        if matches and matches[0].mem_id == element.mem_id:
            # A pager is often there twice, but being first among others is luck.
            twins = all(match.html == element.html for match in matches[1:4])
            if (cost := cost + (0 if twins else POSITION_COST)) < best_cost:
                best, best_cost = selector, cost
    return best or by_position(document, element)


def _by_words(element: LexborNode) -> Costs:
    if element.tag not in ("a", "button"):
        return {}
    costs = {}
    if (text := visible_text(element)) and len(text) <= 30 and not any(map(str.isdigit, text)):
        costs[f"{element.tag}:contains({quote(text)})"] = 3.9
    if (title := element.attrs.get("title")) and len(title) <= 30 and not any(map(str.isdigit, title)):
        costs[f"{element.tag}[title={quote(title)}]"] = 2.6
    return costs


def by_position(document: HtmlDocument, element: LexborNode) -> str:
    tail = position_step(element)
    for ancestor in islice(ancestors(element), 30):
        for start, _ in cheapest(steps_for(ancestor), 2):
            matches = select(document, f"{start} > {tail}")
            if len(matches) == 1 and matches[0].mem_id == element.mem_id:
                return f"{start} > {tail}"
        tail = f"{position_step(ancestor)} > {tail}"
    if len(place := full_path(element)) <= MAX_LENGTH:
        return place
    # Nested too deep for any CSS that the rules accept.
    order = [node.mem_id for node in document.root.css("*")]
    return f"xpath:(descendant-or-self::*)[{order.index(element.mem_id) + 1}]"


def page_candidates(element: LexborNode) -> Costs:
    own = steps_for(element)
    tag = tag_of(element)
    # A bare tag that happens to match only the list today would match a menu tomorrow.
    costs = {step: cost + (2 if step == tag and cost > 2 else 0) for step, cost in own.items()}
    ends = dict(cheapest(own, 4)) | {tag: min(own[tag], 2.0)}
    between = ""
    for distance, ancestor in enumerate(islice(ancestors(element), 8)):
        for start, start_cost in cheapest(steps_for(ancestor), 3):
            for end, end_cost in ends.items():
                cost = start_cost + end_cost + distance * 0.15
                costs.setdefault(f"{start} {end}", cost + (0.3 if end == tag else 0))
                if distance < 4:
                    costs.setdefault(f"{start} > {between}{end}", cost + 0.1 + distance * 0.3)
        between = f"{tag_of(ancestor)} > {between}"
    return costs


def full_path(element: LexborNode) -> str:
    line = [element, *ancestors(element)]
    return " > ".join(tag_of(n) if n.tag in ("html", "body", "head") else position_step(n) for n in reversed(line))
