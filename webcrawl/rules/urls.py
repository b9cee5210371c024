"""URLs as a browser reads them."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote_plus

from ada_url import join_url

_NON_ASCII = re.compile(r"[^\x00-\x7f]")
MAX_URL_LENGTH = 16_000
_MAX_HOST_LENGTH = 260


def absolute_url(base: str, link: str, encoding: str = "utf-8") -> str | None:
    """None if the link is not a URL. As in a browser, the query is sent in the page's encoding."""
    if not link.isascii() and not encoding.startswith("utf"):
        address, mark, fragment = link.partition("#")
        path, question, query = address.partition("?")
        query = _NON_ASCII.sub(lambda match: _escape(match[0], encoding), query)
        link = path + question + query + mark + fragment
    try:
        return join_url(base, link)
    except ValueError:
        return None


def _escape(character: str, encoding: str) -> str:
    return quote(character.encode(encoding, "xmlcharrefreplace"), safe="")


def request_url(base: str, link: str, encoding: str = "utf-8") -> str | None:
    """The URL to fetch for a link, or None if it leads to no web page."""
    url = absolute_url(base, link, encoding)
    if url is None or not url.startswith(("http://", "https://")) or len(url) > MAX_URL_LENGTH:
        return None
    return url.partition("#")[0] if len(url) < _MAX_HOST_LENGTH or len(host_of(url)) < _MAX_HOST_LENGTH else None


def web_url(text: str) -> str | None:
    """A typed http(s) address in its normal form, or None."""
    return request_url("about:blank", text)


def host_of(url: str) -> str:
    """Host, with the port if it is not the default. Like `origin_of`, it expects a normalised URL."""
    return url.split("/", 3)[2].rpartition("@")[2]


def site_of(url: str) -> str:
    """The host as a person would name it."""
    return re.sub(r"^www\.|:\d+$", "", host_of(url))


def origin_of(url: str) -> str:
    scheme, _, authority = url.split("/", 3)[:3]
    return f"{scheme}//{authority.rpartition('@')[2]}"


def with_query(url: str, changes: Mapping[str, list[str]]) -> str:
    """Sets query parameters (an empty list removes one) and leaves the others byte for byte."""
    address, _, query = url.partition("#")[0].partition("?")
    pairs = [pair for pair in query.split("&") if pair and unquote_plus(pair.partition("=")[0]) not in changes]
    pairs += [f"{quote(name, safe='')}={quote(v, safe='')}" for name, values in changes.items() for v in values]
    return f"{address}?{'&'.join(pairs)}" if pairs else address
