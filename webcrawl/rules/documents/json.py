"""A JSON document, also inside the wrappers that sites put around one."""

import json
import re
from typing import Any

from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.errors import PageError, excerpt
from webcrawl.rules.interface import Response

# A guard against script inclusion, a JSONP callback, or a script's assignment.
_WRAPPER = re.compile(
    r"\s*(?:/\*\*/\s*)?(?:\)\]\}',?|(?:while\s*\(1\)|for\s*\(;;\));"
    r"|(?:[^(){}\[\]<\n]{0,200}&&\s*)?[\w$.]+\s*\(|(?:(?:var|let|const)\s+)?[\w$.]+\s*=)?\s*"
)
_DECODER = json.JSONDecoder(strict=False)


class JsonDocument(Document):
    kind = "json"

    def __init__(self, response: Response, reading: Reading) -> None:
        super().__init__(response, reading)
        text = self.decode()
        try:
            self.root = parse_json(text)
        except ValueError as error:
            if text.lstrip().startswith("<"):
                reason = "The site answered with a web page, which may be a sign-in or error page"
            else:
                reason = f"The answer is not valid JSON ({error})"
            message = f"{reason}, but the rules expect JSON. It begins {excerpt(text)}. Check the URL and headers."
            raise PageError("Not JSON", message) from error


def parse_json(text: str) -> Any:
    """Keeps every digit of an integer. Raises ValueError."""
    wrapper = _WRAPPER.match(text)
    assert wrapper is not None, "the pattern matches empty text"
    try:
        value, end = _DECODER.raw_decode(text, wrapper.end())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if text[end:].strip("); \t\r\n") and not wrapper[0].strip():
        raise ValueError(f"more text follows at character {end}")
    return value
