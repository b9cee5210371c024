"""Scores the proposed main list on a folder of pages: python benchmarks/score_listings.py FOLDER

The folder's expected.jsonl gives each page's `file`, `url`, `encoding`, `count` and `first` titles.
A page counts when the engine, running the proposed rules, finds that many records within 10% and those titles.
"""

import argparse
import json
import time
from pathlib import Path

from webcrawl.engine.preview import preview_file
from webcrawl.rules.documents.base import Reading
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.suggest.lists import find_lists


def judge(page, body, example):
    """What is wrong with the proposal, if anything, and the seconds that it took, parsing included."""
    content_type = f"text/html; charset={page['encoding']}"
    started = time.process_time()
    document = HtmlDocument(Response(page["url"], body, content_type, time.time()), Reading())
    guesses = find_lists(document, example=example)
    seconds = time.process_time() - started
    if not guesses:
        return "no list", seconds
    extract = {"selector": guesses[0].selector, "fields": guesses[0].fields}
    spider = load_rules(json.dumps({"name": "score", "source": {"url": page["url"]}, "extract": extract})).spider()
    records = preview_file(spider, body, url=None, content_type=content_type).records
    wanted = [record["title"] for record in page["first"]]
    titles = [record.data["title"] for record in records[: len(wanted)]]
    if titles == wanted and abs(len(records) - page["count"]) <= page["count"] / 10:
        return None, seconds
    rule = f"{extract['selector']} / {extract['fields']['title']}"
    return f"{len(records)} of {page['count']} records by {rule}\n    got    {titles}\n    wanted {wanted}", seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    pages = [json.loads(line) for line in (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines()]
    times = []
    for mode, hinted in (("no hint", False), ("one example title", True)):
        right = 0
        for page in pages:
            body = (folder / page["file"]).read_bytes()
            fault, seconds = judge(page, body, page["first"][0]["title"] if hinted else None)
            times.append((seconds, page["file"], len(body)))
            right += fault is None
            if fault:
                print(f"  miss {page['file']}: {fault}")
        print(f"{mode}: {right} of {len(pages)}")
    seconds, name, size = max(times)
    print(f"slowest: {seconds:.2f} s of processor time for {name} ({size // 1000} KB)")


if __name__ == "__main__":
    main()
