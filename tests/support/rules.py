"""Short ways to write rules, and to read one page with them."""

import json
import time

from webcrawl.engine.preview import preview_file
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules

_SOURCE_KEYS = {"pagination", "links", "headers", "method", "json", "form", "encoding", "urls"}
_EXTRACT_KEYS = {"selector", "root", "table", "when", "follow", "type"}


def rules_for(url, fields=None, **keys):
    """Each keyword goes to its section. There is no rate limit, and failed pages do not hold the run."""
    source = {name: keys.pop(name) for name in _SOURCE_KEYS & set(keys)} | keys.pop("source", {})
    extract = {name: keys.pop(name) for name in _EXTRACT_KEYS & set(keys)}
    return {
        "name": "test",
        "source": {"url": url, **source},
        "extract": {"fields": fields or {}, **extract},
        "checks": {"max_failed": 1},
        **keys,
        "runtime": {"rate_limit": 0, **keys.get("runtime", {})},
    }


def spider_for(fields, url="http://example.com/", **keys):
    return load_rules(json.dumps(rules_for(url, fields, **keys))).spider()


def preview(page, fields, *, content_type="text/html", url="http://example.com/", **keys):
    if isinstance(page, dict | list):
        page, content_type = json.dumps(page), "application/json"
    if isinstance(page, str):
        page, content_type = page.encode(), f"{content_type}; charset=utf-8"
    return preview_file(spider_for(fields, url, **keys), page, url=None, content_type=content_type)


def read(page, fields, **keys):
    return [record.data for record in preview(page, fields, **keys).records]


def value(page, field, **keys):
    return read(page, {"x": field}, **keys)[0]["x"]


def convert(text, processors, *, lang=None, fetched_at=None, **keys):
    """What processors make of a text on a page, and the errors that were counted."""
    spider = spider_for({"x": f"p | {processors}"}, **keys)
    page = f"<html{f' lang={lang}' if lang else ''}><p>{text}".encode()
    response = Response("http://example.com/", page, "text/html; charset=utf-8", fetched_at or time.time())
    result = spider.parse(next(spider.start()), response)
    return result.records[0].data["x"], [message for _, message in result.field_errors]


def cards(*names, link="/{}", after=""):
    return "".join(f'<li><a href="{link.format(name)}">{name}</a></li>' for name in names) + after
