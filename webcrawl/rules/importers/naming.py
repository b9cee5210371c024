"""Names for an imported spider and its fields."""

import re
from collections.abc import Container
from itertools import count

from webcrawl.rules.urls import site_of


def spider_name(title: str, url: str) -> str:
    """The title as part of an address, or else the site's name."""
    host = site_of(url)
    return _slug(title) or _slug(host) or "imported"


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text.lower()))[:80].strip("-")


def field_name(wanted: str, taken: Container[str], notes: list[str]) -> str:
    # A name that starts with "_" would not be output.
    stem = " ".join(wanted.split()).lstrip("_") or "field"
    name = next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)
    if name != wanted:
        notes.append(f"The field {wanted!r} is named {name!r} here.")
    return name
