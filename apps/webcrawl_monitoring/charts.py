"""Bar charts of a spider's runs, as figures for a template to draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.template.defaultfilters import filesizeformat

from webcrawl.web.display import count, duration, percent
from webcrawl_monitoring.trends import Point

LEAST_SLOTS = 16
MOST_FIELDS = 48
_STUB = 2.0
"""The height of a zero, which must not look like a run without a figure."""


@dataclass(frozen=True)
class Bar:
    point: Point
    slot: int
    height: float
    """Of 100."""
    text: str


@dataclass(frozen=True)
class Chart:
    title: str
    slots: int
    bars: list[Bar]
    top: str
    latest: str
    summary: str


def bar_chart(
    title: str, points: Sequence[Point], read: Callable[[Point], float | None], show: Callable[[float], str]
) -> Chart:
    """For points that come oldest first. The newest is at the right edge."""
    slots = max(LEAST_SLOTS, len(points))
    known = [(at, one, value) for at, one in enumerate(points, slots - len(points)) if (value := read(one)) is not None]
    if not (values := [value for *_, value in known]):
        return Chart(title, slots, [], "", "–", f"{title}: none of these runs has a figure.")
    top = 1.0 if show is percent else max(values)
    bars = [Bar(one, at, round(max(_STUB, 100 * value / (top or 1)), 1), show(value)) for at, one, value in known]
    latest = bars[-1].text if bars[-1].point is points[-1] else "–"
    summary = f"{title} by run: from {show(min(values))} to {show(max(values))}, last {bars[-1].text}."
    return Chart(title, slots, bars, show(top), latest, summary)


def health_charts(points: Sequence[Point]) -> list[Chart]:
    return [
        bar_chart("Items", points, lambda point: point.items, count),
        bar_chart("Success rate", points, lambda point: point.success_rate, percent),
        bar_chart("Duration", points, lambda point: point.seconds, duration),
    ]


def cost_charts(points: Sequence[Point]) -> list[Chart]:
    charts = [
        bar_chart("Requests", points, lambda point: point.cost.requests, count),
        bar_chart("Downloaded", points, lambda point: point.cost.bytes, filesizeformat),
    ]
    if any(point.cost.browser_seconds for point in points):
        charts.append(bar_chart("Browser time", points, lambda point: point.cost.browser_seconds, duration))
    return charts


def field_names(points: Sequence[Point]) -> list[str]:
    """In the newest run's order."""
    return list(dict.fromkeys(name for point in reversed(points) for name in point.fill))


def fill_chart(name: str, points: Sequence[Point]) -> Chart:
    return bar_chart(name, points, lambda point: point.fill.get(name), percent)
