"""Pools and proxies as the API takes and gives them."""

from datetime import datetime
from typing import Annotated, Literal, NotRequired

from webcrawl.web.shapes import Answer, Body, Query, ignoring, one_of
from webcrawl_network.spellings import SCHEMES

FILTERS = ("usable", "down", "banned")
Lines = str | list[str]


class PoolCounts(Answer):
    proxies: int
    usable: int
    down: int


class ShownPool(Answer):
    name: str
    default_scheme: str
    max_requests: int | None
    cooldown_seconds: int
    ban_seconds: int
    sticky: bool
    list_url: str
    pull_seconds: int
    check_url: str
    check_seconds: int
    counts: PoolCounts
    requests: int
    success_rate: float | None
    pulled_at: datetime | None
    next_pull_at: datetime | None
    pull_error: str
    check_error: str


@ignoring(ShownPool)
class PoolChange(Body, total=False):
    """What is left out keeps its value."""

    name: str
    proxies: Lines
    """Proxies to add, one to a line."""
    default_scheme: Annotated[str, one_of(SCHEMES)]
    max_requests: int
    """At once per proxy."""
    cooldown_seconds: int
    ban_seconds: int
    sticky: bool
    list_url: str
    """A vendor's list."""
    pull_seconds: int
    check_url: str
    check_seconds: int


class LineRemark(Answer):
    line: int
    message: str


class AddedProxies(Answer):
    added: int
    known: int
    problems: list[LineRemark]
    notes: list[LineRemark]


class SavedPool(ShownPool, total=False):
    """The last four keys are there if proxies were sent."""

    added: int
    known: int
    problems: list[LineRemark]
    notes: list[LineRemark]


class PulledPool(ShownPool):
    added: int


class NewProxies(Body):
    proxies: Lines
    """One to a line, such as host:port."""
    replace: NotRequired[bool]


class ProxyFilter(Query, total=False):
    state: Annotated[str, one_of(FILTERS)]


class DownProxies(Query):
    state: Literal["down"]
    """Add ?state=down to remove the proxies that are down, or name one by its id."""


class RemovedProxies(Answer):
    removed: int


class HostBan(Answer):
    host: str
    until: datetime


class ShownProxy(Answer):
    id: int
    scheme: str
    host: str
    port: int
    address: str
    user: str | None
    password: str | None
    """Masked."""
    state: Annotated[str, one_of(("untested", "live", "failing", "down"))]
    requests: int
    success_rate: float | None
    latency_ms: int | None
    resting_until: datetime | None
    last_error: str
    used_at: datetime | None
    checked_at: datetime | None
    from_vendor: bool
    bans: list[HostBan]


@ignoring(ShownProxy)
class ProxyChange(Body, total=False):
    scheme: str
    host: str
    port: int
    user: str
    password: str


class TestedPool(ShownPool):
    tested: list[ShownProxy]


class ShownAgentPool(Answer):
    name: str
    ready_made: bool
    agents: list[str]
    headers: NotRequired[list[dict[str, str]]]
    """What is sent with each agent."""


@ignoring(ShownAgentPool)
class AgentPoolChange(Body, total=False):
    name: str
    agents: Lines
    """User agents, one to a line."""
