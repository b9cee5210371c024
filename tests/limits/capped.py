"""The real command under 1 GB of memory and 10 s of processor time.

One process loads the code and forks for each command, which spares each a second.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

MAX_BYTES, MAX_SECONDS = 1 << 30, 10


class Capped:
    def __init__(self):
        self.process = subprocess.Popen([sys.executable, "-P", __file__], stdin=-1, stdout=-1, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def run(self, *arguments):
        """The exit code, and all that was printed."""
        with tempfile.NamedTemporaryFile() as output:
            print(json.dumps([output.name, *map(str, arguments)]), file=self.process.stdin, flush=True)
            code, peak_bytes = json.loads(self.process.stdout.readline())
            text = Path(output.name).read_text()
        assert code >= 0 and peak_bytes < MAX_BYTES and "Traceback" not in text, (code, peak_bytes, text[-2000:])
        return code, text


def _command(output, *arguments):
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    # Threads reserve addresses that they never use, so the cap is on the peak in use, and this is the safety net.
    resource.setrlimit(resource.RLIMIT_AS, (2 * MAX_BYTES, 2 * MAX_BYTES))
    file = os.open(output, os.O_WRONLY)
    os.dup2(file, 1), os.dup2(file, 2)
    sys.argv[1:], code = arguments, 1
    try:
        main()
    except SystemExit as end:
        code = end.code or 0
    except BaseException:
        traceback.print_exc()
    sys.stdout.flush()
    os._exit(code)


if __name__ == "__main__":
    import webcrawl.cli.authoring
    import webcrawl.cli.preview  # noqa: F401
    from webcrawl.cli import main

    for line in sys.stdin:
        _, status, usage = os.wait4(os.fork() or _command(*json.loads(line)), 0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(json.dumps([os.waitstatus_to_exitcode(status), peak]), flush=True)
