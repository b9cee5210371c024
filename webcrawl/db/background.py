"""A periodic duty does its slow work on a thread, so that it holds up no other."""

import logging
import threading
from collections.abc import Callable

from django.db import Error, connection

logger = logging.getLogger(__name__)
sole_threads: dict[str, threading.Thread] = {}


def start_sole_thread(name: str, work: Callable[[], None]) -> None:
    """Does nothing while one of that name is at work."""
    if not (name in sole_threads and sole_threads[name].is_alive()):
        sole_threads[name] = start_thread(name, work)


def start_thread(name: str, work: Callable[[], None]) -> threading.Thread:
    """For work that may be cut off at any point, and that a later turn starts again. `name` is for the log."""

    def run() -> None:
        try:
            work()
        except Error as error:
            logger.warning("The database interrupted %s, which will be tried again: %s", name, error)
        except Exception:
            logger.exception("A fault interrupted %s, which will be tried again", name)
        finally:
            connection.close()

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread
