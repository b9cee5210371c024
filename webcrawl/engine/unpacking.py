"""Undoes Content-Encoding, within a size limit, and notices a stream that was cut."""

import sys
import zlib
from collections.abc import Callable
from typing import Any

import brotli

from webcrawl.rules.errors import PageError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["ACCEPTED", "too_large", "truncated", "unpack", "zstd"]

ACCEPTED = "gzip, deflate, br, zstd"
_MAX_LAYERS = 3
_MAX_MEMBERS = 1000


def too_large(limit: int) -> PageError:
    return PageError(
        "Too large", f"The page is too large: over {limit / 1e6:g} MB. If that is expected, raise runtime.max_body_mb."
    )


def truncated() -> PageError:
    return PageError("Truncated", "The page was truncated: the site stopped sending before its end.", retry=True)


def unpack(body: bytes, content_encoding: str, limit: int) -> bytes:
    for name in reversed(content_encoding.lower().split(",")[-_MAX_LAYERS:]):
        # Sites put all sorts of things in this header, "utf-8" and "none" among them.
        if body and (method := _METHODS.get(name.strip())):
            try:
                body = method(body, limit)
            except (zlib.error, brotli.error, zstd.ZstdError) as error:
                message = f"The page is not the {name.strip()} data that the site says it is."
                raise PageError("Broken compression", message, retry=True) from error
    return body


def _members(body: bytes, limit: int, make: Callable[[], Any], magic: bytes) -> bytes:
    parts: list[bytes] = []
    room = limit
    while len(parts) < _MAX_MEMBERS:
        stream = make()
        parts.append(stream.decompress(body, room + 1))
        if (room := room - len(parts[-1])) < 0:
            break
        if not stream.eof:
            raise truncated()
        body = stream.unused_data
        if not magic or not body.startswith(magic):
            return b"".join(parts)
    raise too_large(limit)


def _gzip(body: bytes, limit: int) -> bytes:
    return _members(body, limit, lambda: zlib.decompressobj(31), b"\x1f\x8b")


def _deflate(body: bytes, limit: int) -> bytes:
    has_header = body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0  # Servers disagree on what the name means.
    return _members(body, limit, lambda: zlib.decompressobj(15 if has_header else -15), b"")


def _zstd(body: bytes, limit: int) -> bytes:
    return _members(body, limit, zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd")


def _brotli(body: bytes, limit: int) -> bytes:
    stream = brotli.Decompressor()
    plain: bytes = stream.process(body, output_buffer_limit=limit + 1)
    if len(plain) > limit:
        raise too_large(limit)
    if not stream.is_finished():
        raise truncated()
    return plain


_METHODS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
