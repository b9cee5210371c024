"""Finds the field that identifies a record."""

import re
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.suggest.keyed_values import field_name
from webcrawl.rules.suggest.trial import try_extract
from webcrawl.rules.values import as_text

_ROWS = 200
_PLAIN = ("id", "uuid", "guid")
_ENDINGS = ("id", "uuid", "number", "no", "code", "key")


def id_field(document: Document, extract: dict[str, Any]) -> str | None:
    """`order_id` identifies orders. Their `customer_id` does not, even where one page has no customer twice."""
    fields = extract.get("fields", {})
    lists = (extract.get("root", ""), document.response.url.partition("?")[0].removesuffix(".json"))
    own = [f"{noun}_{ending}" for place in lists for noun in _singulars(place) for ending in _ENDINGS]
    names = (name for name in (*_PLAIN, *own, "sku") if name in fields)
    return next((name for name in names if _tells_apart(document, extract, name)), None)


def _singulars(place: str) -> list[str]:
    """Of the last name in a path or an address."""
    name = field_name(re.split(r"[./]", place.rstrip("/"))[-1])
    return [name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)]


def _tells_apart(document: Document, extract: dict[str, Any], name: str) -> bool:
    trial = try_extract(document, {**extract, "fields": {"id": extract["fields"][name]}}, rows=_ROWS)
    ids = [as_text(row["id"]) for row in (trial.rows if trial else ())]
    return all(ids) and len(set(ids)) == len(ids) > 1
