"""Processors that work on text."""

from typing import Any

from webcrawl.rules.amounts import most_for
from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.json import parse_json
from webcrawl.rules.errors import ConversionError, excerpt
from webcrawl.rules.urls import absolute_url
from webcrawl.rules.values import as_text, clean

_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "on", "1", "✓", "✔", "ja", "oui", "sí", "да", "是", "有"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0", "✗", "✘", "nein", "non", "нет", "否", "无", ""), False),
}


def to_bool(value: Any, _: Document | None = None) -> bool:
    if not isinstance(value, str):
        return bool(value)
    if (truth := _TRUTH.get(value.strip().lower())) is None:
        raise ConversionError(f"{excerpt(value)} is neither yes nor no. Use replace or re to make it one.")
    return truth


def to_url(value: Any, document: Document) -> str | None:
    link = as_text(value).strip()
    if not link:
        return None
    if (url := absolute_url(document.base, link, document.link_encoding)) is None:
        raise ConversionError(f"{excerpt(link)} is not a URL.")
    return url


def to_json(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return clean(parse_json(value)) if value.strip() else None
    except ValueError as error:
        raise ConversionError(f"{excerpt(value)} is not JSON: {error}.") from error


def split(value: Any, separator: str | None) -> list[str]:
    return [part for piece in as_text(value).split(separator) if (part := piece.strip())]


def replace(text: str, old: str, new: str, document: Document) -> str:
    if len(new) > len(old):
        _grow(document, text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def prefix(text: str, start: str, document: Document) -> str:
    _grow(document, len(start))
    return start + text


def _grow(document: Document, characters: int) -> None:
    if not document.may_copy(characters):
        megabytes = most_for(document.response.body) / 1e6
        raise ConversionError(f"The processors add more than the limit of {megabytes:.0f} MB to this page's data.")


def join(value: Any, separator: str, document: Document) -> str | None:
    parts = [as_text(part) for part in (value if isinstance(value, list) else [value]) if part is not None]
    _grow(document, len(parts) * len(separator))
    return separator.join(parts) if parts else None
