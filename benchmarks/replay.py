#!/usr/bin/env python3
"""Replays of the benchmark shop's stored pages, in pages per CPU-second, with the shop's server stopped.

Each round edits a field of the product pages, so that every page is parsed. A result counts only if it is right.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.sites import HERE, make_shop, served


def measure(shop: Path, rounds: int) -> None:
    from webcrawl_crawling import foreground
    from webcrawl_items.listing import item_chunks
    from webcrawl_runs.models import Run
    from webcrawl_runs.services import start_run
    from webcrawl_spiders.services import save_spider
    from webcrawl_versions.effects import effect_of

    def work(run: Run) -> Run:
        asyncio.run(foreground.work_run(run.pk, asyncio.Event()))
        return foreground.settle_run(run.pk)

    text = (HERE / "spiders/shop.yaml").read_text()
    skus = sorted(json.loads(line)["sku"] for line in (shop / "truth.jsonl").read_text().splitlines())
    with served(shop) as origin:
        params = {"site": origin}
        run = work(start_run(save_spider(text, None), params, None))
    print(f"{run.done:,} stored pages\n{'':16}{'pages/CPU-s':>12}{'pages':>8}{'CPU s':>8}")
    for number in range(rounds):
        edited = text.replace("sku: span.sku", f"sku: span.sku\n        code{number}: span.sku")
        began = time.process_time()
        effect = effect_of(edited, run.spider)
        show("before saving", effect.pages, began)
        if effect.found.unchanged or effect.found.gained or effect.found.lost or not effect.found.changed:
            sys.exit("The comparison is wrong.")
        version, began = save_spider(edited, None, run.spider), time.process_time()
        run = work(start_run(version, params, None, replays=run))
        show("replaying run", run.done, began)
        if sorted(item.data[f"code{number}"] for chunk in item_chunks(run) for item in chunk) != skus:
            sys.exit("The records differ from truth.jsonl.")


def show(name: str, pages: int, began: float) -> None:
    seconds = time.process_time() - began
    print(f"{name:16}{pages / seconds:12,.0f}{pages:8,}{seconds:8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        shop = make_shop(Path(scratch, "shop"), options.products)
        for name in [name for name in os.environ if name.startswith("WEBCRAWL_")]:
            del os.environ[name]
        os.environ["WEBCRAWL_LOG_LEVEL"] = "warning"
        os.environ.update(WEBCRAWL_HOME=f"{scratch}/home", WEBCRAWL_ALLOW_NETWORKS="127.0.0.1")
        from webcrawl import boot

        boot.set_up()
        boot.migrate()
        measure(shop, options.rounds)


if __name__ == "__main__":
    main()
