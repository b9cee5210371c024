"""All that the browser needs to draw the editor for some rules."""

from contextlib import suppress
from typing import Any

from django.template.loader import render_to_string

from webcrawl.rules.editing import forms
from webcrawl.rules.editing.field_text import TYPES
from webcrawl.rules.editing.scene import MAX_RECORDS, Scene
from webcrawl.rules.errors import PageError, Problem, RulesError
from webcrawl.rules.proposing import EMPTY_SHELL
from webcrawl.rules.rendered import is_web_page
from webcrawl.rules.templates.catalog import offer_for
from webcrawl.rules.trail import ordinal
from webcrawl.rules.yaml_text import parse_yaml
from webcrawl_spiders.editor.stage import Stage, View

TABLE_ROWS = 50
COLOURS = 8


def draw(text: str, view: View, *, fresh: bool) -> dict[str, Any]:
    """Where the rules do not compile, the page and the fields are left as they were."""
    context: dict[str, Any] = {"view": view}
    drawn: dict[str, Any] = {}
    extract_at: Any = ("extract",)
    try:
        stage = Stage(text, view, fresh=fresh)
        context |= _stage_context(stage)  # The preview finds out if a pool or a secret is unknown.
    except RulesError as error:
        context["problems"] = error.problems
        regions = ["preview"]
    else:
        extract_at, regions = stage.step.extract_at, ["preview", "toolbar", "fields", "obstacle"]
        drawn["frame"] = stage.page and {"url": f"/frame/{stage.page.key}/", "kind": context["kind"]}
        drawn["lights"] = _lights(stage.scene, view) if stage.scene else None
    with suppress(RulesError):
        context["groups"] = forms.groups(parse_yaml(text).data, extract_at, view.selection.field)
        regions.append("settings")
    marks = _marks(context.get("problems", []), "error") + _marks(context.get("notices", []), "warning")
    html = {region: render_to_string(f"spiders/editor/{region}.html", context) for region in regions}
    return drawn | {"text": text, "view": view.model_dump(), "marks": marks, "html": html}


def _marks(problems: list[Problem], kind: str) -> list[dict[str, Any]]:
    return [{"line": problem.line or 1, "text": problem.message, "type": kind} for problem in problems]


def _stage_context(stage: Stage) -> dict[str, Any]:
    scene, preview, step = stage.scene, stage.sight.preview, stage.step
    suggestion, obstacle = stage.page.findings if stage.page else (None, None)
    chosen = {key: getattr(step.extract, key) for key in ("selector", "root", "table")}
    proposals = suggestion.proposals if suggestion else []
    return {
        "notices": stage.loaded.notices,
        "error": stage.sight.error,
        "obstacle": obstacle or (None if stage.page else stage.sight.error),
        "preview": preview,
        "columns": list(preview.tally.filled) if preview else [],
        "rows": _rows(stage),
        "steps": stage.spider.steps,
        "step": step,
        "samples": len(stage.sight.samples),
        "page": stage.page,
        "scene": scene,
        "offer": offer_for(scene.document, stage.loaded.rules) if scene and not step.follow else None,
        "kind": scene.document.kind if scene else "",
        "selector": next(filter(None, chosen.values()), ""),
        "proposals": [(one, all(one.extract.get(key) == value for key, value in chosen.items())) for one in proposals],
        "fields": [_field(stage, name, index) for index, name in enumerate(step.extract.fields)],
        "types": TYPES | ({"": "As it is"} if scene and scene.scope.node == "json" else {}),
        "bare_url": stage.loaded.rules.source.url if len(step.extract.fields) == 1 and not step.follow else "",
        **_browser_context(stage, obstacle),
        "misses_next": _misses_next(stage),
        "pagination_at": forms.Group("", (*step.at, "pagination"), [], True).address,
    }


def _misses_next(stage: Stage) -> bool:
    """Whether the first page leads on, but not by the rules' next link. A redesign does that."""
    paging, preview = stage.step.pagination, stage.sight.preview
    if not (stage.page and preview and paging and paging.selector) or stage.step.follow or stage.view.page:
        return False
    return bool(stage.page.findings[0].pagination and preview.records and not preview.next and not paging.end)


def _browser_context(stage: Stage, obstacle: PageError | None) -> dict[str, Any]:
    rules, page = stage.step.follow or stage.spider.rules.source, stage.page
    is_first = page and not stage.step.follow and not stage.view.page
    return {
        "render": rules.render,
        "can_render": rules.render != "never" or bool(page and is_web_page(page.response)),
        "is_shell": bool(obstacle and obstacle.cause == EMPTY_SHELL),
        "scrolls": any(action.scroll for action in rules.actions),
        "more_button": next((action.click_until_gone for action in rules.actions if action.click_until_gone), ""),
        "data_request": page.data_request if page and is_first else None,
    }


def _rows(stage: Stage) -> list[tuple[Any, int | str]]:
    """The table's records, each with the number of the shown page's record that it came from."""
    records = stage.sight.preview.records[:TABLE_ROWS] if stage.sight.preview else []
    start = (
        stage.spider.harvester.page_position(*stage.sight.samples[stage.view.sample]) if stage.sight.samples else None
    )
    numbers = {ordinal(number): number for number in range(MAX_RECORDS)}

    def number_of(position: str) -> int | str:
        rest = position.removeprefix(start) if start and position.startswith(start) else ""
        return next((numbers[rest[:size]] for size in (2, 3, 4) if rest[:size] in numbers), "")

    return [(record, number_of(record.position)) for record in records]


def _field(stage: Stage, name: str, index: int) -> dict[str, Any]:
    scene, is_selected = stage.scene, name == stage.view.selection.field
    text = scene.texts[name] if scene else None
    readings, has_link = {"text": "Its text"}, bool(scene and scene.document.kind != "html")
    if text and scene and is_selected and scene.document.kind != "json":
        parts = scene.parts_of(name)
        has_link = has_link or bool(parts and scene.surface.has_link(parts[0]))
        readings |= {"link": "Its link", "image": "Its image", "own-text": "Its own text only", "html": "Its HTML"}
        readings |= {
            f"attr({one})": f"Attribute {one}" for one in (scene.surface.attributes(parts[0]) if parts else [])
        }
    if text:
        readings.setdefault(text.reads, text.reads.capitalize())
    return {
        "name": name,
        "colour": index % COLOURS,
        "text": text,
        "required": stage.step.extract.fields[name].required,
        "readings": readings,
        "has_link": has_link,
        "is_selected": is_selected,
        "report": stage.sight.preview.fields.get(name) if stage.sight.preview else None,
    }


def _lights(scene: Scene, view: View) -> dict[str, Any]:
    fields = [
        {
            "name": name,
            "colour": index % COLOURS,
            "parts": scene.matches(text),
            "selected": name == view.selection.field,
        }
        for index, (name, text) in enumerate(scene.texts.items())
    ]
    return {"records": list(scene.records), "fields": fields, "next": scene.next_link(), "mode": view.mode}
