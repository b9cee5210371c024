"""What a type of destination implements. Order, batches, retries and the log are the caller's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from webcrawl.rules.finishing import identity
from webcrawl.rules.schema.output import Output
from webcrawl.rules.values import content_digest, dump_json
from webcrawl_deliveries.guarding import Fence

CONNECT_SECONDS = 5
ANSWER_SECONDS = 60

Refusals = Mapping[str, str]
"""Why the target will never take a record, by the entry's id."""


class DeliveryError(Exception):
    """The delivery is tried again, as it is after any other exception."""

    def __init__(self, message: str, *, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class SetupError(DeliveryError):
    """Trying again cannot help."""


@dataclass(frozen=True)
class Entry:
    id: str
    """The same each time that it is sent."""
    record: str
    """The same for one record in every run."""
    kind: str
    """item, added, changed or removed."""
    data: dict[str, Any]
    url: str
    before: dict[str, Any] | None = None
    match: dict[str, Any] = field(default_factory=dict)
    """The key fields, by which a row that was there before webcrawl is found."""

    @cached_property
    def row(self) -> dict[str, Any]:
        return self.data if self.kind == "item" else {"_change": self.kind, **self.data}

    @cached_property
    def message(self) -> dict[str, Any]:
        before = {} if self.before is None else {"before": self.before}
        return {"id": self.id, "record": self.record, "kind": self.kind, "url": self.url, "data": self.data, **before}

    @cached_property
    def size(self) -> int:
        return len(dump_json(self.message).encode())


@dataclass(frozen=True)
class Target:
    output: Output = field(repr=False)
    """With its secrets filled in."""
    uri: str = field(repr=False)
    place: str
    fence: Fence
    spider: str = ""
    run_id: int = 0
    delivery: str = ""
    """Names the delivery in all its attempts."""
    columns: Sequence[str] = ()
    folder: Path = Path()
    """Where relative paths start."""

    @property
    def parts(self) -> SplitResult:
        return urlsplit(self.uri)

    @property
    def login(self) -> tuple[str, str]:
        return unquote(self.parts.username or ""), unquote(self.parts.password or "")

    def query(self, *harmless: str) -> dict[str, str]:
        """An address in rules may have only harmless options: others name local files, or further hosts."""
        options = dict(parse_qsl(self.parts.query.replace(";", "&")))
        if self.fence.is_up and (odd := [name for name in options if name.lower() not in harmless]):
            raise SetupError(f"An address in rules cannot have the option {odd[0]!r}. Ask an admin for a destination.")
        return options

    def message(self, entry: Entry) -> bytes:
        return dump_json({"spider": self.spider, "run": self.run_id, **entry.message}).encode()


class Sender:
    """Is made for one attempt, and may connect at once. After a crash, the last batch is sent again."""

    max_records = 1000
    max_bytes = 4_000_000
    """Of a batch. A larger record is sent alone."""
    keeps_records = False
    """Whether it writes by id, and so can follow `mode`. Then it needs `remove`, and to swap in `finish`."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.is_replacing = target.output.mode == "replace"

    def check(self) -> None:
        """For the test button. Leaves no record behind."""

    def rekey(self, keys: list[str]) -> None:
        """Before a delivery whose keys are not those of the last one."""

    def begin(self) -> None:
        """A replacement starts from nothing in each attempt."""

    def write(self, entries: Sequence[Entry]) -> Refusals | None:
        raise NotImplementedError

    def remove(self, entries: Sequence[Entry]) -> Refusals | None:
        raise NotImplementedError

    def finish(self) -> None:
        """After the last batch."""

    def close(self) -> None:
        pass


class FileSender(Sender):
    def store(self, name: str, content: Iterable[bytes], media_type: str) -> None:
        """All of it or nothing."""
        raise NotImplementedError


def driver(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise SetupError(
            f"The driver {module} is not installed. Add it with `pip install 'webcrawl[{extra}]'`, or in a checkout "
            f"with `scripts/setup --extra {extra}`."
        ) from error


def id_for(keys: dict[str, Any]) -> str:
    return content_digest(identity(keys, list(keys)).hex()).hex()


def new_id(old: object, document: Mapping[str, Any], keys: list[str]) -> str | None:
    """None for a document that has it already, is not ours, or lacks the keys."""
    if not (isinstance(old, str) and re.fullmatch("[0-9a-f]{32}", old) and document.keys() >= set(keys)):
        return None
    match = {name: document[name] for name in keys}
    return new if any(value is not None for value in match.values()) and (new := id_for(match)) != old else None
