"""Goes through one `extract`: its records first, then their fields, and the lists nested in those."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

from webcrawl.rules.errors import Location
from webcrawl.rules.repair.fields import FieldSearch
from webcrawl.rules.repair.reading import Reader, bare_path
from webcrawl.rules.repair.records import Matches, RecordSearch
from webcrawl.rules.repair.spots import Spot
from webcrawl.rules.repair.verdicts import Broken, Found
from webcrawl.rules.schema import Extract, FieldRules
from webcrawl.rules.suggest.kin import spread

_SAMPLE = 30


@dataclass(frozen=True)
class Finding:
    at: Location
    label: str
    old_path: str
    verdict: Found | Broken
    new_key: str = ""
    """Set if the setting must be renamed, as `table` must when the rows become cards."""


def records_of(extract: Extract, pages: list[Spot]) -> tuple[str, Matches | None]:
    """The setting that picks the records, and its matches. None if each page is one record."""
    key = "table" if extract.table else "selector" if extract.selector else "root"
    path = getattr(extract, key) or ("$" if isinstance(pages[0].node, list) else "")
    if path == "$" and any(text.startswith(("$[", "[", "$..")) for one in extract.fields.values() for text in one.path):
        path = extract.root or ""
    return key, Matches.of(path, pages, is_table=key == "table") if path else None


def reads_anything(extract: Extract, pages: list[Spot]) -> bool:
    if (matches := records_of(extract, pages)[1]) is not None:
        return bool(matches.spots)
    return any(_has_value(rules, page) for rules in extract.fields.values() for page in pages)


def _has_value(rules: FieldRules, spot: Spot) -> bool:
    if rules.selector:
        return bool(Matches.of(rules.selector, [spot]).spots)
    return bool(rules.path) and rules.path[0] != "page:url" and Reader(rules, spot.scope).read(spot) is not None


def examine(extract: Extract, at: Location, before: list[Spot], after: list[Spot]) -> list[Finding]:
    key, was = records_of(extract, before)
    if was is None:
        return list(_fields(extract.fields, at, before, after))
    return _list(was, extract.fields, (*at, key), "The records", after)


def _list(was: Matches, fields: Mapping[str, FieldRules], at: Location, label: str, after: list[Spot]) -> list[Finding]:
    if not was.spots:
        return []
    samples = spread(was.spots, _SAMPLE * 2)
    own = [
        name for name, rules in fields.items() if not _is_of_page(rules) and any(_has_value(rules, s) for s in samples)
    ]

    readers = [Reader(fields[name], samples[0].scope) for name in own if fields[name].path]
    for spot in was.spots:
        spot.read = [sighting.part for reader in readers if (sighting := reader.read(spot))]

    @cache
    def findings(*spots: Spot) -> list[Finding]:
        return list(_fields(fields, at[:-1], samples, spread(spots, _SAMPLE)))

    def readable(spots: list[Spot]) -> float:
        if not fields:
            return float(spots[0].scope.node == "row" and _columns(spots[0]) & _columns(samples[0]) != set())
        lost = {one.at[len(at)] for one in findings(*spots) if isinstance(one.verdict, Broken)}
        if lost and spots[0].scope.node != samples[0].scope.node:
            return 0.0  # A path that was left for a table's row would not run on anything else.
        return 1 - len(lost & set(own)) / max(1, len(own))

    def hollow(spots: list[Spot]) -> list[Spot]:
        paths = {one.label: one.verdict.path for one in findings(*spots) if isinstance(one.verdict, Found)}
        mended = [Reader(fields[name], spots[0].scope, paths.get(name)) for name in own if fields[name].path]
        is_telling = mended and all(spot.read for spot in was.spots)
        return [spot for spot in spots if is_telling and not any(reader.read(spot) for reader in mended)]

    search = RecordSearch(was, after, readable, hollow)
    verdict = search.verdict()
    new_key = "selector" if was.is_table and not search.chosen.is_table else ""
    found = [Finding(at, label, was.path, verdict, new_key)] if verdict else []
    return found if isinstance(verdict, Broken) or not search.chosen.spots else found + findings(*search.chosen.spots)


def _columns(row: Spot) -> set[str]:
    return set(row.node.columns)


def _is_of_page(rules: FieldRules) -> bool:
    return bool(rules.path) and all(text.startswith("page:") for text in rules.path)


def _fields(fields: Mapping[str, FieldRules], at: Location, before: list[Spot], after: list[Spot]) -> Iterator[Finding]:
    for name, rules in fields.items():
        place = (*at, "fields", name)
        if rules.selector:
            yield from _list(Matches.of(rules.selector, before), rules.fields, (*place, "selector"), name, after)
        elif rules.path and (old_path := bare_path(rules.path[0])) != "page:url":
            if _is_of_page(rules):
                inner = rules.model_copy(update={"path": [text.removeprefix("page:") for text in rules.path]})
                verdict = FieldSearch(name, inner, _pages(before), _pages(after)).verdict()
                verdict = replace(verdict, path=f"page:{verdict.path}") if isinstance(verdict, Found) else verdict
            else:
                verdict = FieldSearch(name, rules, before, after).verdict()
            if verdict:
                yield Finding(place, name, old_path, verdict)


def _pages(spots: list[Spot]) -> list[Spot]:
    return list(dict.fromkeys(spot.page or spot for spot in spots))
