"""A run's log. It keeps the newest lines; each page's own fate is on its row."""

from collections.abc import Sequence

from webcrawl.engine.journal import Level
from webcrawl_runs.models import LogLine

MAX_LINES = 1000
MAX_LINE_LENGTH = 1000


def log(run_id: int, level: Level, text: str) -> None:
    log_lines(run_id, [(level, text)])


def log_lines(run_id: int, lines: Sequence[tuple[Level, str]]) -> None:
    if not lines:
        return
    LogLine.objects.bulk_create(
        LogLine(run_id=run_id, level=level, text=text[:MAX_LINE_LENGTH]) for level, text in lines[-MAX_LINES:]
    )
    own = LogLine.objects.filter(run_id=run_id)
    for oldest in own.order_by("-id").values_list("id", flat=True)[MAX_LINES : MAX_LINES + 1]:
        own.filter(id__lte=oldest).delete()
