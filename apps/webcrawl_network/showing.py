"""Pools and proxies as pages and the API show them, with every secret masked."""

from typing import Any

from webcrawl.config import ConfigError
from webcrawl.engine.agents import browser_headers
from webcrawl.engine.proxies import Proxy
from webcrawl.web.shapes import picked
from webcrawl_network.masking import MASK, masked_user
from webcrawl_network.models import AgentPool, PoolProxy
from webcrawl_network.settings import shown_settings
from webcrawl_network.shapes import ShownAgentPool, ShownPool, ShownProxy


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
