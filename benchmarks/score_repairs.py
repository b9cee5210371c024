"""Scores repairs on real redesigns, and on seeded redesigns of real list pages.

    python benchmarks/score_repairs.py FOLDER [--only NAME ...] [--reverse] [--cross N] [--misses]

FOLDER holds the pages and `expected.jsonl`, in one of two forms.

Pairs of articles: `publisher`, `before` and `after`, each with `file`, `url`, `encoding`, `title` and `authors`.
Old paths are derived from the labelled values of `before`, in several styles, and the fields get names that say
nothing. A title is right if it is the label; an author if it is a labelled one, or a byline that holds one.

Lists: `file`, `url`, `encoding`, `record_selector` and `title_selector`. Each page is redesigned in several ways, once
with its records as they were and once with other words in them. Right means the same titles and links, in order.

A path that still reads the right value is counted as not broken, or as wrong if the repair spoils it.
"""

import argparse
import json
import re
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.repair.likeness import fold, holds, keys_of
from webcrawl.rules.repair.proposing import repair_page
from webcrawl.rules.repair.sources import sources_of
from webcrawl.rules.suggest.page_paths import by_position, unique_selector
from webcrawl.rules.suggest.steps import escape
from webcrawl.rules.suggest.trial import try_extract, try_field

Rows = list[dict[str, Any]]
Case = tuple[str, str, dict[str, Any], Response, Response, Callable[[Rows], bool]]
"""Its group, its name, the old `extract`, the two pages, and the test of the rows read from the new one."""


def page_of(folder: Path, label: dict[str, Any]) -> Response:
    body = (folder / label["file"]).read_bytes().decode(label["encoding"], "replace").encode()
    return Response(label["url"], body, "text/html; charset=utf-8", time.time())


def rows_of(extract: dict[str, Any], page: Response) -> Rows:
    trial = try_extract(HtmlDocument(page, Reading()), extract, rows=1000)
    return trial.rows if trial else []


def is_labelled(value: Any, labels: list[str], field: str) -> bool:
    keys, wanted = keys_of(value), [fold(label) for label in labels]
    if field == "title":
        return list(keys) == wanted
    return bool(keys) and all(any(key == one or holds(key, one) for one in wanted) for key in keys)


def old_paths(document: HtmlDocument, labels: list[str], field: str) -> Iterator[str]:
    """As different people would write them: the shortest, by class, by position, from a meta tag, from JSON-LD."""
    shown = [node for node in document.root.css("body *") if is_labelled(node.text(strip=False)[:400], labels, field)]
    shown = [node for node in shown if visible_text(node) and node.tag not in ("script", "title", "style")]
    paths = []
    if shown:
        element = min(shown, key=lambda node: (node.tag != "h1", len(visible_text(node)), -len(node.css("a"))))
        paths += [unique_selector(document, element), by_position(document, element)]
        named = next((node for node in (element, element.parent) if node and node.attrs.get("class")), None)
        if named:
            step = f"{named.tag}.{escape(named.attrs.sget('class').split()[0])}"
            paths.append(step if named is element else f"{step} > {element.tag}")
    stated = [
        part.path for part in sources_of(document) if part.sort != "link" and is_labelled(part.raw, labels, field)
    ]
    for kind in ("meta", "jsonld"):
        paths += [path for path in stated if path.startswith(kind) and re.search("title|headline|author", path)][:1]
    return (path for path in dict.fromkeys(paths) if is_labelled(try_field(document, path), labels, field))


def article_cases(folder: Path, label: dict[str, Any], reverse: bool) -> Iterator[Case]:
    old, new = (label["after"], label["before"]) if reverse else (label["before"], label["after"])
    before, after = page_of(folder, old), page_of(folder, new)
    for field, was, now in (("title", [old["title"]], [new["title"]]), ("author", old["authors"], new["authors"])):

        def is_right(rows: Rows, now: list[str] = now, field: str = field) -> bool:
            return bool(rows) and is_labelled(rows[0]["a"], now, field)

        for path in old_paths(HtmlDocument(before, Reading()), was, field) if was and now else ():
            if field == "author" and fold(rows_of({"fields": {"a": path}}, before)[0]["a"]) in fold(old["title"]):
                continue  # A label such as "Nairobi" is in the title too.
            yield field, f"{label['publisher']} {path}", {"fields": {"a": path}}, before, after, is_right


def hashed(html: str) -> str:
    def rename(found: re.Match[str]) -> str:
        return f'{found[1]}="{" ".join(f"css-{zlib.crc32(name.encode()):x}" for name in found[2].split())}"'

    return re.sub(r'(?<= )(class|id)="([^"]*)"', rename, html)


