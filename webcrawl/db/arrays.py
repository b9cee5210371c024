"""A batch's column as a Postgres array. psycopg's own packing looks at each element five times, in Python."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from struct import Struct
from typing import Any

from psycopg import adapters, pq
from psycopg.adapt import Dumper

_HEAD, _LENGTH = Struct("!5i").pack, Struct("!i").pack
_NULL = _LENGTH(-1)
_PACKERS: dict[str, Callable[[Any], bytes]] = {
    "bigint": Struct("!q").pack,
    "integer": _LENGTH,
    "float8": Struct("!d").pack,
    "boolean": Struct("?").pack,
    "text": str.encode,
    "bytea": bytes,
}


@dataclass(slots=True)
class Array:
    """Its placeholder must be cast to the array's type."""

    kind: str
    values: Sequence[Any]


class ArrayDumper(Dumper):
    format = pq.Format.BINARY

    def dump(self, array: Array) -> bytes:
        pack, has_nulls = _PACKERS[array.kind], None in array.values
        head = _HEAD(1, has_nulls, adapters.types[array.kind].oid, len(array.values), 1)
        if has_nulls:
            parts = (_NULL if one is None else _LENGTH(len(packed := pack(one))) + packed for one in array.values)
            return b"".join([head, *parts])
        elements = list(map(pack, array.values))
        return b"".join([head, *chain.from_iterable(zip(map(_LENGTH, map(len, elements)), elements, strict=True))])
