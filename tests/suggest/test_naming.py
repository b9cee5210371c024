import pytest

from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.interface import Response
from webcrawl.rules.suggest.naming import FieldGuess, guess_field


def guess(html, taken=()):
    response = Response("http://example.com/", html.encode(), "text/html; charset=utf-8", 1_700_000_000)
    document = HtmlDocument(response, Reading())
    return guess_field(document, document.root.css("[x]"), taken)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<h2><a x href="/1">Lamp</a></h2>', ("title", "", "")),
        ('<img x src="/1.png">', ("image", "", "image")),
        ('<a x href="/1"></a>', ("url", "::attr(href)", "abs_url")),
        ("<b x>1.299,00 €</b>", ("price", "", "float")),
        ('<b x class="old-price">$5</b>', ("old_price", "", "float")),
        ('<time x datetime="2024-03-01">Friday</time>', ("date", "::attr(datetime)", "date")),
        ("<i x>2024年3月1日</i>", ("date", "", "date")),
        ("<i x>3 March 2024</i>", ("date", "", "date")),
        ("<i x>4.5 out of 5 stars</i>", ("rating", "", "float")),
        ('<meta x itemprop="price" content="5.50">', ("price", "::attr(content)", "float")),
        ('<a x rel="author" href="/ann">Ann</a>', ("author", "", "")),
        ("<dl><dt>Page count:</dt><dd x>320</dd></dl>", ("page_count", "", "int")),
        ("<table><tr><th>Name<th>Weight<tr><td>Lamp<td x>1.5</table>", ("weight", "", "float")),
        ('<b x class="mt-2 css-1x2y3z card__shopName">Ann</b>', ("shop_name", "", "")),
        ("<p x>" + "Many words. " * 9, ("description", "", "")),
        ('<b x class="sku">12345</b>', ("sku", "", "")),
        ("<h2 x>What happened in the town on 3 March 2024</h2>", ("title", "", "")),
    ],
)
def test_a_field_is_named_and_typed(html, expected):
    assert guess(html) == FieldGuess(*expected)


def test_values_that_would_not_convert_stay_text():
    assert guess('<b x class="price">$5</b><b x class="price">Ask us</b>') == FieldGuess("price", "", "")
    assert guess("<b x>03/04/2024</b>") == FieldGuess("date", "", "")


def test_a_taken_name_is_not_given_again():
    assert guess("<b x>$5</b>", {"price", "price_2"}).name == "price_3"
