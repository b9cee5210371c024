"""Values from a query string, checked."""

from collections.abc import Collection, Mapping
from typing import Any

from django.core.exceptions import BadRequest

from webcrawl.rules.errors import excerpt, suggest_name

MAX_ID = 2**63 - 1


class BadInput(BadRequest):
    def __init__(self, field: str | None, message: str) -> None:
        super().__init__(message)
        self.field = field


def number(query: Mapping[str, Any], name: str, *, default: float, least: float, most: float) -> float:
    try:
        if least <= (value := float(query.get(name) or default)) <= most:
            return value
    except ValueError:
        pass
    raise BadInput(name, f"{name} must be a number from {least:g} to {most:g}.")


def choice(query: Mapping[str, Any], name: str, choices: Collection[str]) -> str:
    """Empty if it is not given."""
    value: str = query.get(name, "")
    if value and value not in choices:
        raise BadInput(name, f"{excerpt(value)} is not a choice for {name}. {suggest_name(value, choices)}")
    return value


def flag(query: Mapping[str, Any], name: str) -> bool:
    return choice(query, name, ("true", "false", "1", "0")) in ("true", "1")


def id_cursor(query: Mapping[str, Any], *, default: int) -> int:
    text: str = query.get("cursor", "")
    if text and not (text.isdecimal() and len(text) < 19):
        raise _bad_cursor()
    return int(text) if text else default


def bytes_cursor(query: Mapping[str, Any]) -> bytes:
    try:
        return bytes.fromhex(query.get("cursor", ""))
    except ValueError:
        raise _bad_cursor() from None


def _bad_cursor() -> BadInput:
    return BadInput("cursor", "This cursor is not valid. Follow the link to the next page as it was given.")
