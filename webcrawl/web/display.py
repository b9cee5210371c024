"""Template filters. Crawled text passes through these, and stays text."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import unquote

from django import template
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from webcrawl.demo.shop import URL as DEMO_URL
from webcrawl.rules.files import PICTURES
from webcrawl.rules.processors.downloads import is_file
from webcrawl.rules.values import as_text

register = template.Library()
MAX_CELL_CHARACTERS = 400
MAX_CELL_ELEMENTS = 8
MAX_UNFOLDED_ELEMENTS = 200
MAX_UNFOLDED_CHARACTERS = 50_000
Thumbnail = Callable[[str], str | None]
Picture = Callable[[str, str], str | None]


@register.simple_tag(takes_context=True)
def nav_link(context: template.RequestContext, target: str, label: str, *also: str) -> SafeString:
    """Marked as current on its own page, and on those below it or below `also`."""
    path = context.request.path
    is_current = path == target or (target != "/" and path.startswith((target, *also)))
    return format_html('<a href="{}"{}>{}</a>', target, SafeString(' aria-current="page"' * is_current), label)


@register.filter
def count(number: float) -> str:
    return f"{number:,.0f}"


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `mapping.items` would find a user's field named "items"."""
    return list(mapping.items())


@register.filter
def words(name: str) -> str:
    return {"url": "URL", "urls": "More URLs", "json": "JSON"}.get(name) or name.replace("_", " ").capitalize()


@register.filter
def with_code(text: str) -> SafeString:
    """Shows what stands between backticks as code."""
    parts = re.split("`([^`]+)`", text)
    return format_html_join(
        "", "{}", ((format_html("<code>{}</code>", p) if at % 2 else p,) for at, p in enumerate(parts))
    )


@register.filter
def percent(share: float) -> str:
    """Never rounds to all or none, which would hide a few gaps."""
    return f"{min(0.99, max(0.01, share)) if 0 < share < 1 else share:.0%}"


@register.filter
def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


@register.filter
def moment(value: datetime | float | None, style: str = "full") -> str:
    """In UTC; a script shows it in the reader's zone."""
    if not value:
        return ""
    at = value if isinstance(value, datetime) else datetime.fromtimestamp(value, UTC)
    text = f"{at:%H:%M:%S}" if style == "clock" else f"{at:%Y-%m-%d %H:%M} UTC"
    return format_html('<time datetime="{}" data-style="{}">{}</time>', at.isoformat(timespec="seconds"), style, text)


@register.filter
def ago(at: datetime) -> str:
    return f"{duration(max(0.0, (datetime.now(UTC) - at).total_seconds()))} ago"


@register.filter
def link(text: str) -> SafeString:
    """Clickable only if it is a web address."""
    if not text.startswith(("http://", "https://")) or " " in text:
        return format_html("{}", _shorten(text))
    target = f"/demo/{text.removeprefix(DEMO_URL)}" if text.startswith(DEMO_URL) else text
    shown = _shorten(text.partition("//")[2])
    return format_html('<a href="{}" target="_blank" rel="noopener noreferrer nofollow">{}</a>', target, shown)


@register.simple_tag
def cells(
    data: dict[str, Any], columns: list[str], lost: list[str], lost_label: str = "not read", run_id: int | None = None
) -> SafeString:
    return format_html_join(
        "", "{}", ((_cell(data.get(name), lost_label if name in lost else "null", run_id),) for name in columns)
    )


def row_cells(
    data: dict[str, Any], columns: list[str], lost: list[str], run_id: int, picture: Picture, *, whole: bool = False
) -> SafeString:
    """With thumbnails. `whole` unfolds nested values and long texts."""

    def cell(name: str) -> SafeString:
        value, thumbnail = data.get(name), partial(picture, name)
        if whole and value and isinstance(value, str | list | dict):
            return format_html("<td>{}</td>", _unfolded(value, run_id, thumbnail))
        return _cell(value, "not read" if name in lost else "null", run_id, thumbnail)

    return format_html_join("", "{}", ((cell(name),) for name in columns))


