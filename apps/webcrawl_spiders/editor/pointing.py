"""The actions on the records and fields of the page that is shown."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from webcrawl.engine.browser.finding import find_chromium
from webcrawl.rules.editing.draft import EditError
from webcrawl.rules.editing.field_edits import STAND_IN
from webcrawl.rules.editing.field_text import FieldText
from webcrawl.rules.editing.picking import Selection
from webcrawl.rules.editing.surface import free_name
from webcrawl.rules.errors import PageError
from webcrawl.rules.proposing import EMPTY_SHELL, open_as_it_is
from webcrawl.rules.suggest.details import suggest_details
from webcrawl_spiders.editor import scripting
from webcrawl_spiders.editor.edit import Edit
from webcrawl_spiders.editor.stage import Stage, View


def pick(edit: Edit) -> None:
    view, part = edit.view, edit.action.number
    if view.mode == "next":
        edit.picker.pick_next(part)
        view.mode = "fields"
    elif view.mode == "more":
        scripting.load_more_by(edit.draft, edit.stage.step.at, scripting.clicking(edit.scene, part))
        view.mode = "fields"
    else:
        view.selection = edit.picker.pick_record(part) if view.mode == "records" else edit.picker.pick_field(part)


def find(edit: Edit) -> None:
    edit.view.selection, edit.view.mode = edit.picker.find_example(edit.action.value.strip()), "fields"


def step_to_neighbour(edit: Edit) -> None:
    up, picker = edit.action.value == "up", edit.picker
    edit.view.selection = picker.step_field(edit.name, up=up) if edit.action.name else picker.step_records(up=up)


def choose(edit: Edit) -> None:
    """Replaces the step's records and fields by one of the proposals."""
    page, at = edit.stage.page, edit.stage.step.extract_at
    if page is None or edit.action.number >= len(proposals := page.findings[0].proposals):
        raise EditError("The page has changed. Choose again.")
    edit.fields.remove(*edit.stage.step.extract.fields)
    for key in ("type", "selector", "root", "table", "fields"):
        edit.draft.remove((*at, key))
    for key, value in proposals[edit.action.number].extract.items():
        edit.draft.set((*at, key), value)
    if (identifier := proposals[edit.action.number].key) and at == ("extract",) and not edit.draft.get(("key",)):
        edit.draft.set(("key",), [identifier])
    edit.view.selection = Selection()


def clear(edit: Edit) -> None:
    edit.fields.remove(*edit.stage.step.extract.fields)
    edit.view.selection = Selection()


def remove(edit: Edit) -> None:
    if any(child.follow and child.follow.field == edit.name for child in edit.stage.step.children):
        edit.notes = [f"The fields from the pages behind {edit.name} went with it. Undo brings them back."]
    edit.fields.remove(edit.name)


def move(edit: Edit) -> None:
    edit.fields.move(edit.name, edit.action.number)


def rename(edit: Edit) -> None:
    if (new := edit.action.value.strip()) != edit.name:
        edit.fields.rename(edit.name, new)
        if edit.view.selection.field == edit.action.name:
            edit.view.selection.field = new


def change(edit: Edit) -> None:
    text, value = edit.field_text, edit.action.value
    changes: dict[str, Callable[[], FieldText | str]] = {
        "type": lambda: text.with_type(value),
        "reads": lambda: text.with_reading(value),
        "list": lambda: _with_every_match(edit, text) if value == "true" else text.with_list(False),
        "path": lambda: value.strip() or text,
    }
    required = value == "true" if edit.action.kind == "required" else None
    edit.fields.change(edit.name, changes.get(edit.action.kind, lambda: text)(), required=required)


def _with_every_match(edit: Edit, text: FieldText) -> FieldText:
    """A path to the second tag must become one to all the tags."""
    scene, parts = edit.scene, edit.scene.parts_of(edit.name)
    if parts and not text.selector.startswith(("page:", "column:")):
        wider = scene.surface.field_path(list(scene.records), parts[:1], [], many=True)
        text = replace(text, selector=wider or text.selector)
    return text.with_list(True)


def follow(edit: Edit) -> None:
    """Steps into the pages behind a field's link. The first time, fields are proposed from several of them."""
    step, name, draft = edit.stage.step, edit.name, edit.draft
    if (text := edit.field_text).reads != "link" and edit.scene.document.kind == "html":
        scene, taken = edit.scene, edit.stage.spider.steps[0].row_names()
        links = (one for one, other in scene.texts.items() if other and other.reads == "link")
        name = next((one for one in links if scene.parts_of(one) == scene.parts_of(edit.name)), free_name("url", taken))
        if name not in taken:
            edit.fields.add(name, text.with_reading("link"))
    if not any(child.follow and child.follow.field == name for child in step.children):
        draft.append((*step.extract_at, "follow"), {"field": name, "extract": {"fields": dict(STAND_IN)}})
        opened = Stage(draft.text, View(step=_step_of(Stage(draft.text, edit.view), name), page=edit.view.page))
        if not opened.sight.samples:
            notes = opened.sight.preview.notes if opened.sight.preview else []
            raise EditError(notes[0] if notes else f"{edit.name!r} holds no link that can be opened.")
        if opened.page and (obstacle := opened.page.findings[1]) and obstacle.cause == EMPTY_SHELL:
            with suppress(PageError):  # The page then says what it lacks.
                find_chromium()
                scripting.set_render(draft, opened.step.at, "always")
                opened = Stage(draft.text, opened.view)
        documents = [open_as_it_is(response, opened.spider.reading) for _, response in opened.sight.samples]
        if found := suggest_details(documents, opened.spider.steps[0].row_names()):
            draft.set((*opened.step.extract_at, "fields"), found)
    edit.view = View(step=_step_of(Stage(draft.text, edit.view), name), page=edit.view.page)


def _step_of(stage: Stage, name: str) -> int:
    return next(child.number for child in stage.step.children if child.follow and child.follow.field == name)
