"""Writes foreign text into rules so that it is not read as a placeholder or as syntax."""

import re
from typing import Any

from webcrawl.rules.errors import excerpt
from webcrawl.rules.importers.base import NotImportable
from webcrawl.rules.paging import PLACEHOLDERS
from webcrawl.rules.urls import host_of, web_url

BRACE_PARAM = "open_brace"
_NAMES = "|".join([*PLACEHOLDERS.values(), "since", r"secret\.[^{}\s\"]*", BRACE_PARAM])
_OPENS_PLACEHOLDER = re.compile(rf"\{{(?=(?:{_NAMES})\}})")
_BRACED = re.compile(r"\{([^{}\s\"]*)\}")


def literal_url(text: str) -> str:
    """The address in its normal form, with no braces that could be filled in."""
    url = web_url(text.strip())
    if url is None or "{" in host_of(url):
        raise NotImportable(f"{excerpt(text)} is not a web address. Write it whole, starting with https:// or http://.")
    return _BRACED.sub(r"%7B\1%7D", url)


def literal_value(value: Any) -> Any:
    """Rules have no escape for `{page}`, but nothing is filled in twice: so a param supplies the brace."""
    if isinstance(value, list):
        return [literal_value(element) for element in value]
    if isinstance(value, dict):
        return {name: literal_value(element) for name, element in value.items()}
    return _OPENS_PLACEHOLDER.sub(f"{{{BRACE_PARAM}}}", value) if isinstance(value, str) else value


def literal_argument(text: str) -> str:
    """A processor's argument. Only the backslashes that would be read as escapes are doubled."""
    escaped = re.sub(r"""\\(?=[\\'"nt]|\Z)|'""", r"\\\g<0>", text)
    return f"'{escaped}'"
