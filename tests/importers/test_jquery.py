import pytest

from tests.support.rules import read
from webcrawl.rules.importers.jquery import inside, to_path

PAGE = """<main><ul><li>a</li><li class="x" data-n="1"><b>b</b></li></ul><ul><li>c</li><li>d, e</li></ul><h2>f</h2></main>"""


def found(selector):
    return read(PAGE, {"x": f"{to_path(selector)} | list"}, selector="main")[0]["x"]


@pytest.mark.parametrize(
    ("selector", "texts"),
    [
        ("li:eq(2)", ["c"]),
        ("li:eq(-2)", ["c"]),
        ("li:first, li:last", ["a", "d, e"]),
        ("li:first-child", ["a", "c"]),
        ("ul:eq(1) > li:first", ["c"]),
        ("ul :eq(2)", ["b"]),
        ("li:gt(0):lt(2)", ["b", "c"]),
        ("li:odd.x b", ["b"]),
        ("li:even", ["a", "c"]),
        ("> h2", ["f"]),
        ("> ul:last + h2", ["f"]),
        ("li:has(b)", ["b"]),
        ("li:contains('d, e'):first", ["d, e"]),
        ("li:contains(d, e)", ["d, e"]),
        ("li:contains(':eq(1)')", []),
        ("li:contains('a') + li", ["b"]),
        ("ul:has(li:contains('c')) li", ["c", "d, e"]),
        ("[data-n=1]", ["b"]),
        (":header", ["f"]),
        (inside("h2, ul:first", "b, i"), ["b"]),
    ],
)
def test_a_selector_finds_what_jquery_finds(selector, texts):
    assert found(selector) == texts
