"""How fast and how far a run goes."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from webcrawl.rules.schema.base import Count, OneOrMany, Section, Share, Text

DEFAULT_POOL = "default"


def check_pool_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,49}", name, re.ASCII):
        raise ValueError("A worker pool's name has up to 50 letters, digits, dashes and dots.")
    return name


class Runtime(Section):
    workers: int = Field(8, ge=1, le=256, description="Requests at once per host.")
    rate_limit: float = Field(5, ge=0, description="Requests per second and host; 0 for no limit.")
    jitter: Share = Field(0, description="Varies the gap between requests by up to this share.")
    retry_times: int = Field(3, ge=0, le=20)
    timeout: float = Field(30, gt=0, le=3600, description="Seconds for a whole request, body included.")
    max_body_mb: float = Field(20, gt=0, le=200, description="The largest page, after unpacking.")
    max_file_mb: float = Field(25, gt=0, le=200, description="The largest file that `download` stores.")
    max_parse_seconds: float = Field(
        8, gt=0, le=3600, description="Processor time for reading a page. Each megabyte of it adds a second."
    )
    robots: bool = True
    max_pages: Count | None = None
    max_items: Count | None = None
    max_seconds: float | None = Field(None, gt=0)
    priority: int = Field(0, ge=-1000, le=1000, description="Runs with a higher number start first.")
    proxy_pool: Text | None = Field(None, description="Every request goes through a proxy of this pool.")
    agent_pool: Text | None = Field(None, description="The pool of user agents to visit as.")
    worker_pool: Annotated[Text, AfterValidator(check_pool_name)] = Field(
        DEFAULT_POOL, description="Only workers started with this --pool work on the spider's runs."
    )
    fetcher: Text | None = Field(None, description="A plug-in that makes the requests.")
    hooks: OneOrMany[Text] = Field([], description="Plug-ins that see each request and answer.")
    store_pages: bool = True
    reuse_pages: bool = Field(True, description="Asks only for pages that have changed, and parses only those.")
    keep_runs: Count | None = Field(None, description="Deletes older runs and their items.")
