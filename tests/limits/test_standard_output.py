import io
import sys
from types import SimpleNamespace

from webcrawl.cli import output


class Interrupted(io.RawIOBase):
    """An unbuffered pipe, whose writer is stopped and continued."""

    taken = b""

    def write(self, data):
        self.taken += bytes(data[:3])
        return len(data[:3])


def test_a_write_that_is_cut_short_loses_no_item(monkeypatch):
    monkeypatch.setattr(sys, "stdout", SimpleNamespace(buffer=(pipe := Interrupted())))
    output.write([b'{"a":1}\n', b"", b'{"a":2}\n'], None)
    assert pipe.taken == b'{"a":1}\n{"a":2}\n'
