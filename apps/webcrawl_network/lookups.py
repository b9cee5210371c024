from typing import Any

from django.db.models import Count, Prefetch, Q, QuerySet, Sum
from django.http import Http404
from django.utils import timezone

from webcrawl.rules.errors import suggest_name
from webcrawl_network.agents import READY_SETS
from webcrawl_network.models import AgentPool, Ban, PoolProxy, ProxyPool


def counted_pools() -> QuerySet[Any]:
    return ProxyPool.objects.annotate(
        total=Count("proxies"),
        down=Count("proxies", filter=Q(proxies__resting_until__gt=timezone.now())),
        successes=Sum("proxies__successes", default=0),
        failures=Sum("proxies__failures", default=0),
    )


def pool_or_404(name: str) -> ProxyPool:
    pool: ProxyPool | None = counted_pools().filter(name=name).first()
    if pool is None:
        names = list(ProxyPool.objects.values_list("name", flat=True))
        raise Http404(f"There is no proxy pool {name!r}. {suggest_name(name, names) if names else ''}".strip())
    return pool


def proxy_or_404(name: str, proxy_id: int) -> PoolProxy:
    if row := proxies_with_bans(pool_or_404(name)).filter(pk=proxy_id).first():
        return row
    raise Http404(f"The pool {name!r} has no proxy {proxy_id}. It may have been removed.")


def agent_pool_or_404(name: str) -> AgentPool:
    """A ready set is a pool that has not been saved."""
    if pool := AgentPool.objects.filter(name=name).first():
        return pool
    if name in READY_SETS:
        return AgentPool(name=name, text="\n".join(READY_SETS[name]))
    raise Http404(f"There is no agent pool {name!r}. {suggest_name(name, [one.name for one in agent_pools()])}")


def agent_pools() -> list[AgentPool]:
    pools = {name: AgentPool(name=name, text="\n".join(agents)) for name, agents in READY_SETS.items()}
    pools |= {pool.name: pool for pool in AgentPool.objects.all()}
    return [pools[name] for name in sorted(pools)]


def proxies_with_bans(pool: ProxyPool, state: str = "") -> QuerySet[PoolProxy]:
    bans, down = Ban.objects.filter(until__gt=timezone.now()), Q(resting_until__gt=timezone.now())
    wanted = {"usable": ~down, "down": down, "banned": Q(pk__in=bans.values("proxy"))}.get(state, Q())
    return pool.proxies.filter(wanted).prefetch_related(Prefetch("bans", bans.order_by("host"))).order_by("pk")
