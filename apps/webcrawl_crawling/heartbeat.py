"""What a worker tells the Workers page about itself."""

import os
import socket
from dataclasses import dataclass

import psutil
from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now

from webcrawl import __version__
from webcrawl.db.encryption import mark_of
from webcrawl_crawling.crew import in_watch_thread
from webcrawl_runs.models import Node, Worker
from webcrawl_runs.nodes import sign_off

BEAT_SECONDS = 2.0


@dataclass(frozen=True)
class NodeIdentity:
    id: str
    pools: list[str]


class Heart:
    def __init__(self, node: NodeIdentity, worker: str) -> None:
        self.node = node
        self.worker = worker
        self.process = psutil.Process()

    @in_watch_thread
    @transaction.atomic
    def beat(self) -> bool:
        """Whether the node is draining."""
        node = Node.objects.filter(pk=self.node.id)
        if not node.update(seen_at=Now()):
            about = {"hostname": socket.gethostname(), "pools": self.node.pools, "version": __version__}
            mark = mark_of(settings.SECRET_KEY)
            Node.objects.bulk_create(
                [Node(pk=self.node.id, key_mark=mark, started_at=Now(), seen_at=Now(), **about)],
                ignore_conflicts=True,
            )
        figures = {"cpu_percent": self.process.cpu_percent(), "memory_bytes": self.process.memory_info().rss}
        if not Worker.objects.filter(pk=self.worker).update(seen_at=Now(), **figures):
            Worker.objects.create(pk=self.worker, node_id=self.node.id, pid=os.getpid(), seen_at=Now(), **figures)
        return node.filter(is_draining=True).exists()

    @in_watch_thread
    def stop(self) -> None:
        sign_off(self.node.id, self.worker)
