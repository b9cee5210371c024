"""The rows of a table that a selection picks: a page of them, or all."""

from array import array
from collections.abc import Iterator
from itertools import islice

from webcrawl.rules.values import dump_json
from webcrawl.web.query import BadInput
from webcrawl_datasets.browsing.cursors import NOT_VALID, Cursor
from webcrawl_datasets.browsing.narrowing import Sql, condition, joined, on_postgres, sort_keys, sql, with_sorted_value
from webcrawl_datasets.browsing.selection import Selection
from webcrawl_datasets.browsing.tables import LARGE, Row, Table, executed

CHUNK = 2000
Found = tuple[Row, Cursor]


def page(table: Table, selection: Selection, after: Cursor | None, limit: int) -> list[Found]:
    if after and bool(after.keys) != (selection.sort is not None):
        raise BadInput("cursor", NOT_VALID)
    return list(islice(_found(table, selection, after, limit), limit))


def _found(table: Table, selection: Selection, after: Cursor | None, limit: int) -> Iterator[Found]:
    """Common values are among the very next rows. Only rare ones, and sorting, take a pass over the table."""
    if selection.sort is None:
        size = max(limit, CHUNK) if selection.filters else limit
        rows = table.after(*(after[2:] if after else (b"", 0)), size)
        for row in rows:
            after = Cursor(table.generation, (), row.position, row.id)
            if not selection.filters or selection.passes(row.data):
                yield row, after
        if len(rows) < size:
            return
    size = limit * 4
    while True:
        with executed(_scan(table, selection, after, size), planning=_planning(table)) as result:
            cursors = {
                row_id: Cursor(table.generation, tuple(keys), position, row_id)
                for *keys, position, row_id in result.fetchall()
            }
        for chunk in _passing(table, selection, array("q", cursors)):
            yield from ((row, cursors[row.id]) for row in chunk)
        if len(cursors) < size:
            return
        after, size = next(reversed(cursors.values())), min(size * 20, 200_000)


def chunks(table: Table, selection: Selection) -> Iterator[list[Row]]:
    """For an export. Each row that is there at the start comes once."""
    if selection.filters or selection.sort is not None:
        found = _passing(table, selection, candidates(table, selection))
    else:
        found = _in_source_order(table)
    for chunk in found:
        yield [row._replace(json=dump_json(selection.shown(row.data))) for row in chunk] if selection.columns else chunk


def _in_source_order(table: Table) -> Iterator[list[Row]]:
    after = b"", 0
    while chunk := table.after(*after, CHUNK):
        yield chunk
        after = chunk[-1].position, chunk[-1].id


def candidates(table: Table, selection: Selection, *, in_order: bool = True) -> "array[int]":
    ids, source = array("q"), _source(table, selection)
    order = sql("ORDER BY {}", _order(selection)) if in_order else Sql("")
    with executed(sql("SELECT one.id FROM {} {}", source, order), planning=_planning(table)) as result:
        while rows := result.fetchmany(CHUNK):
            ids.extend(row[0] for row in rows)
    return ids


def _passing(table: Table, selection: Selection, ids: "array[int]") -> Iterator[list[Row]]:
    for at in range(0, len(ids), CHUNK):
        rows = table.with_ids(ids[at : at + CHUNK].tolist())
        if chunk := [row for row in rows if selection.passes(row.data)] if selection.filters else rows:
            yield chunk


def _planning(table: Table) -> tuple[str, ...]:
    return ("enable_nestloop", "enable_mergejoin", "enable_indexscan") if table.size >= LARGE else ()


def _source(table: Table, selection: Selection) -> Sql:
    source = table.narrowed(condition(selection.filters, table.fields), needs_data=selection.sort is not None)
    return source if selection.sort is None else with_sorted_value(source, selection.sort)


def _keys(selection: Selection) -> list[Sql]:
    by_field = [] if selection.sort is None else sort_keys(descending=selection.descending)
    return [*by_field, Sql("position"), Sql("one.id")]


def _order(selection: Selection) -> Sql:
    return joined(", ", [sql("{} DESC" if selection.descending else "{}", key) for key in _keys(selection)])


def _scan(table: Table, selection: Selection, after: Cursor | None, limit: int) -> Sql:
    keys, following = joined(", ", _keys(selection)), Sql("true")
    if after:
        values = [sql("{}", value) for value in (*after.keys, after.position, after.id)]
        if after.keys and on_postgres():
            values[1] = sql("{}::numeric", values[1])
        following = sql("({}) < ({})" if selection.descending else "({}) > ({})", keys, joined(", ", values))
    source = _source(table, selection)
    return sql("SELECT {} FROM {} AND {} ORDER BY {} LIMIT {}", keys, source, following, _order(selection), limit)
