"""Writes a path for a next link that holds on later pages too, where a "previous" link has joined it."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.html import HtmlDocument, collapse, visible_text
from webcrawl.rules.errors import ConversionError, SettingError
from webcrawl.rules.paths.base import Scope
from webcrawl.rules.paths.compiler import compile_path
from webcrawl.rules.suggest import next_words as words
from webcrawl.rules.suggest.page_numbers import Successor, ancestors, as_successor, page_number
from webcrawl.rules.suggest.page_urls import target_of
from webcrawl.rules.suggest.selectors import unique_selector

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*\d?")  # More digits are generated, or count the page.
_UNQUOTABLE = re.compile(r'["\\\n]')
_PAGE_IN_HREF = re.compile(r"([A-Za-z_]+[-=/_]?)(\d+)")
_BARE = "translate({}, '[]()|-·,\u00a0', '')"


def next_link_selector(document: HtmlDocument, link: LexborNode) -> str:
    """`link` may also be the icon inside a link, or the list item around one."""
    link = next((node for node in [link, *ancestors(link, 4)] if "href" in node.attrs), link.css_first("a") or link)
    return lasting_selector(document, link) or unique_selector(document, link)


def lasting_selector(document: HtmlDocument, link: LexborNode) -> str | None:
    """None if only its position tells the link from others."""
    fallback = None
    for selector in _candidates(document, link):
        agreeing = [_leads_alike(document, match, link) for match in _matches(document, selector)]
        if agreeing and all(agreeing):
            return selector
        if agreeing and agreeing[0]:  # The engine takes the first match.
            fallback = fallback or selector
    return fallback


def parts_of(link: LexborNode) -> list[LexborNode]:
    """The link, what is inside it, and the wrappers that hold no other link."""
    parts = [node for node in islice(link.traverse(), 8) if node.is_element_node]
    node = link
    for parent in ancestors(link, 2):
        if any(child.mem_id != node.mem_id for child in islice(parent.iter(), 2)):
            break
        parts.append(node := parent)
    return parts


def names_of(element: LexborNode) -> list[str]:
    attributes = element.attrs
    files = (re.split("[/#]", attributes.sget(name))[-1][:60] for name in ("src", "xlink:href"))
    tests = (attributes.sget(name) for name in ("id", "data-testid", "data-icon"))
    return list(filter(None, [*attributes.sget("class").split(), *tests, *files]))


def labels_of(link: LexborNode) -> Iterator[tuple[LexborNode, str, str]]:
    for part in parts_of(link):
        for name in ("aria-label", "title", "alt"):
            if label := part.attrs.sget(name):
                yield part, name, label


def _matches(document: HtmlDocument, selector: str) -> list[LexborNode]:
    try:
        return compile_path(selector, Scope.whole("html")).nodes(document, document.root)
    except (SettingError, ConversionError):
        return []


def _leads_alike(document: HtmlDocument, match: LexborNode, link: LexborNode) -> bool:
    url = target_of(document, link)
    return match.mem_id == link.mem_id or (url is not None and target_of(document, match) == url)


def _candidates(document: HtmlDocument, link: LexborNode) -> Iterator[str]:
    pager = _pager_of(link)
    for selector in _by_attributes(link):
        yield selector
        if pager:
            yield f"{pager} {selector}"
    text = visible_text(link)
    if page_number(text) is None:
        yield from _by_text(link, text, pager)
        yield from (f"{pager} {selector}".strip() for selector in _by_icon(link))
    yield 'link[rel~="next"]'
    twins = (other for other in document.root.css("a[href]") if other.attrs.get("href") == link.attrs.get("href"))
    for twin in islice(twins, 6):
        if successor := as_successor(document, twin):
            yield from _after_current(successor, _pager_of(twin))


def _pager_of(link: LexborNode) -> str:
    own = {part.mem_id for part in parts_of(link)}
    for node in ancestors(link, 5):
        for selector in _named(node) if node.mem_id not in own else ():
            if words.PAGER_NAME.search(selector):
                return selector
    return ""


def _named(element: LexborNode) -> list[str]:
    names = [(".", name) for name in element.attrs.sget("class").split()] + [("#", element.id or "")]
    return [mark + name for mark, name in names if _PLAIN_NAME.fullmatch(name)]


def _by_attributes(link: LexborNode) -> Iterator[str]:
    if "next" in link.attrs.sget("rel").lower().split():
        yield f'{link.tag}[rel~="next"]'
    for part in parts_of(link):
        for selector in filter(words.is_next_name, _named(part)):
            yield _through(link, part, selector)
    for part, name, label in labels_of(link):
        steady = re.split(r'[\d"\\\n]', label)[0]  # "Next page (3)" changes from page to page.
        if words.says_next(label) and words.NEXT_WORD.search(steady):
            yield _through(link, part, f'[{name}="{label}"]' if steady == label else f'[{name}^="{steady}"]')
    for part in parts_of(link):
        for name in ("class", "id", "data-testid"):
            tokens = filter(words.is_next_name, part.attrs.sget(name).split())
            if stem := next(filter(None, (re.search(r"(?i)[a-z_-]*next", token) for token in tokens)), None):
                yield _through(link, part, f'[{name}*="{stem[0]}"]')


def _through(link: LexborNode, part: LexborNode, selector: str) -> str:
    if part.mem_id == link.mem_id:
        return f"{link.tag}{selector}"
    is_wrapper = part.mem_id in {node.mem_id for node in ancestors(link, 2)}
    return f"{selector} {link.tag}" if is_wrapper else f"{link.tag}:has({selector})"


def _by_text(link: LexborNode, text: str, pager: str) -> Iterator[str]:
    if not text or _UNQUOTABLE.search(text):
        return
    steady = max(re.split(r"\d+", text), key=len).strip()
    if pager and steady and not words.is_arrow(text):
        yield f'{pager} a:contains("{steady}")'
    # Outside a pager, :contains would also find a later page's record called "Next of kin".
    written = re.sub(r"[ \t\r\n]+", " ", link.text()).strip(" ")
    if not any(map(str.isdecimal, text)) and not _UNQUOTABLE.search(written):
        if pager:
            within = f'has-class("{pager[1:]}")' if pager[0] == "." else f'@id="{pager[1:]}"'
            yield f'//*[{within}]//a[normalize-space()="{written}"]'
        yield f'//a[normalize-space()="{written}"]'
    if steady:
        yield f'a{_href_filter(link)}:contains("{collapse(steady)}")'


def _href_filter(link: LexborNode) -> str:
    stem = _href_stem(link)
    return f'[href*="{stem}"]' if stem else ""


def _href_stem(link: LexborNode) -> str:
    """What stands before the page's number in the address, such as `page=`."""
    pairs = _PAGE_IN_HREF.findall(link.attrs.sget("href")[-300:])
    shown = str(page_number(visible_text(link)))
    stems: list[str] = [stem for stem, number in pairs if number == shown] or [stem for stem, _ in pairs]
    return stems[-1] if stems else ""


