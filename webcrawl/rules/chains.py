"""Judges a page against the earlier pages of its chain."""

from collections.abc import Mapping

from webcrawl.rules.documents.base import Document
from webcrawl.rules.errors import PageError, excerpt
from webcrawl.rules.paging import End, Place
from webcrawl.rules.trail import Chain, Trail
from webcrawl.rules.values import digest

REPEATED_ROWS = End("a page repeated an earlier page's rows")
REPEATED_LINK = End("the next link led back to an earlier page")


def shape_of(document: Document) -> str:
    return "a JSON list" if isinstance(document.root, list) else document.kind.upper()


def check_shape(chain: Chain, shape: str, document: Document) -> None:
    if shape != (first := chain.setdefault("shape", shape)):
        raise PageError(
            "Not like the first page",
            f"The first page was {first}, and this one is {shape}. It begins {excerpt(document.decode(), 200)}. "
            "If that is an error or a sign-in page, lower runtime.rate_limit or check the request.",
        )


class Repeats:
    """The marks that one page leaves for its chain, and those that it must ask about."""

    def __init__(self, trail: Trail, rows: str, addresses: list[str], following: Place | End) -> None:
        """`addresses` are the page's own, where its chain follows links; otherwise none."""
        chain = trail["step"], trail["row"]["position"]
        self.following = following
        self.leaves = {digest(chain, seen): b"" for seen in [rows, *addresses]}
        self.of_rows = digest(chain, rows) if rows else b""
        self.of_link = digest(chain, following["at"]) if addresses and not isinstance(following, End) else b""
        self.asks = [self.of_rows, self.of_link]

    def judge(self, seen: Mapping[bytes, bytes]) -> Place | End:
        if self.of_rows in seen:
            return REPEATED_ROWS
        return REPEATED_LINK if self.of_link in seen or self.of_link in self.leaves else self.following
