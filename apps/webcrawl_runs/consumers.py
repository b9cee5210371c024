"""Websockets, such as a run's. Each message is a whole snapshot, so a client that misses one loses nothing."""

import asyncio

from channels.generic.websocket import AsyncWebsocketConsumer

from webcrawl.rules.values import dump_json
from webcrawl.web.rounds import Rounds
from webcrawl_runs.live import Hub
from webcrawl_runs.models import Run
from webcrawl_runs.shapes import run_as_json
from webcrawl_runs.views import render_regions
from webcrawl_runs.waits import waits_of


def _poll(known: dict[int, object]) -> dict[int, tuple[object, str]]:
    runs = Run.objects.select_related("spider", "version").defer("version__text").in_bulk(list(known))
    changes: dict[int, tuple[object, str]] = {}
    waits = waits_of(list(runs.values()))
    for run_id, before in known.items():
        run, wait = runs.get(run_id), waits.get(run_id, "")
        signature = (run.state, run.counts, run.report_data, wait) if run else "deleted"
        if signature != before:
            snapshot = (
                run_as_json(run, wait) | {"html": render_regions(run, wait)} if run else {"id": run_id, "deleted": True}
            )
            changes[run_id] = signature, dump_json(snapshot)
    return changes


def _exist(run_ids: set[int]) -> dict[int, bool]:
    found = set(Run.objects.filter(pk__in=run_ids).values_list("pk", flat=True))
    return {run_id: run_id in found for run_id in run_ids}


class SnapshotConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    hub: Hub
    sender: asyncio.Task[None] | None = None

    async def watched_key(self) -> int | None:
        """What the hub knows the watched thing by. None if there is no such thing."""
        return 0

    async def connect(self) -> None:
        if (key := await self.watched_key()) is None:
            await self.close()
            return
        await self.accept()
        self.sender = asyncio.create_task(self._send_snapshots(key))

    async def disconnect(self, code: int) -> None:
        if self.sender:
            self.sender.cancel()
            await asyncio.gather(self.sender, return_exceptions=True)

    async def _send_snapshots(self, key: int) -> None:
        changed = asyncio.Event()
        with self.hub.watch(key, changed) as watched:
            while await changed.wait():
                changed.clear()
                await self.send(watched.snapshot)


class RunConsumer(SnapshotConsumer):
    hub = Hub(_poll)
    exists = Rounds(_exist)

    async def watched_key(self) -> int | None:
        run_id = int(self.scope["url_route"]["kwargs"]["run_id"])
        return run_id if await self.exists.ask(run_id) else None
