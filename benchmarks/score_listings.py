"""Scores the proposed main list on a folder of pages: python benchmarks/score_listings.py FOLDER

The folder's expected.jsonl gives each page's `file`, `url`, `encoding`, `count` and `first` titles.
A page counts when the engine, running the proposed rules, finds that many records within 10% and those titles.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from webcrawl.engine.preview import preview_file
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.proposing import propose_rules


def judge(page: dict[str, Any], body: bytes, example: str | None) -> tuple[str | None, float]:
    """What is wrong with what `webcrawl suggest` would print, if anything, and the seconds that it took."""
    content_type = f"text/html; charset={page['encoding']}"
    started = time.process_time()
    try:
        rules, _ = propose_rules(page["url"], Response(page["url"], body, content_type, time.time()), example)
    except PageError as error:
        return error.cause, 0.0
    seconds = time.process_time() - started
    records = preview_file(load_rules(json.dumps(rules)).spider(), body, url=None, content_type=content_type).records
    wanted = [record["title"] for record in page["first"]]
    titles = [(record.data or {}).get("title") for record in records[: len(wanted)]]
    if titles == wanted and abs(len(records) - page["count"]) <= page["count"] / 10:
        return None, seconds
    return f"{len(records)} of {page['count']} records\n    got    {titles}\n    wanted {wanted}", seconds


def main() -> None:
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
