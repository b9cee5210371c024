"""Scores the suggested next link on a folder of labelled pages.

    python benchmarks/score_pagination.py FOLDER [--misses]

FOLDER holds the pages and `expected.jsonl`: `file`, `url`, `encoding`, `next_kind`, and `next_urls` or `next_url`.
The suggested rule is run by the engine, and the address that it would fetch next is judged by `next_kind`:

    link            it is a labelled address
    none, script    there is none, since a control that needs a script gives no address to fetch
    numbers         there is none; or the rule follows a labelled page number that is the page after this one
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

from webcrawl.engine.preview import preview_file
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.suggest.next_links import find_next_link, next_link_selector
from webcrawl.rules.suggest.page_urls import Step, step_between
from webcrawl.rules.urls import web_url

CONTENT_TYPE = "text/html; charset=utf-8"


def next_by_engine(url: str, body: bytes, selector: str) -> str | None:
    rules = {
        "source": {"url": "http://example.com/", "pagination": {"type": "next_link", "selector": selector}},
        "extract": {"fields": {"url": "page:url"}},
    }
    found = preview_file(load_rules(json.dumps(rules)).spider(), body, url=url, content_type=CONTENT_TYPE).next
    return found[0] if found else None


def is_right(label: dict[str, Any], found: str | None) -> bool:
    if expected := label.get("next_urls") or list(filter(None, [label.get("next_url")])):
        return found in map(web_url, expected)
    if found and label["next_kind"] == "numbers":
        return found in map(web_url, label.get("page_urls", [])) and step_between(label["url"], found) is Step.NEXT
    return found is None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the pages that were got wrong")
    parser.add_argument("--all", action="store_true", help="list every page with its rule")
    options = parser.parse_args()
    right, total, slowest = Counter[str](), Counter[str](), 0.0
    for line in (options.folder / "expected.jsonl").read_text().splitlines():
        label = json.loads(line)
        body = (options.folder / label["file"]).read_bytes().decode(label["encoding"], "replace").encode()
        document = HtmlDocument(Response(label["url"], body, CONTENT_TYPE, time.time()), Reading())
        started = time.perf_counter()
        link = find_next_link(document)
        selector = link and next_link_selector(document, link)
        slowest = max(slowest, time.perf_counter() - started)
        found = next_by_engine(label["url"], body, selector) if selector else None
        hit = is_right(label, found)
        right[label["next_kind"]] += hit
        total[label["next_kind"]] += 1
        if options.all or (options.misses and not hit):
            print("ok  " if hit else "MISS", label["file"], label["next_kind"], selector, found)
    print(", ".join(f"{kind} {right[kind]}/{count}" for kind, count in sorted(total.items())))
    print(f"{right.total()}/{total.total()} right ({right.total() / total.total():.1%}); slowest {slowest:.3f} s")


if __name__ == "__main__":
    main()