def retagged(html: str) -> str:
    swaps = {"h2": "h4", "h3": "h5", "h4": "h2", "ul": "div", "li": "div", "article": "div", "span": "em"}
    return re.sub(rf"(</?)({'|'.join(swaps)})(?=[\s>])", lambda found: found[1] + swaps[found[2]], hashed(html))


def wrapped(html: str) -> str:
    return re.sub(r"(?s)<(a|h[1-5])[\s>].*?</\1>", r'<div class="css-0">\g<0></div>', hashed(html))


def list_cases(folder: Path, label: dict[str, Any]) -> Iterator[Case]:
    before, title = page_of(folder, label), label["title_selector"]
    extract = {"selector": label["record_selector"], "fields": {"a": title, "b": f"{title} | abs_url"}}
    if not all(row["b"] for row in rows_of(extract, before)):
        del extract["fields"]["b"]
    for group in ("same records", "new records"):
        tree = LexborHTMLParser(before.body)
        for record in tree.css(label["record_selector"]) if group == "new records" else ():
            for node in list(record.traverse(include_text=True)):
                if node.tag == "-text" and len((text := node.text_content or "").strip()) > 8:
                    node.replace_with(re.sub(r"[^\W\d]{2,}", lambda word: word[0][1:] + word[0][0], text))
                for name in ("href", "src", "title", "alt") if node.is_element_node else ():
                    if value := node.attrs.get(name):
                        node.attrs[name] = re.sub(r"(\w)(\.\w{3,4}|\W*)$", r"\g<1>7\2", value, count=1)
        html = tree.html or ""
        truth = rows_of(extract, Response(before.url, html.encode(), before.content_type, 0))
        for change in (hashed, retagged, wrapped):
            after = Response(before.url, change(html).encode(), before.content_type, before.fetched_at)
            yield group, f"{label['file']} {change.__name__}", extract, before, after, truth.__eq__


def judge(case: Case) -> tuple[str, str, float]:
    _, _, extract, before, after, is_right = case
    loaded = load_rules(json.dumps({"source": {"url": "http://example.com/"}, "extract": extract}))
    started = time.process_time()
    repair = repair_page(loaded, {}, before=before, after=after)
    seconds = time.process_time() - started
    rows = rows_of(load_rules(repair.text).parsed.data["extract"], after)
    said = [mend.new_path for mend in repair.mends] + [f"{one.label}: {one.reason}" for one in repair.refusals]
    note = f"{said} {len(rows)} {str(rows[:1])[:150]}"
    if repair.refusals:
        return "declined", note, seconds
    if not is_right(rows):
        return "wrong" if repair.mends else "unnoticed", note, seconds
    return "not broken" if is_right(rows_of(extract, after)) else "right", note, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], metavar="NAME", help="publishers, or starts of file names")
    parser.add_argument("--reverse", action="store_true", help="repair from the new design to the old")
    parser.add_argument("--cross", type=int, default=0, metavar="N", help="take `after` from N publishers further on")
    parser.add_argument("--misses", action="store_true", help="list the cases that were declined or got wrong")
    parser.add_argument("--all", action="store_true", help="list every case")
    options = parser.parse_args()
    counts, slowest = defaultdict[str, Counter[str]](Counter), 0.0
    labels = [json.loads(line) for line in (options.folder / "expected.jsonl").read_text().splitlines()]
    if options.cross:  # Another publisher's page stands for a redesign that keeps nothing.
        others = labels[options.cross :] + labels[: options.cross]
        labels = [{**one, "after": other["after"]} for one, other in zip(labels, others, strict=True)]
    for label in labels:
        if not label.get("publisher", label.get("file")).startswith(tuple(options.only)):
            continue
        is_pair = "before" in label
        for case in (
            article_cases(options.folder, label, options.reverse) if is_pair else list_cases(options.folder, label)
        ):
            outcome, note, seconds = judge(case)
            counts[case[0]][outcome] += 1
            slowest = max(slowest, seconds)
            if options.all or (options.misses and outcome not in ("right", "not broken")):
                print(f"{outcome.upper()} {case[0]}: {case[1]} -> {note} {seconds:.1f} s")
    for group, outcomes in counts.items():
        names = ("right", "declined", "wrong", "unnoticed", "not broken")
        print(f"{group}: " + ", ".join(f"{outcomes[name]} {name}" for name in names))
    print(f"slowest {slowest:.2f} s of CPU")


if __name__ == "__main__":
    main()
