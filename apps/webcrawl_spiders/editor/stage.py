"""The rules as they stand, with their preview and the page that is being looked at."""

from functools import cached_property
from typing import Literal

from pydantic import BaseModel, Field

from webcrawl.rules.editing.picking import Selection
from webcrawl.rules.editing.scene import Scene, surface_of
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Request, Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.preview import Preview
from webcrawl_spiders import previews
from webcrawl_spiders.editor.frames import ShownPage, show


class View(BaseModel):
    step: int = Field(0, ge=0)
    page: int = Field(0, ge=0, le=20)
    """Which of the source's pages."""
    sample: int = Field(0, ge=0)
    """Which of the pages that were opened for a followed step."""
    mode: Literal["fields", "records", "next"] = "fields"
    selection: Selection = Field(default_factory=Selection)


class Stage:
    def __init__(self, text: str, view: View, *, fresh: bool = False) -> None:
        """Raises RulesError."""
        self.loaded = load_rules(text)
        self.spider = spider = self.loaded.spider()
        self.view = view
        view.step = view.step if view.step < len(spider.steps) else 0
        self.step = spider.steps[view.step]
        self.preview: Preview | None = None
        self.error: PageError | None = None
        self.samples: list[tuple[Request, Response]] = []
        try:
            self.preview = previews.preview_spider(spider, fresh=fresh, pages=range(view.page, view.page + 1))
            view.page = min(view.page, self.preview.page_number - 1)
            self.samples = [pair for pair in self.preview.pages if pair[0].meta["step"] == view.step]
        except PageError as error:
            self.error = error
            self._show_unreadable_page()
        view.sample = min(view.sample, max(0, len(self.samples) - 1))

    def _show_unreadable_page(self) -> None:
        """The rules may be what is wrong, and they are mended by pointing at the page."""
        try:
            response = previews.first_page(self.spider)
            show(response, self.spider.reading).document()
        except PageError:
            return
        self.view.step, self.step = 0, self.spider.steps[0]
        self.samples = [(next(self.spider.start()), response)]

    @cached_property
    def page(self) -> ShownPage | None:
        return show(self.samples[self.view.sample][1], self.spider.reading) if self.samples else None

    @cached_property
    def scene(self) -> Scene | None:
        return Scene(self.step, surface_of(self.page.document())) if self.page else None
