"""Records in data that was written for machines: JSON, XML, and the JSON-LD and JSON inside a page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.paths.embedded import values_in
from webcrawl.rules.paths.jsonld import JsonLdPath
from webcrawl.rules.suggest.json_records import Records, find_records, record_fields, short

_SUBJECT = re.compile(
    r"Product|ProductGroup|\w*Article|\w*Posting|Recipe|\w*Event|Book|Movie|Course|\w*Business|Restaurant|Hotel|"
    r"\w*Application|Vehicle|Car|Dataset|Review|RealEstateListing"
)
_LISTS = ("$.itemListElement", "$.mainEntity.itemListElement", "$.blogPost", "$.hasPart", "$.mainEntity")
_ONE_RECORD = "The whole answer as one record"


@dataclass(frozen=True)
class Guess:
    extract: dict[str, Any]
    label: str = ""
    """Empty to have it named after its records."""
    count: int | None = None
    """Set if the engine has counted the records already, since a long table is slow to read twice."""


def json_guesses(document: Document) -> list[Guess]:
    found = find_records(document.root)
    # Beside real records, a list of bare words is one record's tags.
    found = [records for records in found if len(records.fields) > 1] or found[:1]
    guesses = [Guess({"root": short(records.path), "fields": records.fields}) for records in found]
    if isinstance(document.root, list):
        return guesses
    fields = record_fields([document.root])
    is_one_thing = "title" in fields and not (found and _is_listing(found[0]))
    is_one_thing |= bool(found) and len(found[0].fields) == 1 and len(fields) > 4
    guesses.insert(0 if is_one_thing else len(guesses), Guess({"fields": fields}, _ONE_RECORD))
    return guesses


def _is_listing(records: Records) -> bool:
    return "title" in records.fields and not records.is_aside


def xml_guesses(document: Document) -> list[Guess]:
    from webcrawl.rules.suggest.xml_records import find_xml_records, xml_fields  # Spares others the import of lxml.

    return [*map(Guess, find_xml_records(document.root)), Guess({"fields": xml_fields([document.root])}, _ONE_RECORD)]


def jsonld_guesses(document: HtmlDocument) -> Iterator[Guess]:
    entities = JsonLdPath("$[*]").nodes(document, document.root)
    crumbs = [entity.get("itemListElement") for entity in entities if _type_of(entity) == "BreadcrumbList"]
    paths = list(_LISTS)
    for kind, entity in {_type_of(entity): entity for entity in entities}.items():
        if _SUBJECT.fullmatch(kind):
            is_plain = isinstance(entity["@type"], str)
            paths.append(f"$[?@['@type'] == '{kind}']" if is_plain else f"$[?'{kind}' in @['@type']]")
    for path in paths:
        rows = JsonLdPath(path).nodes(document, document.root)
        if rows and rows not in crumbs and (len(rows) > 1 or path not in _LISTS or _SUBJECT.match(_type_of(rows[0]))):
            fields = record_fields(rows[:50])
            if fields.keys() & {"title", "url"}:
                yield Guess({"selector": f"jsonld:{path}", "fields": fields}, "Structured data (JSON-LD)")


def _type_of(entity: Any) -> str:
    kind = entity.get("@type") if isinstance(entity, dict) else None
    kind = kind[0] if isinstance(kind, list) and kind else kind
    return kind if isinstance(kind, str) else ""


def embedded_guesses(document: HtmlDocument) -> Iterator[Guess]:
    found: list[tuple[Records, str]] = []
    scripts = [(len(script.text()), script) for script in document.root.css('script:not([src], [type*="ld+json" i])')]
    for size, script in sorted(scripts, key=lambda pair: -pair[0])[:10]:
        for name, value in values_in(document, script)[:30] if size > 40 else ():
            place = " ".join(filter(None, [_script_selector(script), name and f"{name} ="]))
            found += [(records, place) for records in find_records(value, limit=2) if _holds_data(records)]
    for records, place in sorted(found, key=lambda pair: -pair[0].score)[:2]:
        extract = {"selector": f"embedded:{place} {records.path}", "fields": records.fields}
        yield Guess(extract, "Data in the page's script")


def _holds_data(records: Records) -> bool:
    """Most arrays in scripts are settings and trackers."""
    is_rich = len(records.fields) >= (2 if "title" in records.fields else 4)
    return records.count >= 2 and is_rich and not records.is_aside


def _script_selector(script: LexborNode) -> str:
    if re.fullmatch(r"[A-Za-z_][A-Za-z_-]*", script.id or ""):
        return f"script#{script.id}"
    return 'script[type="application/json"]' if script.attrs.get("type") == "application/json" else "script"
