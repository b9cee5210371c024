"""Turns the errors that a person can mend into a message and an exit code."""

import sys

from django.db import Error

from webcrawl.config import ConfigError
from webcrawl.db.fullness import full_disk
from webcrawl.errors import Conflict
from webcrawl.rules.errors import PageError, RulesError


class UsageError(Exception):
    """An argument is wrong."""


def say(text: str) -> None:
    """On stderr. Crawled text is in these lines, and must not steer the terminal."""
    print("".join(c if c.isprintable() or c == "\n" else " " for c in text), file=sys.stderr, flush=True)


def explain(error: Exception) -> int:
    if isinstance(error, RulesError):
        say("The rules cannot run.\n" + "\n".join(f"  {problem}" for problem in error.problems))
        return 2
    if isinstance(error, UsageError):
        say(str(error))
        return 2
    if isinstance(error, ConfigError | Conflict | PageError):
        say(str(error))
    elif disk := full_disk(error):
        say(f"{disk} Free some space, then repeat the command: nothing is lost.")
    elif isinstance(error, Error):
        reason = str(error).strip().splitlines()[0].rstrip(".")
        say(f"The database failed: {reason}. Check its disk and its server, then repeat the command: nothing is lost.")
    elif isinstance(error, OSError):
        say(f"{error.filename or 'A file'} could not be used: {error.strerror}. Mend that, then repeat the command.")
    else:
        raise error
    return 1
