"""Tells at once that a worker on this machine has died, where its lease would take 20 seconds.

Each worker holds a lock on a file of its own. The system frees the lock however the process ends.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout


def _folder() -> Path:
    folder: Path = settings.HOME / "workers"
    folder.mkdir(exist_ok=True)
    return folder


@contextmanager
def present() -> Iterator[str]:
    """Gives the worker its name."""
    name = uuid.uuid4().hex
    with FileLock(_folder() / f"{name}.lock"):
        (_folder() / f"{name}.worker").touch()
        yield name


def dead_workers() -> Iterator[str]:
    """Each is forgotten once the caller has dealt with it."""
    for file in _folder().glob("*.worker"):
        try:
            with FileLock(file.with_suffix(".lock"), blocking=False):
                yield file.stem
                file.unlink(missing_ok=True)
                file.with_suffix(".lock").unlink(missing_ok=True)
        except Timeout:
            continue
