"""Where items are delivered."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, model_validator

from webcrawl.rules import plugins
from webcrawl.rules.errors import suggest_name
from webcrawl.rules.schema.base import OneOrMany, Section, Text

COMMON_KEYS = ("type", "destination", "uri", "send", "mode", "upsert_keys", "batch_size")
KEYS = {
    "file": ("path", "format"),
    "mongodb": ("database", "collection"),
    "sql": ("table",),
    "elasticsearch": ("index", "headers"),
    "queue": ("queue",),
    "s3": ("bucket", "path", "format", "region", "access_key", "secret_key"),
    "webhook": ("url", "secret", "headers"),
}
"""What each type reads, beside the common keys. A plug-in reads `options`."""
SCHEMES = {
    "mongodb": ("mongodb", "mongodb+srv"),
    "sql": ("postgresql", "postgres", "mysql", "mariadb", "sqlite"),
    "queue": ("redis", "rediss", "amqp", "amqps", "kafka", "kafkas"),
    "webhook": ("https", "http"),
    "elasticsearch": ("https", "http"),
    "s3": ("s3", "https", "http"),
}
FileFormat = Literal["jsonl", "json", "csv", "xlsx", "parquet"]
FILE_FORMATS: tuple[str, ...] = get_args(FileFormat)
_URI = re.compile(r"([A-Za-z][\w+.-]*)://(?:[^/?#]*@)?([^/?#]*)(.*)")
_HOST = re.compile(r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?")


def output_types() -> list[str]:
    return list(dict.fromkeys([*KEYS, *plugins.installed("destinations")]))


def type_for(uri: str) -> str | None:
    return next((kind for kind, schemes in SCHEMES.items() if uri.partition("://")[0].lower() in schemes), None)


def hosts_in(uri: str) -> list[str]:
    """With their ports, where those are written."""
    if not (parts := _URI.fullmatch(uri)):
        return []
    return ["s3.amazonaws.com"] if parts[1].lower() == "s3" else [one for one in parts[2].lower().split(",") if one]


def check_uri(kind: str, uri: str) -> None:
    """The message never quotes the address, which may hold a password."""
    parts, schemes = _URI.fullmatch(uri), SCHEMES.get(kind)
    if not parts or (schemes and parts[1].lower() not in schemes):
        starts = " or ".join(f"{scheme}://" for scheme in schemes or ["SCHEME"])
        raise ValueError(f"An address of the type {kind} starts with {starts}, and then names its host.")
    if not schemes or parts[1].lower() == "sqlite":
        return
    hosts = [_HOST.fullmatch(host) for host in parts[2].lower().split(",")]
    is_cut = kind != "webhook" and ("@" in parts[3] or "#" in parts[3])
    if is_cut or not all(host and int(host[1] or 0) < 65536 for host in hosts) or re.search(r"[\s\x00-\x1f]", uri):
        raise ValueError(
            "The address's host cannot be read. Write it as user:password@host:port, without spaces. "
            "In a password, write @ as %40, / as %2F, ? as %3F and # as %23."
        )
    if len(hosts) > 1 and parts[1].lower() not in ("mongodb", "kafka", "kafkas"):
        raise ValueError("Only an address of MongoDB or Kafka may name several hosts. Name one.")


def check_type(name: str) -> str:
    if name not in KEYS and name not in output_types():
        raise ValueError(f"{name[:50]!r} is not a type of output. {suggest_name(name, output_types())}")
    return name


Name = Annotated[Text, Field(min_length=1, max_length=200)]


class Output(Section):
    type: Annotated[Text, AfterValidator(check_type)]
    destination: Name | None = Field(None, description="An admin's destination. By default, the one named as the type.")
    uri: Text | None = Field(None, description="The address, in place of a destination.")
    url: Text | None = Field(None, description="The same as `uri`.")
    send: Literal["items", "changes"] = Field("items", description="All items, or what was added, changed and removed.")
    mode: Literal["insert", "upsert", "replace"] = Field(
        "upsert", description="Add each run's items, write them by key, or swap the whole target for the dataset."
    )
    upsert_keys: OneOrMany[Text] = Field([], description="The fields to write by, if not the spider's `key`.")
    database: Name | None = Field(None, description="By default the address's, or else webcrawl.")
    collection: Name | None = Field(None, description="By default, the spider's name.")
    table: Name | None = Field(None, description="By default, the spider's name.")
    index: Name | None = Field(None, description="By default, the spider's name.")
    queue: Name | None = Field(None, description="The list, queue or topic. By default, the spider's name.")
    bucket: Name | None = Field(None, description="If the address names none.")
    path: Name | None = Field(None, description="The file's name. It may hold {spider}, {run} and {date}.")
    format: FileFormat | None = Field(None, description="By default, by `path`.")
    region: Annotated[Text, Field(pattern=r"^[a-z0-9-]{1,40}$")] | None = None
    access_key: Text | None = None
    secret_key: Text | None = None
    secret: Text | None = Field(None, description="Signs each request, as in whsec_….")
    headers: dict[str, Text] = {}
    batch_size: int | None = Field(None, ge=1, le=1000, description="The most records to send at once.")
    options: dict[str, Any] = Field({}, description="The plug-in's own settings.")

    @property
    def address(self) -> str | None:
        return self.uri or self.url

    @property
    def file_format(self) -> str | None:
        ending = (self.path or ".jsonl").rpartition(".")[2].lower().replace("ndjson", "jsonl")
        return self.format or (ending if ending in FILE_FORMATS else None)

    @model_validator(mode="before")
    @classmethod
    def _read_type_from_address(cls, data: Any) -> Any:
        if isinstance(data, dict) and "type" not in data and (kind := type_for(str(data.get("uri")))):
            return {**data, "type": kind}
        return data

    @model_validator(mode="after")
    def _check_keys(self) -> Output:
        own = KEYS.get(self.type, ("options",))
        given = {key for key in self.model_fields_set if getattr(self, key) is not None}
        if odd := sorted(given - {*COMMON_KEYS, *own}):
            raise ValueError(f"The type {self.type} does not use `{odd[0]}`. Remove it. It uses: {', '.join(own)}.")
        if len(places := given & {"destination", "uri", "url"}) > (self.type != "file"):
            remedy = "Name it with `path`" if self.type == "file" else "Keep one"
            raise ValueError(f"This output cannot go to `{'` and `'.join(sorted(places))}`. {remedy}.")
        if self.address is not None:
            check_uri(self.type, self.address)
        if self.mode == "replace" and self.send == "changes":
            raise ValueError("The mode replace swaps in the whole dataset, so it cannot send only changes.")
        if self.mode == "replace" and self.type in ("queue", "webhook"):
            raise ValueError(f"What was sent to a {self.type} cannot be replaced. Remove `mode`.")
        if not self.file_format:
            raise ValueError(f"End `path` in one of .{', .'.join(FILE_FORMATS)}, or set `format`.")
        return self
