import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.install import json_lines

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.mark.parametrize("spider", ["shop.yaml", "xpath.yaml", "shop.py", "api.yaml"])
def test_the_benchmark_shop_equals_its_truth(site, install, spider):
    folder = install.folder / "shop"
    subprocess.run(
        [sys.executable, BENCHMARKS / "make_shop.py", folder, "--products", "120", "--seed", "7"], check=True
    )
    site.serve_folder(folder)
    done = install.run("crawl", BENCHMARKS / "spiders" / spider, "--param", f"site={site.origin}")
    found = [record | {"url": urlsplit(record["url"]).path} for record in json_lines(done.stdout)]
    assert found == json_lines((folder / "truth.jsonl").read_text())
