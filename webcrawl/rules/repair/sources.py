"""What a page states about its subject for machines, and which of those statements mean the same."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from webcrawl.rules.documents.html import HtmlDocument, visible_text
from webcrawl.rules.paths.jsonld import JsonLdPath
from webcrawl.rules.repair.parts import Part, json_nodes
from webcrawl.rules.suggest.json_records import path_text
from webcrawl.rules.suggest.steps import quote

_SORTS = {
    **dict.fromkeys(("published", "modified"), ("date", "amount", "text")),
    **dict.fromkeys(("price", "rating", "sku"), ("price", "number", "amount")),
    **dict.fromkeys(("image", "canonical"), ("link",)),
}
_PEOPLE = "$[?@['@type'] == 'Person'].name"


@dataclass(frozen=True)
class Role:
    """One of the things that many vocabularies have a term for."""

    name: str
    keys: str
    """A pattern for its keys in JSON-LD and meta tags."""
    words: frozenset[str]
    """What classes and fields call it."""
    sorts: tuple[str, ...]

    def is_stated_by(self, source: Part) -> bool:
        if self.name == "author" and (source.sort == "link" or source.text.startswith("@")):
            return False
        return bool(re.fullmatch(self.keys, source.key, re.IGNORECASE))


def _role(name: str, keys: str, words: str = "") -> Role:
    return Role(name, keys, frozenset([name, *words.split()]), _SORTS.get(name, ("text", "amount")))


_VENDOR = r"(?:[\w.:-]+[.:_-])?"
_META = r"(?:(?:og|twitter|dc|dcterms|parsely|sailthru|citation)[.:_-])?"
ROLES = (
    _role("title", rf"{_META}title|(?:mainEntity\.)?(?:headline|name)|h1", "headline heading titel titulo titre"),
    _role(
        "author",
        r"(?:mainEntity\.)?(?:author|creator)\.name|(?!.*(?:comment|review|image|video|photo))"
        r"[\w.:-]*(?:authors?(?:[_-]?names?)?|creator|byl(?:ine)?)",
        "byline writer creator reporter journalist contributor signature firma auteur auteure autor autora autore "
        "autorin autoren autorinnen verfasser redakteur redactor forfatter författare yazar автор",
    ),
    _role("published", rf"{_VENDOR}(?:date_?published|published?_?(?:time|date)|pub-?date)|{_META}date", "date time"),
    _role("modified", rf"{_VENDOR}(?:date_?modified|(?:modified|updated)_time)", "updated"),
    _role("description", rf"{_META}description", "summary standfirst excerpt lead intro teaser subtitle dek"),
    _role("image", rf"{_META}image(?:[.:](?:url|src))?|thumbnailUrl", "photo picture thumbnail"),
    _role("section", r"article:?section", "category"),
    _role("keyword", r"(?:news_)?keywords|article:tag", "tag topic"),
    _role("price", r"(?:offers\.)?(?:low)?price|(?:og|product):price:amount", "prei prix precio cost"),
    _role("sku", r"(?:offers\.)?sku|product:retailer_item_id"),
    _role("brand", r"brand(?:\.name)?|(?:og|product):brand", "manufacturer"),
    _role("rating", r"aggregateRating\.ratingValue"),
    _role("canonical", r"canonical|og:url"),
)
TITLE, AUTHOR = ROLES[:2]


def sources_of(document: HtmlDocument) -> list[Part]:
    """Each with its path. A path that has several values comes once for each."""
    return document.remember("sources", lambda: [*_jsonld(document), *_tags(document)])


def _jsonld(document: HtmlDocument) -> Iterator[Part]:
    entities = JsonLdPath("$[*]").nodes(document, document.root)
    keys: dict[str, str] = {}
    for entity in entities[:30]:
        for steps, value in islice(json_nodes(entity, width=2), 300):
            names = tuple(step for step in steps if isinstance(step, str))
            if not isinstance(value, dict | list) and 0 < len(names) < 4 and not names[-1].startswith("@"):
                keys[path_text(names)] = ".".join(names)
    if "$.author.name" not in keys and any(isinstance(one, dict) and "author" in one for one in entities):
        keys[_PEOPLE] = "author.name"  # A graph names its author by reference.
    if "$.headline" in keys:
        keys.pop("$.name", None)  # Beside a headline, it is as often the site's or a picture's.
    for path, key in islice(keys.items(), 200):
        for value in JsonLdPath(path).all(document, document.root)[:12]:
            if value and not isinstance(value, dict | list):
                yield Part(value, path=f"jsonld:{path}", key=key)


def _tags(document: HtmlDocument) -> Iterator[Part]:
    root = document.root
    for tag in root.css("meta[content]")[:300]:
        naming = next((name for name in ("property", "name", "itemprop") if tag.attrs.get(name)), None)
        if naming and (content := tag.attrs.sget("content").strip()):
            key = tag.attrs.sget(naming)
            yield Part(content, path=f"meta[{naming}={quote(key)}]::attr(content)", key=key)
    if link := root.css_first('link[rel="canonical"][href]'):
        yield Part(link.attrs.sget("href"), path='link[rel="canonical"]::attr(href)', key="canonical")
    if title := root.css_first("head > title"):
        yield Part(visible_text(title), path="title", key="title")
