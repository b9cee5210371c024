"""What passes between a spider and the engine."""

from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from webcrawl.rules.errors import PageError
from webcrawl.rules.values import digest

if TYPE_CHECKING:
    from webcrawl.rules.blocking import BlockTest
    from webcrawl.rules.documents.base import Kind, Reading
    from webcrawl.rules.schema import Rules


@dataclass(slots=True)
class Request:
    url: str
    method: str = "GET"
    body: str | None = None
    headers: dict[str, str] | None = None
    meta: Any = None
    """JSON that the spider gets back with the response."""
    context: str = ""
    """Equal requests in different contexts are different pages that share one download."""
    repeat: int = 0
    """Tells apart equal requests that must each reach the site."""
    incomplete: bool = False
    """Carries a row on past a page that failed, so retrying that page replaces this one."""
    deferred: bool = False
    """Waits until no other page does."""
    leads: bool = False
    """The rest of the run hangs on it, so it is fetched without waiting to be stored."""
    priority: int | None = None
    """Higher ones are fetched first. A spider gives all its requests one, or none of them."""
    rendering: str = ""
    """Tells apart equal requests that a browser treats differently, so that they share no stored page."""

    condition: tuple[str, str, str] | None = None
    """An address, and a header with which that may answer 304. The engine sets it."""

    @property
    def limit(self) -> int | None:
        """The most bytes of a file or a sitemap, which runtime.max_body_mb does not bind."""
        return self.meta.get("limit") if self.meta else None

    @property
    def packs(self) -> bool:
        """Whether a large answer may come gzipped, to be read a piece at a time."""
        return bool(self.meta) and "signpost" in self.meta and "limit" in self.meta

    @property
    def is_later_page(self) -> bool:
        """Of a chain."""
        return bool(self.meta.get("chain", {}).get("count", 1) > 1)

    def digest(self) -> bytes:
        variant = [self.repeat, self.rendering] if self.rendering else self.repeat
        return digest(self.url, self.method, self.body, self.headers, variant)


@dataclass(slots=True)
class Response:
    url: str
    """The address after redirects."""
    body: bytes
    content_type: str
    fetched_at: float
    status: int = 200
    link_header: str = ""
    headers: Mapping[str, str] | None = None
    """A stored page has none."""
    is_recalled: bool = False
    """Nothing was fetched: the body is what the run kept under the mark that the request `recalls`."""
    is_replayed: bool = False
    """Nothing was fetched: an earlier run stored this answer."""
    digest: bytes | None = None
    """The body's, once it is known."""
    is_unchanged: bool = False
    """An earlier run stored the same body."""
    validator: str | None = None
    """Set if the site answered 304 to it."""
    lacks_body: bool = False
    """After a 304, the body is read from the store only if the spider raises BodyNeeded."""
    memo: str | None = None
    """What the spider noted about that body."""


class BodyNeeded(Exception):
    """The response's memo is not enough."""


@dataclass(slots=True)
class File:
    sha256: str
    content_type: str
    content: bytes


@dataclass(slots=True)
class Record:
    data: dict[str, Any] | None
    """None when a filter dropped it after a `dedupe`: it still hides its duplicates."""
    position: str
    """Unique in a run, and sorts in source order."""
    url: str
    key: bytes | None = None
    """None when the record is identified by its content and occurrence."""
    dedupe_marks: tuple[bytes, ...] = ()
    lost_fields: tuple[str, ...] = ()
    """Fields whose page could not be read. Such a record is incomplete."""
    rejected: str = ""


@dataclass(slots=True)
class Result:
    records: list[Record] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    field_errors: list[tuple[str, str]] = field(default_factory=list)
    filtered: int = 0
    marks: dict[bytes, bytes] = field(default_factory=dict)
    """What a later page of this run may ask for with a Question, each with any bytes to keep."""
    note: str = ""
    """Why a page that was read gave nothing."""
    paging_end: str = ""
    excuse: str = ""
    """Why a page that could not be read is skipped, and not a failure."""
    lost_records: bool = False
    """The page could have listed records that the run now lacks."""
    fails_run: bool = False
    falls_back: bool = False
    """The run starts again, with its next plan."""
    points_on: bool = False
    """The page, such as a sitemap, only says where the pages with records are."""
    holds_file: bool = False
    """The answer is a download, and is not stored as a page."""
    file: File | None = None
    memo: str | None = None
    """To keep with the body."""


@dataclass(slots=True)
class Question:
    """A result that depends on which of these marks earlier pages have left."""

    marks: list[bytes]
    answer: Callable[[Mapping[bytes, bytes]], "Result | Question"]


class Spider(Protocol):
    rules: "Rules"
    reading: "Reading"
    block_test: "BlockTest"
    hosts: Set[str]
    trusts_own_requests: bool
    """Whether a request's own headers may go to its own origin, wherever that is."""
    headers: Mapping[str, str]
    """Sent with every request; those that may be credentials go to `origins` only."""
    origins: Set[str]

    @property
    def columns(self) -> list[str]:
        """The fields that are known before the first record."""

    def seeds(self) -> Iterator[Request]:
        """What a run starts with."""

    def first_request(self) -> Request:
        """What a preview starts with."""

    def kind_of(self, response: Response) -> "Kind": ...

    def takes_unchanged(self, request: Request) -> bool:
        """Whether a stored body serves for this page as well as a new answer does."""

    def parse(self, request: Request, response: Response) -> Result | Question:
        """Raises PageError when the page is not of a kind that the spider can read, and BodyNeeded."""

    def give_up(self, request: Request, error: PageError, now: float) -> Result | Question:
        """What becomes of the work that waited for a page that cannot be read."""
