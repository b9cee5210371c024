"""Fuzzes our own parsers with atheris, one after another. Exits 1 if any raised what is not a clean error.

.tools/bin/uv run --group fuzz python -m tests.fuzz [--seconds 600] [PARSER ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

OURS = ["webcrawl.rules", "webcrawl.engine.auth", "webcrawl_network"]


def load_targets() -> dict:
    from webcrawl import boot

    boot.set_up()
    from tests.fuzz.targets import TARGETS

    return TARGETS


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def as_text(data: bytes) -> str:
    try:
        return data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return data.decode(errors="replace")


def fuzz(name: str, seconds: int, folder: Path) -> None:
    """Goes on past a fault, so that one run finds them all. It ends the process."""
    with atheris.instrument_imports(include=OURS):
        target = load_targets()[name]
        for seed in target.seeds:  # Processors are imported when they are first used.
            target.check(seed)
    from tests.fuzz.seeds import ODD

    (corpus := folder / name).mkdir()
    for number, seed in enumerate(target.seeds):
        (corpus / str(number)).write_bytes(as_bytes(seed))
    words = ("".join(f"\\x{byte:02x}" for byte in as_bytes(word)) for word in [*target.words, *ODD] if len(word) < 50)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in words))
    places = set()

    def check(data: bytes) -> None:
        try:
            target.check(as_text(data))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := f"{type(error).__name__} at {frame.filename}:{frame.lineno}") not in places:
                places.add(place)
                print(f"FAULT {place}: {as_text(data)!r}", file=sys.stderr, flush=True)

    options = [f"-max_total_time={seconds}", f"-dict={folder}/words", "-max_len=5000", "-timeout=10"]
    options += ["-rss_limit_mb=1024", "-print_final_stats=1", f"-artifact_prefix={tempfile.gettempdir()}/"]
    atheris.Setup([sys.argv[0], *options, str(corpus)], check)
    atheris.Fuzz()


def is_clean(name: str, seconds: int, folder: str) -> bool:
    command = [sys.executable, "-m", "tests.fuzz", name, f"--seconds={seconds}", f"--in={folder}"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    lines = done.stderr.splitlines()
    faults = lines[-40:] * bool(done.returncode) + [line for line in lines if line.startswith("FAULT")]
    runs = next((int(line.split()[-1]) for line in lines if "number_of_executed_units" in line), 0)
    print(f"{name}: {runs:,} executions, {'faults:' if faults else 'clean'}", *faults, sep="\n", flush=True)
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*")
    parser.add_argument("--seconds", type=int, default=600, help="for each parser")
    parser.add_argument("--in", dest="folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.folder:
        fuzz(options.parsers[0], options.seconds, options.folder)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WEBCRAWL_HOME"] = folder
        verdicts = [is_clean(name, options.seconds, folder) for name in options.parsers or load_targets()]
    sys.exit(not all(verdicts))


main()
