"""HTML as GitHub's Markdown, by markdownify: less what a reader does not see, and with absolute links."""

import re
from itertools import islice
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from selectolax.lexbor import LexborNode

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import BLOCKS
from webcrawl.rules.errors import ConversionError
from webcrawl.rules.paths.readers import choose_reader
from webcrawl.rules.processors.markdown_tables import table_text
from webcrawl.rules.processors.markup import body_of
from webcrawl.rules.urls import absolute_url

_NOT_CONTENT = (
    "script, style, template, noscript, iframe, svg, select, textarea, [hidden]:not([role=tabpanel]), "
    '[style*="display:none" i], [style*="display: none" i], button[class*=copy i], pre button, '
    "a.headerlink, a.hash-link, a.header-anchor, .mw-editsection, .linenos, .lineno, .rouge-gutter"
)
_PERMALINK_MARK = re.compile(r"[\s\u200b¶#§🔗⚓\ufe0e\ufe0f]*")
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|mw-highlight-lang-|highlight-|brush: ?)([\w+#-]+)"
)
_NO_LANGUAGE = ("default", "none", "text", "plaintext", "auto")
_SPECIAL = re.compile(r"[\\`*\[\]]|<(?=[A-Za-z/!?]|$)|&(?=#?\w{1,30};)|(?<![^\W_])_|_(?![^\W_])|~(?=~)")
_OPENS_A_BLOCK = re.compile(r"^( ?)(?:(\d{1,9})(?=[.)] )|(?=#{1,6} |[-+] |>|[-=]{3}))")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_IN_URL = str.maketrans({" ": "%20", "(": "%28", ")": "%29", "<": "%3C", ">": "%3E"})
_image_source = choose_reader("", "html", "image")
_Library: Any = MarkdownConverter  # Its stubs lack the methods that are made to be overridden.


def to_markdown(value: Any, document: Document) -> str:
    body = body_of(value)
    _drop_what_is_not_content(body)
    _resolve_links(body, document)
    soup = BeautifulSoup(body.inner_html or "", "html.parser")
    try:
        _simplify(soup)
        text: str = _Converter(heading_style="atx", autolinks=False, table_infer_header=True).convert_soup(soup)
    except RecursionError:
        raise ConversionError("The HTML is nested too deeply for Markdown. Choose an element further in.") from None
    return text.strip()


def _drop_what_is_not_content(body: LexborNode) -> None:
    marks = [a for a in body.css('a[href*="#"]') if _PERMALINK_MARK.fullmatch(a.text()) and not a.css_first("img")]
    for node in {node.mem_id: node for node in [*marks, *body.css(_NOT_CONTENT)]}.values():
        if node.mem_id != body.mem_id:
            node.decompose(recursive=False)
    for link in body.css(':is(h1, h2, h3, h4, h5, h6) a[href^="#"]'):
        del link.attrs["href"]


def _resolve_links(body: LexborNode, document: Document) -> None:
    def resolve(link: str | None) -> str:
        url = absolute_url(document.base, link, document.link_encoding) if link else None
        return url.translate(_IN_URL) if url and url.startswith(("http:", "https:", "mailto:", "tel:", "ftp:")) else ""

    for image in body.css("img"):
        image.attrs["src"] = resolve(_image_source(image))
    for node in body.css("a[href], video, source"):
        for name in {"href", "src", "poster"} & set(node.attributes):
            node.attrs[name] = resolve(node.attrs.get(name))


def _simplify(soup: BeautifulSoup) -> None:
    for inner in soup.find_all(["pre", "table"]):  # A Markdown cell is one line, so these tables are only layout.
        for outer in inner.find_parents(["table", "tr", "td", "th"]):
            outer.name = "div"
    for tag in soup.find_all(True):
        tag.attrs.pop("title", None)
        classes = tag.get_attribute_list("class")
        if "admonition" in classes:
            tag.name = "blockquote"
        elif "admonition-title" in classes:
            tag.wrap(soup.new_tag("p"))
            tag.name = "strong"
        elif tag.name == "dt" and "sig" in classes:
            tag.wrap(soup.new_tag("p"))
            tag.name = "code"
        elif tag.name in _AS_DIV or (tag.name in ("td", "th", "tr") and not tag.find_parent("table")):
            tag.name = "div"
        elif tag.name == "ol":
            start = str(tag.get("start", ""))
            first = int(start) if re.fullmatch("[0-9]{1,8}", start) else 1
            for number, entry in enumerate(tag.find_all("li", recursive=False), first):
                entry["data-bullet"] = f"{number}. "


def _language(pre: Tag) -> str:
    for tag in filter(None, [pre.find("code"), pre, *islice(pre.parents, 4)]):
        named = _LANGUAGE.search(" ".join(tag.get_attribute_list("class")))
        name = str(tag.get("data-language") or tag.get("data-lang") or (named[1] if named else ""))
        if re.fullmatch(r"[\w+#-]+", name):
            return "" if name in _NO_LANGUAGE else name
    return ""


class _Converter(_Library):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.cells: dict[int, str] = {}

    def escape(self, text: str, parent_tags: set[str]) -> str:
        text = _SPECIAL.sub(r"\\\g<0>", _WHITE_SPACE.sub(" ", text))
        return _OPENS_A_BLOCK.sub(r"\1\2\\", text) if parent_tags.isdisjoint(_HEADINGS) else text

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> Any:
        return super().convert_a(el, re.sub(r"\n\n+(#+ )?", " ", text), parent_tags)

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        label = self.escape(str(el.get("alt", "")), parent_tags)
        return f"![{label}]({el['src']})" if el["src"] and "_noformat" not in parent_tags else label

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> Any:
        return "\n" if "pre" in parent_tags else super().convert_br(el, text, parent_tags)

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        for line in el.find_all(["div", "br"]):  # Some highlighters make each line an element.
            if line.name == "br" or not (line.find(["br", "div"]) or line.get_text().endswith("\n")):
                line.append("\n")
        code = el.get_text().strip("\n").rstrip()
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        return f"\n\n{fence}{_language(el)}\n{code}\n{fence}\n\n" if code else ""

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """The library counts the earlier entries anew for each one."""
        bullet = str(el.get("data-bullet", "- "))
        return bullet + re.sub(r"\n(?=.)", "\n" + " " * len(bullet), text.strip()) + "\n" if text.strip() else ""

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> Any:
        """Most readers have no definition lists, and would take the library's indented one for code."""
        return self.convert_div(el, text, parent_tags)

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        self.cells[id(el)] = " ".join(text.split()).replace("|", r"\|")
        return ""

    convert_th = convert_caption = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return ""

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return table_text(el, lambda cell: self.cells.get(id(cell), ""))


_AS_DIV = {tag for tag in BLOCKS if not hasattr(_Converter, f"convert_{tag}") and not re.fullmatch(r"h\d", tag)}