def _cell(value: Any, null_label: str, run_id: int | None, thumbnail: Thumbnail = lambda _: None) -> SafeString:
    if value is None or value == "" or value == []:
        return format_html('<td class="blank">{}</td>', null_label if value is None else "empty")
    if isinstance(value, int | float):
        return format_html('<td class="number">{}</td>', as_text(value))
    listed = [one for one in value if one is not None] if isinstance(value, list) else [value]
    shown = listed[:MAX_CELL_ELEMENTS]
    if listed and all(is_file(one) or (isinstance(one, str) and thumbnail(one)) for one in shown):
        files = format_html_join("", "{}", ((_unfolded(one, run_id, thumbnail),) for one in shown))
        return format_html('<td><div class="value">{} <small>{}</small></div></td>', files, _more(listed))
    if isinstance(value, list):
        chips = format_html_join(
            " ", '<span class="chip">{}</span>', ((link(_brief(v)),) for v in value[:MAX_CELL_ELEMENTS])
        )
        return format_html('<td><div class="value" tabindex="-1">{} <small>{}</small></div></td>', chips, _more(value))
    return format_html('<td><div class="value" tabindex="-1">{}</div></td>', link(_brief(value)))


def _brief(value: Any) -> str:
    if isinstance(value, dict) and value:
        return ", ".join(f"{name}: {as_text(inner) or 'null'}" for name, inner in value.items())
    return as_text(value)


def _unfolded(value: Any, run_id: int | None, thumbnail: Thumbnail) -> SafeString:
    if is_file(value):
        return _file(value, run_id)
    if value and isinstance(value, list | dict):
        entries = list(value.items() if isinstance(value, dict) else enumerate(value, 1))
        drawn = ((name, _unfolded(inner, run_id, thumbnail)) for name, inner in entries[:MAX_UNFOLDED_ELEMENTS])
        pairs = format_html_join("", "<dt>{}</dt><dd>{}</dd>", drawn)
        return format_html('<dl class="nested">{}</dl><small>{}</small>', pairs, _more(entries, MAX_UNFOLDED_ELEMENTS))
    if isinstance(value, str) and (source := thumbnail(value)):
        return format_html(
            '<span class="file thumbnail" title="{}"><img src="{}" alt="{}" loading="lazy"></span>',
            *(value, source, value),
        )
    if isinstance(value, str) and len(value) > MAX_CELL_CHARACTERS:
        return format_html('<div class="long" tabindex="0">{}</div>', Truncator(value).chars(MAX_UNFOLDED_CHARACTERS))
    return link("null" if value is None else as_text(value))


def _more(values: list[Any], shown: int = MAX_CELL_ELEMENTS) -> str:
    return f"+{len(values) - shown:,} more" if len(values) > shown else ""


def _file(file: dict[str, Any], run_id: int | None) -> SafeString:
    """From our own store only: showing an item asks nothing of the site."""
    name = unquote(file["url"].partition("?")[0].rstrip("/").rpartition("/")[2])[-60:]
    if not (run_id and re.fullmatch("[0-9a-f]{64}", as_text(file["sha256"]))):
        state = "not downloaded" if run_id else "file"
        return format_html('<span class="file muted" title="{}">{} <small>{}</small></span> ', file["url"], name, state)
    target, size = reverse("file", args=[run_id, file["sha256"]]), filesizeformat(as_text(file["size"])[:18])
    if as_text(file["content_type"]) in PICTURES:
        picture = format_html('<img src="{}" alt="{}" loading="lazy">', target, name)
        return format_html('<a class="file thumbnail" href="{}" title="{}, {}">{}</a>', target, name, size, picture)
    return format_html('<span class="file"><a href="{}">{}</a> <small>{}</small></span>', target, name, size)


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_CELL_CHARACTERS else text[:MAX_CELL_CHARACTERS] + "…"


@register.filter
def sparkline(values: list[float]) -> str:
    """The points of a line in a box of 100 by 24."""
    top = max(values, default=0) or 1
    step = 100 / max(1, len(values) - 1)
    return " ".join(f"{index * step:.1f},{23 - value / top * 21:.1f}" for index, value in enumerate(values))
