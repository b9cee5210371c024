"""Changes a body's text where it is not plain bytes: in a gzip file, or in UTF-16."""

import gzip
import io
import zlib
from collections.abc import Callable

from webcrawl.engine.unpacking import too_large, truncated
from webcrawl.rules.errors import PageError

_GZIP = b"\x1f\x8b"
_MAX_LAYERS = 2


def change_inside(body: bytes, change: Callable[[bytes], bytes], limit: int, *, must_unpack: bool) -> bytes:
    """A body with nothing to change keeps its bytes. So does a gzip file that cannot be unpacked, unless it must be."""
    plain, layers = body, 0
    try:
        while plain.startswith(_GZIP) and layers < _MAX_LAYERS:
            plain, layers = _unpacked(plain, limit), layers + 1
    except PageError:
        if must_unpack:
            raise
        return body
    if encoding := _wide_encoding(plain):
        text = plain.decode(encoding, "replace").encode()
        changed = change(plain) if (new := change(text)) == text else new.decode(errors="replace").encode(encoding)
    else:
        changed = change(plain)
    if changed == plain:
        return body
    for _ in range(layers):
        changed = gzip.compress(changed, 1, mtime=0)
    return changed


def _unpacked(body: bytes, limit: int) -> bytes:
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise truncated() from error
    if len(plain) > limit:
        raise too_large(limit)
    return plain


def _wide_encoding(body: bytes) -> str:
    if body.startswith(b"\xff\xfe") or body[1:4:2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if body.startswith(b"\xfe\xff") or body[0:3:2] == b"\0\0" else ""
