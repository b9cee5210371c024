"""A small shop, and a spider for it, for a first run that needs no network."""

from importlib.resources import files

HOST = "shop.webcrawl.example"
"""A reserved name. The engine answers for it in-process, and the web app shows the same pages under /demo/."""


def spider_rules() -> str:
    return (files(__name__) / "spider.yaml").read_text(encoding="utf-8")
