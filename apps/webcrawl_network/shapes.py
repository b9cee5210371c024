"""Pools and proxies as pages and the API show them, with every secret masked."""

from typing import Any

from django.db.models import Count, Prefetch, Q, QuerySet, Sum
from django.http import Http404
from django.utils import timezone

from webcrawl.config import ConfigError
from webcrawl.engine.agents import browser_headers
from webcrawl.engine.proxies import Proxy
from webcrawl.rules.errors import suggest_name
from webcrawl.web.shapes import picked
from webcrawl_network.agents import READY_SETS
from webcrawl_network.api_shapes import FILTERS as FILTERS
from webcrawl_network.api_shapes import ShownAgentPool, ShownPool, ShownProxy
from webcrawl_network.masking import MASK, masked_user
from webcrawl_network.models import AgentPool, Ban, PoolProxy, ProxyPool
from webcrawl_network.settings import shown_settings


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


def readable(row: PoolProxy) -> Proxy:
    """After a change of the secret key, a proxy can still be listed, corrected and removed."""
    try:
        return row.proxy
    except ConfigError:
        return Proxy(row.scheme, row.host, row.port, MASK, MASK)


def show_pool(pool: Any) -> ShownPool:
    """For one of `counted_pools`."""
    counts = {"proxies": pool.total, "usable": pool.total - pool.down, "down": pool.down}
    return picked(
        ShownPool, pool, counts=counts, **shown_settings(pool), **_figures(int(pool.successes), int(pool.failures))
    )


def show_proxy(row: PoolProxy) -> ShownProxy:
    proxy, state = readable(row), row.state
    return picked(
        ShownProxy,
        row,
        **{name: getattr(proxy, name) for name in ("scheme", "host", "port", "address")},
        user=masked_user(proxy),
        password=proxy.password and MASK,
        state=state,
        **_figures(row.successes, row.failures),
        latency_ms=max(1, round(row.latency_seconds * 1000)) if row.latency_seconds else None,
        resting_until=row.resting_until if state == "down" else None,
        bans=[{"host": ban.host, "until": ban.until} for ban in row.bans.all()],
    )


def _figures(successes: int, failures: int) -> dict[str, Any]:
    requests = successes + failures
    return {"requests": requests, "success_rate": successes / requests if requests else None}


def show_agent_pool(pool: AgentPool, *, with_headers: bool = False) -> ShownAgentPool:
    shown = picked(ShownAgentPool, pool, ready_made=pool.pk is None)
    return {**shown, "headers": list(map(browser_headers, pool.agents))} if with_headers else shown
