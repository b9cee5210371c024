"""What stands for a secret in a request until it is sent.

A marker needs no escaping anywhere, so it comes through URLs, JSON and forms unchanged. It is signed, so that a site
cannot make one up.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from webcrawl import config, keys
from webcrawl.rules.errors import Location

PREFIX = "secret."
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}")
NAME_RULE = "A secret's name has up to 64 letters, digits, dashes and underscores, as in SHOP_TOKEN."
PLACEHOLDER = re.compile(r"\{secret\.([^{}\s\"]{0,93})\}")
MARKER = re.compile(rf"(secret\.{NAME.pattern}(?:\.[0-9]{{1,5}})?)\.[k-z]{{16}}")

# Paging looks for page numbers in URLs, so a signature has no digits.
_LETTERS = str.maketrans("0123456789abcdef", "klmnopqrstuvwxyz")


@lru_cache(maxsize=4096)
def marker(name: str, form: int = 0) -> str:
    """`form` numbers the other ways in which a site may repeat the value, such as Base64."""
    label = f"{PREFIX}{name}.{form}" if form else PREFIX + name
    signature = keys.lasting_digest(config.secret_key(), f"marker {label}")
    return f"{label}.{signature.hex()[:16].translate(_LETTERS)}"


def marked(value: Any) -> Any:
    return _in_texts(value, lambda text: PLACEHOLDER.sub(lambda match: marker(match[1]), text))


def unsigned(value: Any) -> Any:
    """For what the rules did not write: a marker without its signature is only text."""
    return _in_texts(value, lambda text: MARKER.sub(r"\1", text))


def _in_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_in_texts(element, change) for element in value]
    if isinstance(value, dict):
        return {unsigned(name): _in_texts(element, change) for name, element in value.items()}
    return change(value) if isinstance(value, str) and PREFIX in value else value


def secrets_named(data: Any, at: Location = ()) -> Iterator[tuple[str, Location, str]]:
    """Each secret that a rules document names, with the place and the text that name it."""
    if isinstance(data, str):
        yield from ((name, at, data) for name in PLACEHOLDER.findall(data))
    elif isinstance(data, list | dict):
        for key, element in data.items() if isinstance(data, dict) else enumerate(data):
            if at or key not in ("name", "description"):
                yield from secrets_named(element, (*at, key))
