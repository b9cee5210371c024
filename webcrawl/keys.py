"""The secret key, its forerunners, and the part of it that outlasts a rotation.

Markers in stored pages, fingerprints and webhooks' signing secrets cannot change with the key. They are made with a
seed, which the first key yields and each later key carries at its end. The seed decrypts nothing.
"""

import hmac
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

from webcrawl import config

FALLBACKS = "WEBCRAWL_SECRET_KEY_FALLBACKS"
_CARRIED = re.compile(r"\.seed-([0-9a-f]{64})\Z")


def _seed(key: str) -> str:
    return carried[1] if (carried := _CARRIED.search(key)) else hmac.digest(key.encode(), b"seed", "sha256").hex()


def lasting_digest(key: str, text: str) -> bytes:
    """The same for a key and its successors."""
    return hmac.digest(_seed(key).encode(), text.encode(), "sha256")


def successor(key: str) -> str:
    return f"{secrets.token_hex(32)}.seed-{_seed(key)}"


def fallbacks(key: str) -> list[str]:
    """Keys that are still read, but not written with."""
    named = [one for part in os.environ.get(FALLBACKS, "").split(",") if (one := part.strip())]
    if any(_seed(one) != _seed(key) for one in named):
        raise config.ConfigError(
            f"The keys in WEBCRAWL_SECRET_KEY and {FALLBACKS} do not belong together. Set only the key that the "
            "data was written with, and let `webcrawl new-key` make the next one."
        )
    return [one for one in dict.fromkeys([*named, *_read(_outgoing_file())]) if one != key]


def retired(key: str) -> list[str]:
    """This machine's earlier keys, which only a restore reads."""
    return [one for one in _read(retired_file()) if _seed(one) == _seed(key)]


def retired_file() -> Path:
    return config.home() / "retired-keys"


def replace_key_file() -> None:
    """The old key is put by first, so that all data can be read wherever this is cut off."""
    old = config.secret_key()
    _write(_outgoing_file(), [*_read(_outgoing_file()), old])
    _write(config.home() / "secret-key", [successor(old)])


def retire_outgoing() -> None:
    if outgoing := _read(_outgoing_file()):
        _write(retired_file(), [*_read(retired_file()), *outgoing])
        _outgoing_file().unlink()


def _outgoing_file() -> Path:
    return config.home() / "outgoing-keys"


def _read(file: Path) -> list[str]:
    return file.read_text().splitlines() if file.exists() else []


def _write(file: Path, keys: Iterable[str]) -> None:
    """On the disk, whole, before anything relies on it."""
    draft = file.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text("".join(f"{key}\n" for key in dict.fromkeys(keys)))
    _sync(draft)
    draft.replace(file)
    _sync(file.parent)


def _sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
