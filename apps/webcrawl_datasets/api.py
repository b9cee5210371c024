from datetime import UTC, datetime
from itertools import islice
from typing import Any, cast

from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_id, call, listing
from webcrawl.web.query import bytes_cursor
from webcrawl.web.shapes import Json, Listing, picked
from webcrawl_datasets import differences, reading, shapes
from webcrawl_datasets.browsing import finding, lookups, records
from webcrawl_datasets.browsing.cursors import cursor_of
from webcrawl_datasets.browsing.selection import known_field, selection_of
from webcrawl_datasets.browsing.stats import field_stats
from webcrawl_datasets.browsing.tables import DatasetTable, Row, Table
from webcrawl_datasets.browsing.tracing import trace
from webcrawl_datasets.differences import Difference
from webcrawl_datasets.models import Dataset, Update
from webcrawl_datasets.questions import comparison_of, feed_of
from webcrawl_datasets.shapes import Change, ShownItem
from webcrawl_items.shapes import FileOfRecords
from webcrawl_spiders.lookups import spider_or_404


def _time(at: float | None) -> datetime | None:
    return datetime.fromtimestamp(at, UTC) if at else None


def _item(table: Table, row: Row, data: Json) -> ShownItem:
    shown = ShownItem(id=lookups.public_id(table, row), data=data, url=row.url, incomplete=bool(row.is_incomplete))
    if isinstance(table, DatasetTable):
        last_seen_at = reading.last_seen_at(table.dataset, row.seen_at)
        return {**shown, "first_seen_at": _time(row.first_seen_at), "last_seen_at": _time(last_seen_at)}
    shown["fetched_at"] = _time(row.seen_at)
    return {**shown, "reason": row.reason} if row.reason else shown


def _change(dataset: Dataset, one: Difference) -> Change:
    shown = picked(Change, one, key=differences.key_shown(dataset, one), id=one.key.hex())
    return {**shown, "run": one.run_id, "at": _time(one.at)} if one.run_id else shown


def _dataset(one: Dataset) -> shapes.ShownDataset:
    return {
        "id": one.name,
        "params": one.params,
        "items": one.count,
        "run": one.run_id,
        "updated_at": _time(one.updated_at),
    }


class DatasetList(APIView):
    @call("listDatasets")
    def get(self, request: Request, name: str) -> Listing[shapes.ShownDataset]:
        """List a spider's datasets. It has one for each set of params."""
        return by_id(request, spider_or_404(name).datasets.filter(generation__gt=0), _dataset)


class Items(APIView):
    """Of a dataset or a run, as are the next two."""

    @call("list{Owner}Items")
    def get(self, request: Request, query: shapes.ItemsQuery, **which: Any) -> Listing[ShownItem] | FileOfRecords:
        """List or export a {owner}'s items."""
        table, after = lookups.table_of(request.GET, **which), cursor_of(request.GET)
        if query.get("format", "json") != "json":
            return lookups.export(table, request.GET, query["format"])
        selection = selection_of(request.GET, table.fields)
        return listing(
            request,
            lambda limit: finding.page(table, selection, after, limit),
            lambda found: found[1],
            lambda found: _item(table, found[0], selection.shown(found[0].data)),
        )


class Fields(APIView):
    @call("summarize{Owner}Fields")
    def get(self, request: Request, query: shapes.View, **which: Any) -> shapes.FieldSummaries:
        """Summarize each field of a {owner}'s items."""
        table = lookups.table_of(request.GET, **which)
        selection = selection_of(request.GET, table.fields)
        return cast(shapes.FieldSummaries, field_stats(table, selection, list(selection.columns) or table.fields))


class Item(APIView):
    @call("get{Owner}Item")
    def get(self, request: Request, item: str, query: shapes.ItemQuery, **which: Any) -> shapes.ItemLife:
        """Read one of a {owner}'s items, with its last 200 changes."""
        table = lookups.table_of(request.GET, **which)
        life = records.life_of(table, row := lookups.row_or_404(table, item))
        shown: Json = {
            **_item(table, row, row.data),
            "first_seen_at": _time(life.first_seen_at),
            "last_seen_at": _time(life.last_seen_at),
            "removed": life.is_removed,
            "history": [_change(life.dataset, one) for one in life.history],
        }
        if "source" in query:
            origin = trace(life.freshest, known_field("source", query["source"], list(row.data)))
            response = origin.page and origin.page.response
            shown["source"] = {
                "url": response.url if response else None,
                "fetched_at": _time(response.fetched_at) if response else None,
                "note": origin.note or None,
            }
        return cast(shapes.ItemLife, shown)


class Updates(APIView):
    @call("listDatasetUpdates")
    def get(self, request: Request, name: str, query: shapes.DatasetChoice) -> Listing[shapes.DatasetUpdate]:
        """List how many records each accepted run added, changed and removed."""
        updates = Update.objects.filter(dataset_id=lookups.dataset_of(name, request.GET).pk or 0)
        return by_id(request, updates, lambda one: picked(shapes.DatasetUpdate, one, run=one.run_id, at=_time(one.at)))


class Changes(APIView):
    @call("listChanges")
    def get(self, request: Request, name: str, query: shapes.FeedQuery) -> Listing[shapes.FeedChange]:
        """List a dataset's changes, oldest first. The cursor never skips one."""
        found = feed_of(dataset := lookups.dataset_of(name, request.GET), request.GET)
        return listing(
            request,
            lambda limit: list(islice(found, limit)),
            lambda one: one.cursor,
            lambda one: {**_change(dataset, one), "cursor": one.cursor},
        )


class Comparison(APIView):
    @call("compareRuns")
    def get(self, request: Request, name: str, query: shapes.ComparedRuns) -> Listing[Change]:
        """List the differences between two runs, held ones too."""
        compared = comparison_of(spider_or_404(name), request.GET)
        found = compared.differences(bytes_cursor(request.GET))
        return listing(
            request,
            lambda limit: list(islice(found, limit)),
            lambda one: one.cursor,
            lambda one: _change(compared.dataset, one),
        )
