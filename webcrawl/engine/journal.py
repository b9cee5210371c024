"""What a shift has learned or has to say since its last commit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Level = Literal["info", "warning", "error"]
COOKIES = "cookies"


def is_credential(key: str) -> bool:
    return key.partition(" ")[0] == COOKIES


@dataclass(slots=True)
class Traffic:
    """Requests only append to it. It is summed up once a commit."""

    statuses: list[int] = field(default_factory=list)
    """Zero for a request that got no answer."""
    latencies: list[float] = field(default_factory=list)
    bytes: int = 0
    browser_seconds: float = 0.0

    def note(self, status: int, seconds: float, size: int) -> None:
        self.statuses.append(status)
        self.latencies.append(seconds)
        self.bytes += size


@dataclass
class Journal:
    saved: dict[str, Any] = field(default_factory=dict)
    """What other shifts of the run remembered: cookies, robots.txt files and paces."""
    changed: dict[str, Any] = field(default_factory=dict)
    lines: list[tuple[Level, str]] = field(default_factory=list)
    listeners: dict[str, Callable[[Any], None]] = field(default_factory=dict)
    held_up_by: str = ""
    """Why no request can leave, while none can. The run shows it."""
    traffic: Traffic = field(default_factory=Traffic)

    def remember(self, key: str, value: Any) -> None:
        self.changed[key] = value

    def learn(self, news: Mapping[str, Any]) -> None:
        """From shifts of the run that work at the same time."""
        self.saved.update(news)
        for key in news.keys() & self.listeners.keys():
            self.listeners[key](news[key])

    def log(self, level: Level, text: str) -> None:
        self.lines.append((level, text))

    def take_traffic(self) -> Traffic | None:
        traffic, self.traffic = self.traffic, Traffic()
        return traffic if traffic.statuses or traffic.browser_seconds else None

    def drain(self) -> tuple[dict[str, Any], list[tuple[Level, str]]]:
        drained = self.changed, self.lines
        self.changed, self.lines = {}, []
        return drained
