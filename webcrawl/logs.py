"""The server's log: one event a line, as text or as JSON, with the spider and the run that it is about."""

import json
import logging
import re
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from webcrawl.rules.secrets_in_text import REDACTED, Scrubber

about_run: ContextVar[tuple[str | None, int | None]] = ContextVar("about_run", default=(None, None))
"""The spider's name and the run's id, for whatever a shift's tasks log."""

_HEADER = re.compile(r"""(?i)(\b(?:authorization|cookie)["']?\s*[:=]\s*["']?|\bbearer (?=\S{8}))[^"'\n]+""")
_SETUP_CODE = re.compile(r"(?<= /setup/)[^/\s]+")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def scrub(text: str) -> str:
    """Our own messages name secrets by their placeholders. A library's, or a site's link, may spell one out."""
    return _SETUP_CODE.sub(REDACTED, _HEADER.sub(rf"\1{REDACTED}", Scrubber().parts(text)))


class JsonLines(logging.Formatter):
    def event(self, record: logging.LogRecord) -> dict[str, Any]:
        spider, run = about_run.get()
        event = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "spider": getattr(record, "spider", spider),
            "run": getattr(record, "run", run),
            "message": scrub(record.getMessage()),
            "exception": scrub(self.formatException(record.exc_info)) if record.exc_info else None,
        }
        return {name: value for name, value in event.items() if value is not None}

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.event(record))


class Text(JsonLines):
    def format(self, record: logging.LogRecord) -> str:
        event = self.event(record)
        about = "".join(f" {name}={event[name]}" for name in ("spider", "run") if name in event)
        line = f"{event['time']} {record.levelname} {record.name}{about}: {event['message']}"
        # Crawled text must not start a line of its own, or steer a terminal.
        line = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], line)
        return f"{line}\n{event['exception']}" if "exception" in event else line
