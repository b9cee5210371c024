"""Proposes the fields of a detail page, checked against several pages of one template."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.suggest.detail_rules import DetailPage
from webcrawl.rules.suggest.json_records import record_fields
from webcrawl.rules.suggest.keyed_values import field_name, processor_for
from webcrawl.rules.suggest.labelled import labelled_rules
from webcrawl.rules.suggest.trial import try_field
from webcrawl.rules.values import as_text, is_blank

MAX_FIELDS = 8
_MAX_LABELS = 24
_USUAL = (
    DetailPage.title,
    DetailPage.price,
    DetailPage.date,
    DetailPage.author,
    DetailPage.description,
    DetailPage.image,
)
_FROM_JSONLD = {"sku": "jsonld:$.sku", "brand": "jsonld:$.brand.name", "rating": "jsonld:$.aggregateRating.ratingValue"}


def suggest_details(documents: Sequence[Document], taken: Collection[str]) -> dict[str, str]:
    """What the row already has, by the names in `taken`, is not proposed again."""
    # Two rows may link to one page, which would make every value look constant.
    distinct = list({document.response.body: document for document in documents}.values())
    if not distinct:
        return {}
    chosen = _Chosen([document for document in distinct if document.kind == distinct[0].kind], taken)
    pages = [DetailPage(document) for document in chosen.documents if isinstance(document, HtmlDocument)]
    if not pages:
        for name, rule in _data_fields(chosen.documents).items():
            chosen.offer(name, [rule])
        return chosen.fields
    for rules_of in _USUAL:
        name = rules_of.__name__
        if name == "description" and name in taken:  # A list shows only its beginning.
            name = "full_description"
        chosen.offer(name, (rule for page in pages[:2] for rule in rules_of(page)))
    if "price" not in chosen.fields and "price" not in taken:  # A product's long text is its reviews.
        chosen.offer("text", (rule for page in pages[:2] for rule in page.text()))
    # With no second page to check against, every teaser with a colon in an article would pass for a label.
    is_lone_article = len(pages) == 1 and "text" in chosen.fields
    for label, rule in () if is_lone_article else islice(_labels(pages), _MAX_LABELS):
        chosen.offer(field_name(label), [rule], guess_type=True)
    for name, rule in islice(pages[0].usual_extras(), _MAX_LABELS):
        chosen.offer(name, [rule])
    for name, rule in _FROM_JSONLD.items():
        chosen.offer(name, [rule])
    return chosen.fields


def _labels(pages: list[DetailPage]) -> Iterator[tuple[str, str]]:
    seen = set()
    for page in pages[:2]:
        for pair in labelled_rules(page.elements):
            if pair not in seen:
                seen.add(pair)
                yield pair


def _data_fields(documents: list[Document]) -> dict[str, str]:
    roots = [document.root for document in documents]
    if documents[0].kind == "json":
        return record_fields(roots)
    from webcrawl.rules.suggest.xml_records import xml_fields  # Spares others the import of lxml.

    return xml_fields(roots)


class _Chosen:
    def __init__(self, documents: list[Document], taken: Collection[str]) -> None:
        self.documents = documents
        self.taken = taken
        self.fields: dict[str, str] = {}
        self._columns: list[list[Any]] = []

    def offer(self, name: str, rules: Iterable[str], *, guess_type: bool = False) -> None:
        """Keeps the first rule that tells the pages apart."""
        if name in self.taken or name in self.fields or len(self.fields) >= MAX_FIELDS:
            return
        tried = set()
        for rule in rules:
            if rule in tried:
                continue
            tried.add(rule)
            values = self._read(rule)
            if not self._is_telling(values):
                continue
            if guess_type and (processor := processor_for(name, values)):
                rule += processor
                values = self._read(rule)
            # On one page, two fields may agree by chance.
            if values not in self._columns or (len(values) == 1 and len(as_text(values[0])) < 4):
                self.fields[name] = rule
                self._columns.append(values)
                return

    def _read(self, rule: str) -> list[Any]:
        return [try_field(document, rule) for document in self.documents]

    def _is_telling(self, values: list[Any]) -> bool:
        filled = [as_text(value) for value in values if not is_blank(value)]
        return len(filled) > len(values) / 2 and (len(values) == 1 or len(set(filled)) > 1)
