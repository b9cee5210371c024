"""Values as they are stored: JSON that both databases and every export can hold exactly."""

import json
import math
import re
from typing import Any

from pydantic_core import from_json, to_json
from xxhash import xxh3_128_digest

from webcrawl.rules.errors import ConversionError

MAX_NESTING = 50
_SURROGATE = re.compile("[\ud800-\udfff]")


def dump_json(value: Any) -> str:
    return to_json(value).decode()


def load_json(text: str | bytes) -> Any:
    """Reads what `dump_json` wrote. Integers of any size survive."""
    return from_json(text, cache_strings="keys")


def digest(*parts: Any) -> bytes:
    return xxh3_128_digest(to_json(parts))


def content_digest(*parts: Any) -> bytes:
    """Like `digest`, but blind to the order of an object's keys, which sites do not keep steady."""
    return xxh3_128_digest(json.dumps(parts, sort_keys=True).encode())


def clean_text(text: str) -> str:
    if "\0" in text:
        text = text.replace("\0", "")
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def clean(value: Any, depth: int = 0) -> Any:
    """Removes what Postgres or JSON would refuse: NUL, lone surrogates, NaN and infinities."""
    if isinstance(value, str):
        return value if value.isascii() and "\0" not in value else clean_text(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > MAX_NESTING:
        raise ConversionError(f"The value is nested more than {MAX_NESTING} levels deep.")
    if isinstance(value, list):
        return value.copy() if _is_clean(value) else [clean(element, depth + 1) for element in value]
    if isinstance(value, dict):
        return {clean_text(name): clean(element, depth + 1) for name, element in value.items()}
    return value


def _is_clean(values: list[Any]) -> bool:
    """Quick for a list of one plain kind, and False for any other."""
    if (kinds := set(map(type, values))) == {str}:
        return clean_text(text := "".join(values)) is text
    return all(map(math.isfinite, values)) if kinds == {float} else kinds <= {int, bool}


def is_blank(value: Any) -> bool:
    """Zero and false are values; null and empty text, lists and objects are not."""
    return not value and not isinstance(value, int | float)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return dump_json(value) if isinstance(value, bool | list | dict) else str(value)
