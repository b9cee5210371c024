"""One action at work on the rules text and the view. What it needs is made when it is first asked for."""

from dataclasses import dataclass, field
from functools import cached_property

from pydantic import BaseModel, Field

from webcrawl.rules.editing.draft import Draft, EditError
from webcrawl.rules.editing.field_edits import FieldEdits
from webcrawl.rules.editing.field_text import FieldText
from webcrawl.rules.editing.picking import Picker
from webcrawl.rules.editing.scene import Scene
from webcrawl_spiders.editor.stage import Stage, View


class Action(BaseModel):
    type: str = ""
    name: str = ""
    value: str = ""
    kind: str = ""
    number: int = Field(0, ge=0)
    at: tuple[int | str, ...] = ()


@dataclass
class Edit:
    text: str
    view: View
    action: Action
    notes: list[str] = field(default_factory=list)

    @cached_property
    def draft(self) -> Draft:
        return Draft(self.text)

    @cached_property
    def stage(self) -> Stage:
        return Stage(self.text, self.view)

    @property
    def scene(self) -> Scene:
        if self.stage.scene is None:
            raise EditError("There is no page to point at.")
        return self.stage.scene

    @property
    def fields(self) -> FieldEdits:
        return FieldEdits(self.draft, self.stage.spider.steps, self.stage.step)

    @property
    def picker(self) -> Picker:
        selection = self.view.selection
        if not all(
            0 <= part < self.scene.surface.size for part in [self.action.number, *selection.include, *selection.exclude]
        ):
            raise EditError("The page has changed. Point at it again.")
        return Picker(self.scene, self.fields, selection)

    @property
    def name(self) -> str:
        if self.action.name not in self.stage.step.extract.fields:
            raise EditError(f"There is no field {self.action.name!r} any more.")
        return self.action.name

    @property
    def field_text(self) -> FieldText:
        if (text := FieldText.of(self.stage.step.extract.fields[self.name])) is None:
            raise EditError("Change this field under Settings.")
        return text
