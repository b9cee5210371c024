"""Answers a run's pages with what an earlier run stored."""

from functools import partial

from webcrawl.db.thread import in_database_thread
from webcrawl.engine.frontier import NEVER_READ, Page
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Response
from webcrawl.rules.plans import NOTHING_FOUND
from webcrawl.rules.values import load_json
from webcrawl_items.models import File
from webcrawl_items.storing import known_marks
from webcrawl_runs.models import Run
from webcrawl_runs.stored import Packed, StoredPages

_UNJUDGED = (NEVER_READ, NOTHING_FOUND)
"""Pages without a body that other rules might have read."""


class Replay:
    def __init__(self, run: Run, source_id: int) -> None:
        self.fetches_missing = run.fetches_missing
        self.stored = StoredPages(source_id, run.spider_id)

    def annotate(self, pages: list[Page]) -> None:
        found = self.stored.find({page.digest for page in pages})
        files = known_marks(self.stored.run_id, marks) if (marks := list(filter(None, map(_file_mark, pages)))) else {}
        for page in pages:
            answer = found.get(page.digest)
            if isinstance(answer, Packed):
                page.replay = partial(self._unpack, answer)
            elif files and (about := files.get(_file_mark(page))):
                page.replay = partial(self._read_file, page, load_json(about)["sha256"])
            elif not self.fetches_missing or (answer and answer.cause not in _UNJUDGED and not page.attempts):
                page.replay = partial(_fail, answer or self.stored.missing())

    async def _unpack(self, page: Packed) -> Response:
        return self.stored.unpack(page) if page.data else await in_database_thread(self.stored.unpack)(page)

    @in_database_thread
    def _read_file(self, page: Page, sha256: str) -> Response:
        if (file := File.objects.filter(spider_id=self.stored.spider_id, digest=sha256).first()) is None:
            raise self.stored.missing()
        times = Run(pk=self.stored.run_id).pages.filter(request_digest=page.digest).values_list("fetched_at", flat=True)
        fetched_at = next(filter(None, times[:1]), 0.0)
        return Response(page.request.url, bytes(file.data), file.content_type, fetched_at, is_replayed=True)


def _file_mark(page: Page) -> bytes:
    meta = page.request.meta
    return bytes.fromhex(meta["recalls"]) if meta and "recalls" in meta else b""


async def _fail(error: PageError) -> Response:
    raise error
