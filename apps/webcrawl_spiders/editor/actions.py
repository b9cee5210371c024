"""Applies one of the editor's actions. Those that need the shown page's parts are in `pointing`."""

from collections.abc import Callable
from typing import Any

from webcrawl.engine.browser.finding import find_chromium
from webcrawl.rules.editing.draft import EditError
from webcrawl.rules.editing.forms import set_from_form
from webcrawl.rules.editing.picking import Selection
from webcrawl.rules.errors import RulesError
from webcrawl.rules.loading import load_rules
from webcrawl_spiders.editor import pointing, scripting, starting
from webcrawl_spiders.editor.edit import Action as Action
from webcrawl_spiders.editor.edit import Edit
from webcrawl_spiders.editor.stage import View

# A form passes through states that do not compile, and can mend them.
_FORM_ACTIONS = ("set", "unset", "transform", "render")


def apply(text: str, view: View, action: Action) -> Edit:
    """Raises EditError, RulesError or PageError, and then nothing has changed."""
    edit = Edit(text, view.model_copy(deep=True), action)
    if action.type not in ACTIONS:
        raise EditError("The editor is out of date. Reload the page.")
    ACTIONS[action.type](edit)
    if "draft" in vars(edit):
        edit.text = edit.draft.text
    if action.type in _FORM_ACTIONS:
        edit.text = starting.with_proposal(edit.text, fresh=False)
    elif "draft" in vars(edit):
        _refuse_if_broken(edit.text)
    return edit


def _refuse_if_broken(text: str) -> None:
    """Pointing needs rules that compile, so it must not lead to rules that do not."""
    try:
        load_rules(text).spider()
    except RulesError as error:
        problem = error.problems[0]
        raise EditError(f"Not changed, because of {problem.path}: {problem.message}") from error


def _open(edit: Edit) -> None:
    edit.text, edit.notes = starting.from_address(edit.action.value)
    edit.view = View()


def _import(edit: Edit) -> None:
    edit.text, edit.notes = starting.from_import(edit.action.value, edit.action.name, edit.text)
    edit.view = View()


def _remove_section(edit: Edit) -> None:
    at = _place(edit)
    if "follow" in at[-2:]:
        edit.fields.forget_key(edit.stage.step.added_names())
        edit.view = View()
    edit.draft.remove(at)


def _place(edit: Edit) -> Any:
    if not edit.action.at:
        raise EditError("The editor is out of date. Reload the page.")
    return edit.action.at


def _add_transform(edit: Edit) -> None:
    first = next(iter(edit.stage.spider.steps[0].row_names()), "title")
    starters: dict[str, dict[str, Any]] = {
        "filter": {"condition": "true"},
        "map": {"field": first, "func": "strip"},
        "dedupe": {"keys": [first]},
    }
    edit.draft.append(("transform",), {"type": edit.action.value, **starters.get(edit.action.value, {})})


def _render(edit: Edit) -> None:
    step, render = edit.stage.step, edit.action.value
    if render == "always":
        find_chromium()
        if not step.follow and edit.stage.page and edit.stage.spider.rules.source.render == "never":
            starting.start_over(edit.draft, edit.stage.page)
    scripting.set_render(edit.draft, step.at, render)
    edit.view.selection = Selection()


def _load_more(edit: Edit) -> None:
    if edit.action.value:
        find_chromium()
    if edit.action.value == "button":
        edit.view.mode = "more"
    else:
        scripting.load_more_by(edit.draft, edit.stage.step.at, {"scroll": "end"} if edit.action.value else None)
        edit.view.mode = "fields"


def _use_request(edit: Edit) -> None:
    page = edit.stage.page
    if page is None or page.data_request is None or edit.stage.step.follow:
        raise EditError("The page has changed. Fetch it again.")
    scripting.use_request(edit.draft, page.data_request, page.response.url)
    edit.view, edit.notes = View(), ["The fields are now those of the request. Undo brings the page back."]
    if page.data_request.lacks_paging:
        edit.notes.append("Only its first page is read so far. Set its Pagination under Settings.")


def _add_browser_action(edit: Edit) -> None:
    scripting.add_action(edit.draft, edit.stage.step.at, edit.action.kind, edit.action.value.strip())


ACTIONS: dict[str, Callable[[Edit], None]] = {
    "open": _open,
    "import": _import,
    "pick": pointing.pick,
    "find": pointing.find,
    "step": pointing.step_to_neighbour,
    "choose": pointing.choose,
    "clear": pointing.clear,
    "rename": pointing.rename,
    "change": pointing.change,
    "move": pointing.move,
    "remove": pointing.remove,
    "follow": pointing.follow,
    "set": lambda edit: set_from_form(edit.draft, _place(edit), edit.action.kind, edit.action.value),
    "unset": _remove_section,
    "transform": _add_transform,
    "render": _render,
    "more": _load_more,
    "request": _use_request,
    "act": _add_browser_action,
}
