import random

from tests.support.rules import preview, read


def rows(table, fields=None):
    return read(f"<table>{table}</table>", fields, table="table")


def test_t5_spans_are_expanded():
    found = rows("<tr><th rowspan=2>G<td>a<td>b<tr><td colspan=2>c<tr><th>H<td><td>d")
    assert [list(row.values()) for row in found] == [["G", "a", "b"], ["G", "c", "c"], ["H", "", "d"]]
    assert list(found[0]) == ["column_1", "column_2", "column_3"]


def test_columns_are_named_by_the_header():
    table = "<thead><tr><td>Owner's name<td>Price</thead><tr><td><a href=/a>A</a><td>$1<tfoot><tr><td>Total<td>$1"
    assert rows(table) == [{"Owner's name": "A", "Price": "$1"}]
    fields = {
        "url": "column:Owner's name | abs_url",
        "href": "column:1::attr(href)",
        "p": "column:PRICE | float",
        "a": "a",
    }
    assert rows(table, fields) == [{"url": "http://example.com/a", "href": "/a", "p": 1.0, "a": "A"}]


def test_titles_empty_rows_and_repeated_headers_change_nothing():
    head, body = "<tr><th>A<th>B", "<tr><td>1<td>2"
    messy = f"<tr><td colspan=99>Title{head}<tr><td><td>{body}<tr><th colspan=2>Section{head}{body}<tr>"
    assert rows(messy) == rows(head + body * 2) == [{"A": "1", "B": "2"}] * 2


def test_stacked_and_equal_headings_give_distinct_names():
    table = "<tr><th rowspan=2>City<th colspan=2>Sales<th rowspan=2>City<tr><th>2024<th>2025<tr><td>a<td>1<td>2<td>b"
    assert rows(table) == [{"City": "a", "Sales 2024": "1", "Sales 2025": "2", "City_2": "b"}]


def test_an_inner_table_is_text_in_its_cell():
    page = "<table id=t><tr><th>A<th>B<tr><td>1<td><table><tr><td>x<tr><td>y</table></table>"
    assert read(page, None, table="#t") == [{"A": "1", "B": "x y"}]


def test_an_unknown_column_is_named_with_the_nearest():
    shown = preview("<table><tr><th>Price<tr><td>1</table>", {"p": "column:Prise"}, table="table")
    assert shown.fields["p"]["error"] == "The table has no column 'Prise'. Did you mean 'Price'?"


def test_any_tiling_of_spans_reads_back_as_its_grid():
    chance = random.Random(5)
    for _ in range(40):
        height, width = chance.randint(1, 6), chance.randint(3, 6)
        grid, html = [[None] * width for _ in range(height)], ""
        for y in range(height):
            html += "<tr>"
            for x in (x for x in range(width) if grid[y][x] is None):
                across = 2 if x + 1 < width and grid[y][x + 1] is None and chance.random() < 0.3 else 1
                down = chance.randint(1, min(3, height - y))
                html += f"<td rowspan={down} colspan={across}>{y}-{x}"
                for line in grid[y : y + down]:
                    line[x : x + across] = [f"{y}-{x}"] * across
        assert [list(row.values()) for row in rows(html)] == grid


def test_rows_and_columns_that_are_easy_to_lose():
    assert rows("<thead><tr><th>A<th>B</thead><tr><th>1<th>2") == [{"A": "1", "B": "2"}]
    assert (
        rows("<tr><th>N<th>P<tr><th>Fruit<tr><td>x<td>1")
        == rows("<tr><td><b>N</b><td><b>P</b><tr><td>x<td>1")
        == [{"N": "x", "P": "1"}]
    )
    assert list(rows("<tr><th>A<th>A<th>A_2<tr><td>1<td>2<td>3")[0].values()) == ["1", "2", "3"]
    assert rows("<tr><th>T<tr><td><a href=a>a</a><a href=b>b</a>", {"x": "column:T::attr(href) | list"}) == [
        {"x": ["a", "b"]}
    ]
    one = "<table><tr><th>A<tr><td><table><tr><td>x</table></table>"
    assert read(f"<div>{one * 2}</div>", None, table="div") == read(one * 2, None, table="table") == [{"A": "x"}] * 2


def test_a_heading_that_a_cell_repeats_for_phones_is_not_its_value():
    table = "<tr><th>Name<th>Kind<tr><td><b>Name:</b> <a>Lamp</a><td><b>Kind</b>"
    assert (
        rows(table) == rows(table, {"Name": "column:Name", "Kind": "column:Kind"}) == [{"Name": "Lamp", "Kind": "Kind"}]
    )
