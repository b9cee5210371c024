"""A run's log. It keeps the newest lines; each page's own fate is on its row. The server's log gets them too."""

import logging
from collections.abc import Sequence
from functools import partial

from django.db import transaction

from webcrawl.engine.journal import Level
from webcrawl_runs.models import LogLine, Run

MAX_LINES = 1000
MAX_LINE_LENGTH = 1000
_LEVELS = {"info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}
# A crawl has something to say about many pages. For the server's log, only those that it lost are news.
_PAGE_LEVELS = {"info": logging.DEBUG, "warning": logging.DEBUG, "error": logging.WARNING}

logger = logging.getLogger("webcrawl.runs")


def log(run_id: int, level: Level, text: str) -> None:
    _store(run_id, [(level, text)])
    _pass_on(run_id, [(_LEVELS[level], text)])


def log_lines(run_id: int, lines: Sequence[tuple[Level, str]]) -> None:
    """About a batch of pages."""
    if lines:
        _store(run_id, lines)
        _pass_on(run_id, [(_PAGE_LEVELS[level], text) for level, text in lines])


def _store(run_id: int, lines: Sequence[tuple[Level, str]]) -> None:
    LogLine.objects.bulk_create(
        LogLine(run_id=run_id, level=level, text=text[:MAX_LINE_LENGTH]) for level, text in lines[-MAX_LINES:]
    )
    own = LogLine.objects.filter(run_id=run_id)
    for oldest in own.order_by("-id").values_list("id", flat=True)[MAX_LINES : MAX_LINES + 1]:
        own.filter(id__lte=oldest).delete()


def _pass_on(run_id: int, lines: list[tuple[int, str]]) -> None:
    """Once they are committed. `webcrawl crawl` shows its own progress instead."""
    if not (lines := [(level, text) for level, text in lines if logger.isEnabledFor(level)]):
        return
    for spider in Run.objects.filter(pk=run_id, foreground=False).values_list("spider__name", flat=True):
        about = {"spider": spider, "run": run_id}
        for level, text in lines:
            transaction.on_commit(partial(logger.log, level, text[:MAX_LINE_LENGTH], extra=about))