def _by_icon(link: LexborNode) -> Iterator[str]:
    for part in parts_of(link):
        for selector in _named(part):
            if "right" in words.name_words(selector).split():
                yield _through(link, part, selector)
        file = part.attrs.sget("src").partition("?")[0].rpartition("/")[2]
        if re.fullmatch(r"[\w.-]{1,60}", file):
            yield _through(link, part, f'img[src*="{file}"]')


def _after_current(successor: Successor, pager: str) -> Iterator[str]:
    link, wrappers = successor.link, successor.wrappers
    bold = next(((node, node.tag or "") for node in wrappers if node.tag in ("strong", "b", "em")), None)
    if (marked := successor.mark or bold) and (row := wrappers[-1].parent):
        (node, mark), cell = marked, wrappers[-1]
        start = f"{cell.tag}:has({mark})"
        if node.mem_id == cell.mem_id:
            start = f"{cell.tag}{mark}" if successor.mark else mark
        beside = next((n for n in [link, *ancestors(link, 8)] if n.parent and n.parent.mem_id == row.mem_id), link)
        rest = "a" if beside.mem_id == link.mem_id else f"{beside.tag} a"
        # Without a pager's name, the address keeps a menu's active entry from matching.
        yield f"{pager} {start} + {rest}" if pager else f"{start} + {rest}{_href_filter(link)}"
        yield f"{pager} {start} ~ {rest}{_href_filter(link)}".strip()
    yield from _one_higher(successor)


def _one_higher(successor: Successor) -> Iterator[str]:
    """Nothing marks this page but that its number is no link. Nor is "…", so the numbers must be compared."""
    stem = _href_stem(successor.link)
    links = f'//a[contains(@href, "{stem}")]' if stem else "//a"
    dead = next((node.attrs.sget("href") for node in successor.wrappers if node.tag == "a"), "#")
    dead = dead if re.fullmatch(r"javascript:(?:void\(0\))?;?", dead) else "#"
    for bare in ("{}", _BARE):
        before = f'(preceding::text()[normalize-space({bare.format(".")})][1])[not(ancestor::a[@href != "{dead}"])]'
        yield f"{links}[{bare.format('.')} > 1][{bare.format('.')} - 1 = {bare.format(before)}]"
