"""What a click on the page means."""

from dataclasses import replace

from pydantic import BaseModel

from webcrawl.rules.editing.draft import EditError
from webcrawl.rules.editing.field_edits import STAND_IN, FieldEdits
from webcrawl.rules.editing.field_text import FieldText
from webcrawl.rules.editing.scene import Scene
from webcrawl.rules.editing.surface import free_name
from webcrawl.rules.errors import excerpt
from webcrawl.rules.paths.table import Row

_NO_PATH = "No path tells that part from the others. Try its parent or child, or drop records with a filter."


class Selection(BaseModel):
    """The field being refined, or the records if there is none, with the parts that were pointed at for it."""

    field: str | None = None
    include: list[int] = []
    exclude: list[int] = []


class Picker:
    def __init__(self, scene: Scene, edits: FieldEdits, selection: Selection) -> None:
        self.scene = scene
        self.surface = scene.surface
        self.edits = edits
        self.draft = edits.draft
        self.selection = selection

    def pick_field(self, part: int) -> Selection:
        """Adds a field. For the selected one, a click on a match excludes it, and one where it has none includes it."""
        scene, name = self.scene, self.selection.field
        part = part if name and part in scene.parts_of(name) else self.surface.meant(part)
        record, text = scene.record_around(part), scene.texts.get(name or "")
        if name and text and not text.selector.startswith(("page:", "column:")):
            lit = scene.parts_of(name)
            if part in lit:
                kept = [one for one in self.selection.include if one != part] or [one for one in lit if one != part][:1]
                return self._refine(name, text, kept, part)
            if record is not None and record not in map(scene.record_around, lit):
                return self._refine(name, text, [*(self.selection.include or lit[:1]), part], None)
        owners = (
            one for one, text in scene.texts.items() if text and text.reads != "link" and part in scene.parts_of(one)
        )
        return Selection(field=owner) if (owner := next(owners, None)) else self._add_field(part)

    def find_example(self, text: str) -> Selection:
        if not (found := self.surface.find(text)):
            raise EditError(f"{excerpt(text)} is not on this page. Copy a value exactly as the page shows it.")
        self.selection = Selection()
        return self.pick_field(next((part for part in found if self.scene.record_around(part) is not None), found[0]))

    def step_field(self, name: str, *, up: bool) -> Selection:
        text, parts = self.scene.texts.get(name), self.selection.include or self.scene.parts_of(name)
        if text is None or not parts:
            raise EditError("This field matches nothing on this page. Click where its value is, or remove it.")
        if up and parts[0] in self.scene.records:
            raise EditError("This is already the whole record.")
        part = self._neighbour(parts[0], up=up)
        self.edits.change(name, replace(text, selector=self._path_to(part, many=text.is_list)))
        return Selection(field=name, include=[part])

    def pick_record(self, part: int) -> Selection:
        """The first click chooses a list. Further ones include or exclude a record."""
        include, exclude = self.selection.include, self.selection.exclude
        if include and (record := self.scene.record_around(part)) is not None:
            others = [one for one in include if one != record] or [one for one in self.scene.records if one != record][
                :1
            ]
            return self._set_records(others, [*exclude, record])
        record = self.surface.enclosing_record(part)
        if record is None and not include and not self.edits.is_blank:
            raise EditError("That is not part of a list. Click inside one of the things that repeat.")
        record = part if record is None else record
        if not include and record not in self.scene.records:
            self.edits.remove(*self.scene.texts)
        return self._set_records([*include, record], [one for one in exclude if one != record])

    def step_records(self, *, up: bool) -> Selection:
        if not (parts := self.selection.include or list(self.scene.records)):
            raise EditError("Click one record on the page first.")
        return self._set_records([self._neighbour(parts[0], up=up)], [])

    def pick_next(self, part: int) -> None:
        if self.scene.record_around(part) is not None and len(self.scene.records) > 1:
            raise EditError("That is inside a record. Click the link that leads to the next page of records.")
        if (pagination := self.surface.pagination(part)) is None:
            raise EditError(
                "That is not a link to another page. If a script turns the pages, look for a page number in "
                "their addresses and name it under Settings, Pagination."
            )
        self.draft.set((*self.scene.step.at, "pagination"), pagination)

    def _neighbour(self, part: int, *, up: bool) -> int:
        if (found := self.surface.parent(part) if up else self.surface.child(part)) is None:
            raise EditError("There is nothing around it." if up else "There is nothing inside it.")
        return found

    def _set_records(self, include: list[int], exclude: list[int]) -> Selection:
        if not include or (path := self.surface.record_path(include, exclude)) is None:
            raise EditError(_NO_PATH)
        at = self.scene.step.extract_at
        wanted = "root" if self.scene.document.kind == "json" else "selector"
        for key in {"selector", "root", "table"} - {wanted}:
            self.draft.remove((*at, key))
        self.draft.set((*at, wanted), path)
        self.draft.reorder(at, {key: key for key in sorted(self.draft.get(at), key=lambda key: key != wanted)})
        if not self.draft.get(self.edits.at):
            self.draft.set(self.edits.at, dict(STAND_IN))
        return Selection(include=include, exclude=exclude)

    def _refine(self, name: str, text: FieldText, include: list[int], unwanted: int | None) -> Selection:
        if not include:
            return self.selection
        exclude = [p for p in [*self.selection.exclude, unwanted] if p is not None and p not in include]
        if (path := self.surface.field_path(list(self.scene.records), include, exclude, many=text.is_list)) is None:
            raise EditError(_NO_PATH)
        self.edits.change(name, replace(text, selector=path))
        return Selection(field=name, include=include, exclude=exclude)

    def _add_field(self, part: int) -> Selection:
        scene = self.scene
        taken = {*self.edits.steps[0].row_names(), *scene.texts}
        record = self.surface.enclosing_record(part) if self.edits.is_blank and not scene.step.follow else None
        if record is not None and not scene.is_list:  # A first click inside a list chooses that list too.
            self._set_records([record], [])
            scene = self.scene = scene.with_records(self.surface.record_path([record], []) or "")
        path = self._path_to(part, many=False)
        alike = [one for parts in scene.matches(FieldText(path)) for one in parts]
        name, text = self.surface.guess_field(list(dict.fromkeys([part, *alike[:30]])), taken)
        if path.startswith("column:"):
            name = free_name("_".join(path.removeprefix("column:").lower().split()), taken)
        self.edits.add(name, replace(text, selector=path))
        return Selection(field=name, include=[part])

    def _path_to(self, part: int, *, many: bool) -> str:
        scene = self.scene
        record = scene.record_around(part)
        if record is not None and isinstance(row := scene.records[record], Row):
            around = set(self.surface.lineage(part))
            for column, index in row.columns.items():
                if self.surface.id_of(row.cell(index)) in around:
                    return f"column:{column if column.replace(' ', '').isalnum() else index + 1}"
        if (
            path := self.surface.field_path([] if record is None else list(scene.records), [part], [], many=many)
        ) is None:
            raise EditError(_NO_PATH)
        if record is None and path == ":scope":
            raise EditError("That is the whole page. Click a value in it.")
        return f"page:{path}" if record is None and scene.is_list else path
