"""The state of the cluster, as the Workers page and the API show it."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count
from django.http import Http404

from webcrawl import __version__
from webcrawl.db.encryption import current_keys, mark_of
from webcrawl_runs.models import Node, Run, Shift, Worker
from webcrawl_runs.nodes import live_workers, lost_nodes, workers_by_pool


@dataclass(frozen=True)
class Process:
    pid: int
    is_live: bool
    seen_at: datetime
    cpu_percent: float
    memory_bytes: int
    runs: list[int]


@dataclass(frozen=True)
class NodeState:
    id: str
    hostname: str
    state: str
    """live, draining, drained or lost."""
    pools: list[str]
    version: str
    started_at: datetime
    seen_at: datetime
    cpu_percent: float
    memory_bytes: int
    runs: list[int]
    processes: list[Process]
    warnings: list[str]


def node_states() -> list[NodeState]:
    runs: dict[str, list[int]] = {}
    for worker, run in Shift.objects.order_by("run").values_list("worker", "run"):
        runs.setdefault(worker, []).append(run)
    live = set(live_workers().values_list("pk", flat=True))
    nodes: dict[Node, list[Process]] = {}
    for one in Worker.objects.select_related("node").order_by("node__hostname", "node__started_at", "pid"):
        process = Process(one.pid, one.pk in live, one.seen_at, one.cpu_percent, one.memory_bytes, runs.get(one.pk, []))
        nodes.setdefault(one.node, []).append(process)
    nodes |= {node: [] for node in lost_nodes() if node not in nodes}
    return [_state_of(node, processes) for node, processes in nodes.items()]


def _state_of(node: Node, processes: list[Process]) -> NodeState:
    live = [process for process in processes if process.is_live]
    runs = sorted({run for process in processes for run in process.runs})
    state = "lost" if not live else "live" if not node.is_draining else "draining" if runs else "drained"
    warnings = {
        f"{len(processes) - len(live)} of its processes do not answer.": len(live) < len(processes),
        f"It runs another version than this server's {__version__}.": node.version != __version__,
        "Its WEBCRAWL_SECRET_KEY is not this server's, so it cannot read secrets, proxy passwords or other nodes' "
        "cookies.": node.key_mark not in map(mark_of, current_keys()),
    }
    return NodeState(
        id=node.pk,
        hostname=node.hostname,
        state=state,
        pools=node.pools,
        version=node.version,
        started_at=node.started_at,
        seen_at=node.seen_at,
        cpu_percent=round(sum(process.cpu_percent for process in live), 1),
        memory_bytes=sum(process.memory_bytes for process in live),
        runs=runs,
        processes=processes,
        warnings=[text for text, applies in warnings.items() if applies and live],
    )


def unserved_pools() -> dict[str, int]:
    """How many runs wait in each pool that has no worker."""
    due = Run.objects.filter(state__in=Run.DUE, foreground=False).exclude(pool__in=list(workers_by_pool()))
    return dict(due.values_list("pool").annotate(Count("pk")).order_by("pool"))


def node_or_404(node_id: str) -> Node:
    if node := Node.objects.filter(pk=node_id).first():
        return node
    raise Http404("There is no such node. It may have been stopped.")
