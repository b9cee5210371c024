"""Many sites give their own name as the author's, wherever a machine would look for it."""

import re
from itertools import dropwhile, takewhile

from webcrawl.rules.documents.html import visible_text
from webcrawl.rules.repair.likeness import fold
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.suggest.kin import children

BYLINE = frozenset({"by", "von", "por", "par", "di", "door", "av", "af", "written", "posted", "text"})
_ABOUT_THE_SITE = ("site", "publisher", "application", "copyright", "ispartof")
_PARAGRAPH = 150


def is_about_the_site(key: str) -> bool:
    return any(word in key.lower() for word in _ABOUT_THE_SITE)


def names_the_site(folded: str, spot: Spot) -> bool:
    """Also "Daily News staff" and "by Daily News", but not "Ann Lee, Daily News"."""
    sites = [fold(one.raw) for one in spot.sources if is_about_the_site(one.key) and one.sort == "text"]
    name = " ".join(dropwhile(BYLINE.__contains__, folded.split()))
    return any(f"{name} ".startswith(f"{site} ") for site in sites)


def is_a_name(text: str) -> bool:
    words = text.replace(",", " ").split()
    capitals = sum(word[:1].isupper() for word in words)
    return 1 < len(words) < 6 and capitals >= max(2, len(words) - 1) and not re.search(r"[\d()@/:!?]", text)


def typed_byline(spot: Spot) -> str:
    """Names that stand as a paragraph of their own before an article's first long one."""
    main = spot.layout and spot.layout.main_text
    lines = (visible_text(child) for child in children(main) if child.tag == "p") if main else ()
    opening = takewhile(lambda line: len(line) < _PARAGRAPH, lines)
    return next((line for line in opening if all(map(is_a_name, re.split(r"/|&|, | and ", line)))), "")
