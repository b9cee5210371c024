"""`python -m benchmarks [CORPUS]` gives every figure in the docs, in one to two hours. Each part also runs by itself.

CORPUS is a folder of saved pages with known answers, in `listings`, `pagination`, `redesigns` and `formats`.
"""

import subprocess
import sys

PARTS = [
    "crawl", "python_spider", "replay", "start", "long_run", "watchers", "database", "cluster", "editor",
    "data sqlite", "data postgres", "pages sqlite", "pages postgres",
]  # fmt: skip
SCORES = {"listings": "listings", "pagination": "pagination", "repairs": "redesigns", "formats": "formats"}

scores = [[f"score_{name}", f"{corpus}/{folder}"] for corpus in sys.argv[1:2] for name, folder in SCORES.items()]
for corpus in sys.argv[1:2]:
    repairs = [["redesigns", "--reverse"], ["redesigns", "--cross", "3"], ["redesigns", "--cross", "7"], ["listings"]]
    scores += [["score_repairs", f"{corpus}/{folder}", *options] for folder, *options in repairs]
failed = []
for module, *arguments in [*map(str.split, PARTS), *scores]:
    print(f"\n== {module}", *arguments, flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments], check=False).returncode:
        failed.append(module)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
