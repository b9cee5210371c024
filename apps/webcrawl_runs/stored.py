"""What a run was answered, by the request that a spider makes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from webcrawl.db.statements import load_statements
from webcrawl.engine.frontier import NEVER_READ
from webcrawl.engine.unpacking import zstd
from webcrawl.rules.errors import PageError
from webcrawl.rules.interface import Request, Response, Spider
from webcrawl.rules.spider import RulesSpider
from webcrawl.rules.values import load_json
from webcrawl_runs.bodies import BATCHED_BYTES, BodyReader
from webcrawl_runs.leases import CUT_OFF
from webcrawl_runs.models import Page, Run

SQL = load_statements(__file__)
NOT_STORED = "Not stored"


@dataclass(slots=True)
class Packed:
    """A stored page whose body is still compressed, or is too large to have come along."""

    head: Response
    data: bytes | None
    dictionary: zstd.ZstdDict


class StoredPages:
    def __init__(self, run_id: int, spider_id: int) -> None:
        self.run_id = run_id
        self.spider_id = spider_id
        self.bodies = BodyReader(spider_id)

    def find(self, digests: Collection[bytes]) -> dict[bytes, Packed | PageError]:
        """By the request's digest. Leaves out what the run never asked for, and what has left the cache."""
        found: dict[bytes, Packed | PageError] = {}
        asked = [(digest,) for digest in digests]
        rows = SQL["answers"](asked, run=self.run_id, spider=self.spider_id, largest=BATCHED_BYTES, count=len(asked))
        for request, url, about, status, at, state, cause, reason, digest, dictionary_id, memo, data in rows:
            if dictionary_id is not None:
                moved_to, content_type, link, _ = load_json(about)
                head = Response(moved_to or url, b"", content_type, at, status, link, is_replayed=True)
                head.digest, head.memo = digest, memo
                found[request] = Packed(head, data, self.bodies.dictionary(dictionary_id))
            elif cause in CUT_OFF:
                found[request] = PageError(NEVER_READ, f"Run {self.run_id} stopped before it came to this page.")
            elif digest is None and state not in Page.WAITING and cause != NOT_STORED:
                found[request] = PageError(cause, reason, status=status)
        return found

    def unpack(self, page: Packed) -> Response:
        """Asks the database only if the page has no `data`. Raises PageError."""
        body = zstd.decompress(page.data, page.dictionary) if page.data else self.bodies.read(page.head.digest or b"")
        if body is None:
            raise self.missing()
        return replace(page.head, body=body)

    def answer(self, request: Request) -> Response:
        """Raises the PageError that the run met, or one whose cause is NOT_STORED."""
        digest = request.digest()
        if isinstance(found := self.find([digest]).get(digest) or self.missing(), PageError):
            raise found
        return self.unpack(found)

    def missing(self) -> PageError:
        return PageError(
            NOT_STORED,
            f"Run {self.run_id} did not store this page, or it has left the page cache. An ordinary run fetches it.",
        )

    def coverage(self, limit: int) -> tuple[int, int]:
        """Of up to so many pages that were stored: how many there are, and how many are still in the cache."""
        stored, kept = SQL["coverage"](run=self.run_id, spider=self.spider_id, limit=limit)[0]
        return stored, kept


def pages_of(run: Run) -> Callable[[Request], Response | None]:
    """For ordinary threads. The function gives None for a page that failed or is not stored."""
    pages = StoredPages(run.pk, run.spider_id)

    def page_for(request: Request) -> Response | None:
        try:
            return pages.answer(request)
        except PageError:
            return None

    return page_for


def pushed_requests(spider: Spider, run_id: int, limit: int | None = None) -> list[Request]:
    """For the URLs that a run took from its queue."""
    assert isinstance(spider, RulesSpider), "Only rules have a queue"
    urls = Page.objects.filter(run_id=run_id, parent=None).order_by("id").values_list("url", flat=True)[:limit]
    return [request for index, url in enumerate(urls) if (request := spider.start_at(url, index))]
