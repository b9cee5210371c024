import pytest

from webcrawl import Response
from webcrawl.rules import interface
from webcrawl.rules.documents.base import Reading


@pytest.mark.parametrize(
    ("charset", "body", "texts"),
    [
        ("utf-8", b"\xef\xbb\xbf<p>caf\xc3\xa9</p>", ["café"]),
        ("utf-8", b"<p>caf\xc3\xa9 \xff ok</p><p>next", ["café \ufffd ok", "next"]),
        ("gbk", "<p>中文</p>".encode("gbk"), ["中文"]),
        ("utf-8", b"", []),
        ("utf-8", b"\xef\xbb\xbf", []),
    ],
)
def test_a_python_spider_selects_decoded_text(charset, body, texts):
    answer = interface.Response("http://a.example/", body, f"text/html; charset={charset}", 0)
    assert Response(answer, {}, Reading()).css("p::text").getall() == texts
