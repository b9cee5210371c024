"""Refuses markup whose tree would take the parser minutes or gigabytes, before it is parsed."""

from collections.abc import Callable

from selectolax.lexbor import LexborNode

from webcrawl.rules.errors import PageError

MAX_DEPTH = 10_000
MAX_ELEMENTS = 1_000_000
UNCHECKED_BYTES = 200_000
"""However it is nested, a smaller page is parsed in about two seconds."""
_BYTES_PER_ELEMENT = 20
_SLICE_BYTES = 32_000
_USUAL_DEPTH = 100


def check_elements(source: bytes) -> None:
    """A spider that has raised max_body_mb gets more."""
    most = max(MAX_ELEMENTS, len(source) // _BYTES_PER_ELEMENT)
    if len(source) > 3 * most and source.count(b"<") - source.count(b"</") > most:
        raise PageError("Too many elements", f"The page has more than the limit of {most:,} elements.")


def check_depth(source: bytes, parse: Callable[[bytes], LexborNode]) -> None:
    """Each tag may cost the parser a look at all that are open, so the depth is measured on slices."""
    depth = 0
    for start in range(0, len(source), _SLICE_BYTES):
        piece = source[start : start + _SLICE_BYTES]
        if piece.count(b"<") - 2 * piece.count(b"</") > _USUAL_DEPTH:
            depth += max(0, _open_at_end(parse(piece)) - _USUAL_DEPTH)
        # Out of its context, a slice of a script looks like markup. Only the page up to here can tell.
        if depth > MAX_DEPTH and (depth := _open_at_end(parse(source[: start + _SLICE_BYTES]))) > MAX_DEPTH:
            raise PageError(
                "Nested too deeply", f"The page is nested more than the limit of {MAX_DEPTH:,} levels deep."
            )


def _open_at_end(node: LexborNode) -> int:
    depth = 0
    while (last := node.last_child) is not None:
        node, depth = last, depth + 1
    return depth
