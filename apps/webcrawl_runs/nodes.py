"""The machines that crawl. A node is one `webcrawl worker` or `serve`, and each of its processes is a worker."""

from collections import Counter
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from webcrawl.errors import Conflict
from webcrawl_runs.models import Node, Pulse, Worker

LOST_AFTER = timedelta(seconds=15)
FORGOTTEN_AFTER = timedelta(days=1)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=Now() - LOST_AFTER)


def lost_nodes() -> QuerySet[Node]:
    """Those that fell silent, and that no later node on their machine has replaced. A clean stop leaves no node."""
    later = Node.objects.filter(hostname=OuterRef("hostname"), started_at__gt=OuterRef("seen_at"))
    return Node.objects.filter(~Exists(later), seen_at__lt=Now() - LOST_AFTER, is_draining=False).order_by("hostname")


def sign_off(node_id: str, worker: str) -> None:
    """A node's last worker takes it along, and the nodes that it had replaced. A drained node stays drained."""
    Worker.objects.filter(pk=worker).delete()
    if node := Node.objects.filter(pk=node_id, workers=None, is_draining=False).first():
        replaced = Node.objects.filter(hostname=node.hostname, seen_at__lt=node.started_at)
        replaced.exclude(pk__in=live_workers().values("node")).delete()
        node.delete()


def workers_by_pool() -> Counter[str]:
    """Those that take runs."""
    pools = live_workers().filter(node__is_draining=False).values_list("node__pools", flat=True)
    return Counter(pool for own in pools for pool in own)


def drain_node(node: Node) -> None:
    """It hands its runs back and takes no more, until it is resumed or restarted."""
    Node.objects.filter(pk=node.pk).update(is_draining=True)


def resume_node(node: Node) -> None:
    Node.objects.filter(pk=node.pk).update(is_draining=False)


def forget_node(node: Node) -> None:
    if live_workers().filter(node=node).exists():
        raise Conflict(f"{node.hostname} is still running. Stop it first.")
    node.delete()


CONTROLS = {"drain": drain_node, "resume": resume_node, "forget": forget_node}


def note_pulse() -> None:
    if not Pulse.objects.update(seen_at=Now()):
        Pulse.objects.bulk_create([Pulse(pk=1, seen_at=Now())], ignore_conflicts=True)


def has_scheduler() -> bool:
    return Pulse.objects.filter(seen_at__gte=Now() - LOST_AFTER).exists()


def prune_nodes() -> None:
    Worker.objects.filter(seen_at__lt=Now() - FORGOTTEN_AFTER).delete()
    # A worker that died on a node that lives on was replaced.
    Worker.objects.filter(seen_at__lt=Now() - 20 * LOST_AFTER, node__in=live_workers().values("node")).delete()
    Node.objects.filter(seen_at__lt=Now() - FORGOTTEN_AFTER).delete()
