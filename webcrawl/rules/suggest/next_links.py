"""Finds the link to a list's next page, by weighing what each link says against where it leads."""

import re

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.suggest import next_words as words
from webcrawl.rules.suggest.next_selectors import labels_of, names_of, next_link_selector, parts_of
from webcrawl.rules.suggest.page_numbers import ancestors, as_successor, page_number
from webcrawl.rules.suggest.page_urls import Step, same_site, step_between, target_of

__all__ = ["find_next_link", "next_link_selector"]

# A bare word, arrow or class name falls short of this until the address or a pager agrees with it.
_ENOUGH = 5.0
_BY_STEP = {Step.NEXT: 3.0, Step.ONWARD: 2.0, Step.COUNTED: 1.5, Step.SAME_PATH: 1.0, Step.BACK: -4.0}
_WIDGET = re.compile(r"carousel|slider|slideshow|swiper|slick|\bowl\b|lightbox|calendar|datepicker", re.IGNORECASE)
_ONE_POST = re.compile(r"\b(?:post|article|story) (?:nav|navigation|next)\b|\bnext (?:post|article|story)\b")
_DISABLED = re.compile(r"disabled|unavailable", re.IGNORECASE)
_HINT = re.compile(r"next|older|forward|weiter|suivant|siguiente|nxt", re.IGNORECASE)
_LINKS_AT_EACH_END = 2500


def find_next_link(document: HtmlDocument) -> LexborNode | None:
    links = document.root.css('a[href], link[rel~="next" i][href]')
    if len(links) > 2 * _LINKS_AT_EACH_END:  # A pager is above or below a long list, never inside it.
        links = links[:_LINKS_AT_EACH_END] + links[-_LINKS_AT_EACH_END:]
    texts = [(link, visible_text(link)) for link in links]
    numbered = [link for link, text in texts if page_number(text) is not None]
    successors = {link.mem_id for link in numbered if as_successor(document, link)}
    following = {target_of(document, link) for link in numbered if link.mem_id in successors}
    others = {target_of(document, link) for link in numbered} - following if following else set()
    best, best_score = None, _ENOUGH - 0.01
    for link, text in texts:
        claim = 3.5 if link.mem_id in successors else _claim(link, text)
        if not claim or (url := target_of(document, link)) is None:
            continue
        score = claim + _by_address(document, url) + _by_place(link)
        if link.mem_id not in successors:
            score += 3 if url in following else -3 if url in others else 0
        if score > best_score:
            best, best_score = link, score
    return best


def _claim(link: LexborNode, text: str) -> float:
    """How plainly the link calls itself the next one. Zero if it does not."""
    if len(text) > 50:
        return 0
    is_rel = "next" in link.attrs.sget("rel").lower().split()
    if link.tag == "link":
        return 3.0
    if not (is_rel or len(text) < 4 or words.NEXT_WORD.search(text) or words.says_more(text) or _has_hint(link)):
        return 0
    labels = [text, *(label for _, _, label in labels_of(link))]
    names = [name for part in parts_of(link) for name in names_of(part)]
    is_named = any(map(words.is_next_name, names))
    if any(map(words.says_next, labels)):
        return 4.0 + is_rel + is_named + any(map(words.says_next_page, labels))
    if any(words.says_elsewhere(label) for label in labels if len(label) < 30):
        return 0
    if is_rel or is_named:
        is_headline = len(text) > 8 and not words.NEXT_WORD.search(text) and "_" not in text
        return 2.0 if is_headline else 3.0 + (is_rel and is_named) / 2
    if any(map(words.says_more, labels)):
        return 2.0
    if words.is_arrow(text) or (not text.isalnum() and len(text) < 2 and any(map(words.is_icon_name, names))):
        # A double arrow beside a single one leads to the last page.
        return 0 if any(map(words.is_other_name, names)) else 2.0 if text in ("»", ">>", "››", "≫") else 2.5
    return 0


def _has_hint(link: LexborNode) -> bool:
    """Cheap enough for every link of a page."""
    parent = link.parent
    return bool(_HINT.search(f"{link.attrs.sget('class')} {link.id} {parent.attrs.sget('class') if parent else ''}"))


def _by_address(document: HtmlDocument, url: str) -> float:
    here = document.response.url
    is_near = same_site(here, url) or same_site(document.base, url)
    return _BY_STEP.get(step_between(here, url), 0) - (0 if is_near else 2.5)


def _by_place(link: LexborNode) -> float:
    around = [link, *ancestors(link, 5)]
    names = [" ".join(map(node.attrs.sget, ("class", "id", "aria-label"))) for node in around]
    own = [node for node in parts_of(link) if node.mem_id in {near.mem_id for near in around}]
    if any(_DISABLED.search(node.attrs.sget("class")) or node.attrs.get("aria-disabled") == "true" for node in own):
        return -10
    score = 1.5 if any(map(words.PAGER_NAME.search, names)) else 0.0
    if any(map(_WIDGET.search, names)) or ("gallery" in names[0] and not score):
        score -= 4
    if any(_ONE_POST.search(words.name_words(name)) for name in names[:3]):
        score -= 1.5
    return score - 1.5 * any("comment" in name.lower() for name in names[:3])
