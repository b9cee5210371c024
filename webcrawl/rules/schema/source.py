"""Where a run starts."""

from __future__ import annotations

import codecs
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from webcrawl.rules.schema.base import OneOrMany, Section, Text
from webcrawl.rules.schema.extract import Sending


def _check_list_name(name: str) -> str:
    if name.startswith(("webcrawl.", "_kombu", "unacked")):
        raise ValueError("The broker's own lists have names that start so. Choose another.")
    return name


def _check_redis_uri(uri: str) -> str:
    if not re.fullmatch(
        r"rediss?://([^/?#\[\]\s]*@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:([1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d))?(/\d*)?", uri
    ):
        raise ValueError("Write it as redis://:password@host:6379/0, or with rediss:// for TLS.")
    return uri


def _check_encoding(label: str) -> str:
    from w3lib.encoding import resolve_encoding

    if (name := resolve_encoding(label)) is None or not codecs.lookup(name)._is_text_encoding:
        raise ValueError(f"{label!r} is not a known encoding. Examples: utf-8, gbk, shift_jis, windows-1251.")
    return label


class Links(Section):
    allow: OneOrMany[Text] = Field([], description="Follow only URLs that match one of these patterns.")
    deny: OneOrMany[Text] = []
    depth: int | None = Field(None, ge=0, description="How many links away from a start URL to go.")
    stop_at_traps: bool = Field(True, description="Leaves calendars, session ids and filters that have no end.")


class Queue(Section):
    key: Annotated[Text, Field(min_length=1, max_length=200), AfterValidator(_check_list_name)] = Field(
        description="The Redis list that other programs push URLs to."
    )
    uri: Annotated[Text, AfterValidator(_check_redis_uri)] | None = Field(
        None, description="The Redis server, if it is not the installation's own."
    )
    idle_timeout: float | None = Field(
        60, gt=0, description="The run ends after so many idle seconds. With null, runs follow each other."
    )


def _expand_queue(value: Any) -> Any:
    return {"key": value} if isinstance(value, str) else value


def _split_lines(value: Any) -> Any:
    return [line for line in value.split("\n") if line.strip()] if isinstance(value, str) else value


class Source(Sending):
    type: Literal["web", "api", "app", "feed", "sitemap", "queue"] = "web"
    url: Text | None = None
    urls: Annotated[OneOrMany[Text], BeforeValidator(_split_lines)] = []
    encoding: Annotated[Text, AfterValidator(_check_encoding)] | None = None
    links: Links | None = Field(None, description="Walks the start hosts, link by link. Picks among a sitemap's pages.")
    modified_since: Text | None = Field(
        None, description="Leaves out a sitemap's pages that last changed before this: 2024-05-31, or 7 days ago."
    )
    blocked_when: Text | None = Field(
        None, description="A path that matches the site's block page. `false` also turns off the known ones."
    )
    queue: Annotated[Queue, BeforeValidator(_expand_queue, json_schema_input_type=str | Queue)] | None = None

    @model_validator(mode="after")
    def _check_queue(self) -> Source:
        if self.type == "queue" and not self.queue:
            raise ValueError("A queue source needs the name of its Redis list, as in `queue: urls`.")
        if self.queue and self.type != "queue":
            raise ValueError("`queue` is read only with `type: queue`. Add that, or remove it.")
        return self

    @model_validator(mode="after")
    def _check_feed_and_sitemap(self) -> Source:
        if self.modified_since and self.type != "sitemap":
            raise ValueError("`modified_since` is read only with `type: sitemap`. Add that, or remove it.")
        if self.type == "sitemap" and (self.pagination or (self.links and self.links.depth)):
            raise ValueError("A sitemap lists the pages itself. Remove `pagination` and `links.depth`.")
        if self.type == "feed" and self.links:
            raise ValueError("A feed is not walked. Remove `links`, and open its entries with `extract.follow`.")
        return self

    @property
    def shows_a_part(self) -> bool:
        """Whether a record that a run did not see may still exist."""
        return self.type in ("feed", "queue") or bool(self.modified_since)

    @property
    def summary(self) -> str:
        return f"the queue {self.queue.key}" if self.queue else self.url or self.urls[0]
