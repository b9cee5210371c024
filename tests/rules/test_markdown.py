import random
import time

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests.support.rules import preview, spider_for, value
from webcrawl.rules.interface import Response


def markdown(html):
    return value(f"<nav>Menu</nav><main>{html}</main>", "main | markdown", url="http://example.com/docs/a")


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<h2>Use<a class="headerlink" href="#use">¶</a></h2><p>One\ntwo', "## Use\n\nOne two"),
        ('<h2><a href="#use">Use</a> <a href="/docs/a#use">#</a></h2>', "## Use"),
        ("<h1><span>4. </span>Loops</h1><p>4. Loops", "# 4. Loops\n\n4\\. Loops"),
        ("<ol start=9><li>a<ul><li>b</ul><li>c</ol>", "9. a\n   - b\n10. c"),
        ('<a href="b (1)">B</a> <a href="javascript:x()">C</a>', "[B](http://example.com/docs/b%20%281%29) C"),
        ('<img src="data:," data-src="/i.png" alt="A [b]">', r"![A \[b\]](http://example.com/i.png)"),
        ("<script>x</script><style>y</style><p hidden><svg></svg>z</p><p>a_b <b>c</b>", "a_b **c**"),
        ('<pre><code class="language-js">a *\n  b</code></pre>', "```js\na *\n  b\n```"),
        ('<div class="highlight-python3"><div class="highlight"><pre>```</pre></div></div>', "````python3\n```\n````"),
        ("<pre><div>a</div><div>b<br></div><div>c</div></pre>", "```\na\nb\nc\n```"),
        ("<table><tr><td class=linenos><pre>1</pre><td><pre>a\nb</pre></table>", "```\na\nb\n```"),
        (
            "<table><tr><th colspan=2>A<th>B<tr><td rowspan=2>x|y<td>1<td>2<tr><td>3<td>4</table>",
            "| A |  | B |\n| --- | --- | --- |\n| x\\|y | 1 | 2 |\n| x\\|y | 3 | 4 |",
        ),
        ("<header>a</header><aside>b</aside><dl><dt>c<dd>d</dl>", "a\n\nb\n\nc\n\nd"),
        ('<div class="admonition"><p class="admonition-title">Note<p>a</div>b', "> **Note**\n>\n> a\n\nb"),
        (
            '<dl><dt class="sig">\nf(<em>*</em>, <a href="/t">b</a>)<dt class="sig">g()<dd>c</dl>',
            "`f(*, b)`\n\n`g()`\n\nc",
        ),
        ('<a href="/x"><h3>Card</h3><p>Text</p></a>', "[Card Text](http://example.com/x)"),
    ],
)
def test_html_becomes_markdown(html, expected):
    assert markdown(html) == expected


def test_html_held_in_json_or_a_feed():
    assert value({"body": "<p>a<p><a href=/b>b</a>"}, "body | markdown") == "a\n\n[b](http://example.com/b)"
    feed = "<rss><item><description>&lt;b&gt;a&lt;/b&gt;</description></item></rss>"
    assert value(feed, "description | markdown", content_type="application/xml") == "**a**"
    assert value({"body": "List<int>\n\nb"}, "body | markdown") == "List\\<int>\n\nb"
    assert value({"title": "Tom&#8217;s <em>a_b</em> &amp; c"}, "title | plain_text") == "Tom’s a_b & c"


def test_text_stays_text_when_the_markdown_is_rendered():
    chance, reader = random.Random(1), MarkdownIt()
    pieces = [*"*_`[]()#>-+\\!a ", "1. ", "&lt;b&gt;", "&amp;amp;", "---", "# "]
    for _ in range(300):
        html = f"<p>{''.join(chance.choices(pieces, k=6))}x</p>"
        shown = LexborHTMLParser(reader.render(value({"a": html}, "a | markdown"))).body
        assert shown.text().split() == LexborHTMLParser(html).body.text().split(), html


def test_html_that_is_too_deep_is_a_field_error():
    assert "nested too deeply" in preview("<div>" * 2000 + "a", {"x": "body | markdown"}).fields["x"]["error"]


def test_skipping_menus_changes_nothing():
    fields = {"a": "main | markdown", "b": "main | article", "c": "main | entities"}
    menu = "<nav>" + '<a href="/x">A link</a>' * 80 + "</nav>"
    note = "<div>" + "<p>Write to ann@example.com about it.</p>" * 40 + "</div>"
    spider = spider_for(fields)
    for number in range(20):
        page = f"<!doctype html><title>T{number}</title><body>{menu}<main><p>{number}</p>{note}</main>"
        response = Response("http://example.com/", page.encode(), "text/html; charset=utf-8", time.time())
        found = spider.parse(next(spider.start()), response).records[0].data
    assert found == preview(page, fields).records[0].data
    assert found["a"].count("Write to") == 40
