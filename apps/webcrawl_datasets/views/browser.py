"""The item browser, for a dataset or one run."""

from typing import Any
from urllib.parse import quote, urlencode

from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from webcrawl.web.display import row_cells
from webcrawl.web.query import BadInput, choice
from webcrawl_datasets.browsing import finding, lookups
from webcrawl_datasets.browsing.cursors import cursor_of
from webcrawl_datasets.browsing.selection import Selection, selection_of
from webcrawl_datasets.browsing.stats import field_stats
from webcrawl_datasets.browsing.tables import DatasetTable, RunTable, Table
from webcrawl_datasets.models import Dataset
from webcrawl_datasets.views.drawing import address, chips, kept, pictures
from webcrawl_items.exports import FORMATS

ROWS = 50
SHOWN_DATASETS = 100
_FORMAT_WORDS = {
    "xlsx": ("Excel (XLSX)", "Use this for Excel: it keeps long ids and leading zeros"),
    "csv": ("CSV", "For other tools. Excel would round long numbers in it"),
    "jsonl": ("JSON Lines", "One record a line"),
    "json": ("JSON", "One array"),
    "parquet": ("Parquet", "Typed columns, for pandas or DuckDB"),
    "zip": ("Markdown files (ZIP)", "One file for each record, as for a manual or a blog"),
}


def formats() -> list[tuple[str, ...]]:
    named = [name for name in _FORMAT_WORDS | FORMATS if name in FORMATS]
    return [(name, *_FORMAT_WORDS.get(name, (name.upper(), ""))) for name in named]


def dataset_choices(dataset: Dataset) -> list[Dataset]:
    return list(dataset.spider.datasets.filter(generation__gt=0).order_by("-updated_at")[:SHOWN_DATASETS])


def other_dataset(request: HttpRequest, dataset: Dataset, choices: list[Dataset]) -> HttpResponse | None:
    """A spider that has only ever run with other params opens on its latest."""
    if dataset.generation or not choices or any(key.startswith(("param.", "dataset")) for key in request.GET):
        return None
    return redirect(quote(request.path) + address(request.GET, {"dataset": choices[0].name}))


def browse(request: HttpRequest, **which: Any) -> HttpResponse:
    query, table = request.GET, lookups.table_of(request.GET, **which)
    context: dict[str, Any]
    if isinstance(table, DatasetTable):
        choices = dataset_choices(table.dataset)
        if elsewhere := other_dataset(request, table.dataset, choices):
            return elsewhere
        stable = f"/api/v1/spiders/{quote(table.name)}/items/{address(query, {'format': 'jsonl'})}"
        template, context = "datasets/data.html", {"dataset": table.dataset, "spider": table.dataset.spider}
        context |= {"datasets": choices, "stable_url": request.build_absolute_uri(stable)}
    else:
        template, context = "items/table.html", _of_run(table, query)
    selection, found, error = Selection(), [], ""
    try:
        selection = selection_of(query, table.fields)
        found = finding.page(table, selection, cursor_of(query), ROWS + 1)
    except BadInput as fault:
        error = str(fault)
    context |= _listing(table, selection, found, query) | {"error": error}
    return render(request, template, context, status=400 if error else 200)


def _of_run(table: RunTable, query: QueryDict) -> dict[str, Any]:
    return {
        "run": table.run,
        "tab": "rejects" if table.rejected else "items",
        "rejected": table.rejected,
        "unique": table.unique,
        "all_url": address(query, {"unique": None}),
        "unique_url": address(query, {"unique": "true"}),
    }


def _listing(table: Table, selection: Selection, found: list[finding.Found], query: QueryDict) -> dict[str, Any]:
    columns, picture = list(selection.columns) or table.fields, pictures(table)
    filtered = {one.field for one in selection.filters}
    is_whole = len(found) <= ROWS and not query.get("cursor")
    is_all = not selection.filters and not getattr(table, "unique", False)
    order = "descending" if selection.descending else "ascending"
    return {
        "table": table,
        "selection": selection,
        "headers": [(name, order if name == selection.sort else "", name in filtered) for name in columns],
        "choices": [(name, name in columns) for name in table.fields],
        "rows": [
            (row, lookups.public_id(table, row), row_cells(row.data, columns, row.lost_fields, row.run_id, picture))
            for row, _ in found[:ROWS]
        ],
        "total": len(found) if is_whole else table.size if is_all else None,
        "cursor": str(found[ROWS - 1][1]) if len(found) > ROWS else None,
        "view": urlencode(kept(query)),
        "but_search": kept(query, "q"),
        "but_columns": kept(query, "columns"),
        "chips": chips(query),
        "unsorted_url": address(query, {"sort": None}),
        "all_columns_url": address(query, {"columns": None}),
        "plain_url": address(query, {key: None for key in query if key.startswith("filter.") or key in ("q", "sort")}),
        "formats": formats(),
    }


def count(request: HttpRequest, **which: Any) -> JsonResponse:
    """Asked for once the page is drawn, since it takes a pass over all rows."""
    table = lookups.table_of(request.GET, **which)
    return JsonResponse(field_stats(table, selection_of(request.GET, table.fields), []))


def download(request: HttpRequest, **which: Any) -> HttpResponseBase:
    table = lookups.table_of(request.GET, **which)
    return lookups.export(table, request.GET, choice(request.GET, "format", FORMATS) or "jsonl")
