"""What a request names: a dataset, a table, a row."""

from django.http import Http404, QueryDict
from django.http.response import HttpResponseBase

from webcrawl.rules.values import clean_text
from webcrawl.web.query import flag
from webcrawl_datasets import reading
from webcrawl_datasets.browsing import finding
from webcrawl_datasets.browsing.cursors import cursor_of
from webcrawl_datasets.browsing.narrowing import sql
from webcrawl_datasets.browsing.selection import selection_of
from webcrawl_datasets.browsing.tables import DatasetTable, Row, RunTable, Table
from webcrawl_datasets.models import Dataset
from webcrawl_items.downloads import streamed
from webcrawl_runs.lookups import run_or_404
from webcrawl_spiders.lookups import spider_or_404


def dataset_of(name: str, query: QueryDict) -> Dataset:
    spider = spider_or_404(name)
    if chosen := clean_text(query.get("dataset", "")):
        if dataset := spider.datasets.filter(name=chosen).first():
            return dataset
        raise Http404(f"{name} has no such dataset. Leave `dataset` out, or use an id from its list of datasets.")
    typed = [(key[6:], text) for key in query if key.startswith("param.") for text in query.getlist(key)]
    return reading.dataset_for(spider, typed)


def table_of(query: QueryDict, *, name: str = "", run_id: int | None = None) -> DatasetTable | RunTable:
    if run_id is not None:
        return RunTable(run_or_404(run_id), rejected=flag(query, "rejected"), unique=flag(query, "unique"))
    dataset, cursor = dataset_of(name, query), cursor_of(query)
    return DatasetTable(dataset, min(cursor.generation, dataset.generation) if cursor else dataset.generation)


def public_id(table: Table, row: Row) -> int | str:
    """A dataset's record keeps its id through all its changes."""
    return row.key.hex() if row.key and isinstance(table, DatasetTable) else row.id


def row_or_404(table: Table, text: str) -> Row:
    """A dataset's record may be one that has been removed. It is then as it was last."""
    rows = []
    if isinstance(table, DatasetTable):
        try:
            key = bytes.fromhex(text)
        except ValueError:
            key = b""
        # The + keeps SQLite off the index by birth, through which it would read the whole dataset.
        known = sql("dataset_id = {} AND key = {} AND +born <= {}", table.dataset.pk or 0, key, table.generation)
        rows = table.rows(sql("{} AND data IS NOT NULL ORDER BY id DESC LIMIT 1", known))
    elif isinstance(table, RunTable) and text.isdecimal() and len(text) < 19:
        rows = [row for row in table.with_ids([int(text)]) if row.run_id == table.run.pk]
    if not rows:
        raise Http404("There is no such record here. Use the id of one that is listed.")
    return rows[0]


def export(table: Table, query: QueryDict, format_name: str) -> HttpResponseBase:
    selection = selection_of(query, table.fields)
    return streamed(finding.chunks(table, selection), list(selection.columns) or table.fields, format_name, table.name)
