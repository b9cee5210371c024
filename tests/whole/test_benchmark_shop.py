import subprocess
import sys
from pathlib import Path

from tests.support.install import json_lines

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def test_the_benchmark_shop_equals_its_truth(site, install):
    folder = install.folder / "shop"
    subprocess.run(
        [sys.executable, BENCHMARKS / "make_shop.py", folder, "--products", "300", "--seed", "7"], check=True
    )
    site.serve_folder(folder)
    done = install.run("crawl", BENCHMARKS / "shop.yaml", "--param", f"site={site.origin}")
    truth = json_lines((folder / "truth.jsonl").read_text())
    assert json_lines(done.stdout) == [product | {"url": site.url(product["url"])} for product in truth]
