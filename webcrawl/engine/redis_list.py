"""The Redis list of a `queue` source."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote, urlsplit

from redis import AuthenticationError, RedisError, ResponseError
from redis.asyncio import Connection, ConnectionPool, Redis, SSLConnection

from webcrawl.engine.equipment import Equipment
from webcrawl.engine.guard import AddressRefused
from webcrawl.rules.markers import PLACEHOLDER
from webcrawl.rules.schema import Queue

_TIMEOUT_SECONDS = 5


class QueueError(Exception):
    def __init__(self, message: str, *, may_pass: bool = False) -> None:
        super().__init__(message)
        self.may_pass = may_pass


class RedisList:
    def __init__(self, queue: Queue, default_url: str, equipment: Equipment) -> None:
        self.queue = queue
        self.default_url = default_url
        self.equipment = equipment
        self.client: Redis | None = None

    async def peek(self, count: int) -> list[bytes]:
        async with self._using() as client:
            entries: list[bytes] = await client.execute_command("LRANGE", self.queue.key, 0, count - 1)  # type: ignore[no-untyped-call]
            return entries

    async def remove(self, entries: list[bytes]) -> None:
        """By value, since others may have pushed to either end meanwhile."""
        async with self._using() as client, client.pipeline(transaction=False) as pipeline:
            for entry in entries:
                pipeline.execute_command("LREM", self.queue.key, 1, entry)
            await pipeline.execute()

    async def close(self) -> None:
        if self.client:
            await self.client.aclose()

    @asynccontextmanager
    async def _using(self) -> AsyncIterator[Redis]:
        try:
            self.client = self.client or await self._connect()
            yield self.client
        except AuthenticationError:
            raise QueueError("Redis refused the queue's password.") from None
        except ResponseError as error:
            raise QueueError(f"Redis cannot read {self.queue.key!r} as a list: {error}") from None
        except (RedisError, OSError) as error:
            raise QueueError(f"The queue's Redis cannot be reached: {error}", may_pass=True) from None

    async def _connect(self) -> Redis:
        options: dict[str, Any] = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
        if not (url := self.queue.uri or self.default_url):
            raise QueueError("No Redis is named. Set source.queue.uri, or start webcrawl with WEBCRAWL_QUEUE_URL.")
        pool = ConnectionPool.from_url(PLACEHOLDER.sub(self._secret, url) if self.queue.uri else url, **options)
        if self.queue.uri:
            pool.connection_class = await self._guarded(url)
        return Redis.from_pool(pool)

    def _secret(self, placeholder: re.Match[str]) -> str:
        secret, host = (
            self.equipment.secrets.by_name[placeholder[1]],
            urlsplit(placeholder.string).netloc.rpartition("@")[2],
        )
        if not secret.may_go_to(f"redis://{host.lower()}/"):
            raise QueueError(f"The secret {secret.name} may not be sent to {host}. An admin can add that host to it.")
        return quote(secret.value, safe="")

    async def _guarded(self, url: str) -> type[Connection]:
        """Connects to the very address that was checked."""
        parts = urlsplit(url)
        try:
            addresses = await self.equipment.guard.vet(parts.hostname or "")
        except AddressRefused as address:
            raise QueueError(
                f"The queue's Redis is at {address}, a private, loopback or link-local address. To use it, start "
                f"webcrawl with WEBCRAWL_ALLOW_NETWORKS={address}, or name it in WEBCRAWL_QUEUE_URL."
            ) from None
        if not addresses:
            raise QueueError(f"The queue's Redis cannot be reached: {parts.hostname} was not found.", may_pass=True)
        is_secure = parts.scheme == "rediss"

        class Pinned(SSLConnection if is_secure else Connection):  # type: ignore[misc]
            def _connection_arguments(self) -> dict[str, Any]:
                name = {"server_hostname": parts.hostname} if is_secure else {}
                return {**super()._connection_arguments(), "host": addresses[0], **name}

        return Pinned
