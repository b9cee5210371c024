"""libcurl's pool of connections, and the certificate authorities that it trusts."""

import asyncio
import os
import ssl
from pathlib import Path

import pycurl

from webcrawl.engine.guard import Guard

_MAX_IDLE = 2048
_WHOLE_BUNDLE_BYTES = 50_000


class Connections:
    """One for all the fetchers of an event loop that have the same guard: each pool reads the authorities anew."""

    _shared: dict[object, "Connections"] = {}

    def __init__(self, key: object) -> None:
        self.key = key
        self.users = 0
        self.trust = _trust()
        self.multi = pycurl.AsyncCurlMulti()
        self.multi.setopt(pycurl.M_MAXCONNECTS, _MAX_IDLE)

    @classmethod
    def join(cls, guard: Guard) -> "Connections":
        key = asyncio.get_running_loop(), *guard.allowed
        pool = cls._shared[key] = cls._shared.get(key) or cls(key)
        pool.users += 1
        return pool

    async def leave(self) -> None:
        self.users -= 1
        if not self.users:
            del self._shared[self.key]
            await self.multi.aclose()


def _trust() -> dict[int, bytes | None]:
    """A short SSL_CERT_FILE adds a private authority to the system's folder, and a whole bundle stands alone.

    Together with a folder, libcurl would parse the bundle for each connection.
    """
    paths = ssl.get_default_verify_paths()
    file = paths.cafile
    folder: str | None = paths.capath
    if file and Path(file).stat().st_size > _WHOLE_BUNDLE_BYTES and _adds_nothing(file, folder, paths.openssl_capath):
        folder = None
    options = {pycurl.CAINFO: file, pycurl.PROXY_CAINFO: file, pycurl.CAPATH: folder, pycurl.PROXY_CAPATH: folder}
    return {name: os.fsencode(path) if path else None for name, path in options.items()} if file or folder else {}


def _adds_nothing(file: str, folder: str | None, usual: str) -> bool:
    """Whether the folder is the system's, or the bundle's own, and so not one that the operator has filled."""
    return not folder or Path(folder).resolve() in (Path(usual).resolve(), Path(file).resolve().parent)
