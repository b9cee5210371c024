from typing import cast

from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_id, call, listing
from webcrawl.web.query import BadInput
from webcrawl.web.shapes import Listing, picked
from webcrawl_network import agents, lookups, services, shapes, showing
from webcrawl_network.checking import check_now, check_proxies
from webcrawl_network.lists import ProxyList, read_list
from webcrawl_network.models import AgentPool, ProxyPool
from webcrawl_network.pulling import pull_list
from webcrawl_network.settings import PoolSettings, shown_settings
from webcrawl_network.shapes import (
    AgentPoolChange,
    LineRemark,
    PoolChange,
    SavedPool,
    ShownAgentPool,
    ShownPool,
    ShownProxy,
)


def _text(lines: shapes.Lines) -> str:
    return lines if isinstance(lines, str) else "\n".join(lines)


def _listed(lines: shapes.Lines, scheme: str) -> ProxyList:
    found = read_list(_text(lines), scheme)
    if found.problems and not found.proxies:
        first = found.problems[0]
        raise BadInput("proxies", f"No line holds a proxy. Line {first.line}: {first.message}")
    return found


def _import_report(found: ProxyList, added: int) -> shapes.AddedProxies:
    problems, notes = ([picked(LineRemark, one) for one in some] for some in (found.problems, found.notes))
    return {"added": added, "known": len(found.proxies) - added, "problems": problems, "notes": notes}


def _pool(name: str) -> ShownPool:
    return showing.show_pool(lookups.pool_or_404(name))


def _save(pool: ProxyPool, body: PoolChange) -> SavedPool:
    form = PoolSettings(pool, {**shown_settings(pool), **body})
    for name, errors in form.errors.items():
        raise BadInput(name, f"{name}: {errors[0]}")
    found = _listed(body.get("proxies", ""), form.cleaned_data["default_scheme"])
    added = services.save_pool(pool, form.cleaned_data, found.proxies)
    return cast(SavedPool, {**_pool(pool.name), **(_import_report(found, added) if "proxies" in body else {})})


class PoolList(APIView):
    @call("listProxyPools")
    def get(self, request: Request) -> Listing[ShownPool]:
        """List the proxy pools."""
        return by_id(request, lookups.counted_pools(), showing.show_pool)

    @call("createProxyPool", status=201)
    def post(self, request: Request, body: PoolChange) -> SavedPool:
        """Create a proxy pool."""
        return _save(ProxyPool(), body)


class PoolDetail(APIView):
    @call("getProxyPool")
    def get(self, request: Request, name: str) -> ShownPool:
        """Read a proxy pool."""
        return _pool(name)

    @call("updateProxyPool")
    def put(self, request: Request, name: str, body: PoolChange) -> SavedPool:
        """Change a proxy pool."""
        return _save(lookups.pool_or_404(name), body)

    patch = put

    @call("deleteProxyPool")
    def delete(self, request: Request, name: str) -> None:
        """Delete a proxy pool."""
        services.delete_pool(lookups.pool_or_404(name))


class PoolTest(APIView):
    @call("testProxyPool", fetches=True)
    def post(self, request: Request, name: str) -> shapes.TestedPool:
        """Check a pool's proxies now."""
        tested = [row.pk for row in check_now(lookups.pool_or_404(name))]
        rows = lookups.proxies_with_bans(pool := lookups.pool_or_404(name)).filter(pk__in=tested)
        return {**showing.show_pool(pool), "tested": list(map(showing.show_proxy, rows))}


class PoolPull(APIView):
    @call("pullProxyList", fetches=True)
    def post(self, request: Request, name: str) -> shapes.PulledPool:
        """Fetch the vendor's list now."""
        added = pull_list(lookups.pool_or_404(name))
        return {**_pool(name), "added": added}


class PoolBans(APIView):
    @call("liftProxyBans")
    def delete(self, request: Request, name: str) -> None:
        """Lift all bans in a pool."""
        services.lift_bans(lookups.pool_or_404(name))


class ProxyListing(APIView):
    @call("listProxies")
    def get(self, request: Request, name: str, query: shapes.ProxyFilter) -> Listing[ShownProxy]:
        """List a pool's proxies."""
        rows = lookups.proxies_with_bans(lookups.pool_or_404(name), query.get("state", ""))
        return by_id(request, rows, showing.show_proxy)

    @call("addProxies", status=201)
    def post(self, request: Request, name: str, body: shapes.NewProxies) -> shapes.AddedProxies:
        """Add proxies to a pool."""
        pool = lookups.pool_or_404(name)
        if not (found := _listed(body["proxies"], pool.default_scheme)).proxies:
            raise BadInput("proxies", 'The proxies are missing. Send {"proxies": ["host:port", ...]}.')
        return _import_report(found, services.add_proxies(pool, found.proxies, replace=body.get("replace", False)))

    @call("removeDownProxies")
    def delete(self, request: Request, name: str, query: shapes.DownProxies) -> shapes.RemovedProxies:
        """Remove the proxies that are down."""
        return {"removed": services.remove_down_proxies(lookups.pool_or_404(name))}


class ProxyDetail(APIView):
    @call("getProxy")
    def get(self, request: Request, name: str, proxy_id: int) -> ShownProxy:
        """Read a proxy."""
        return showing.show_proxy(lookups.proxy_or_404(name, proxy_id))

    @call("updateProxy")
    def put(self, request: Request, name: str, proxy_id: int, body: shapes.ProxyChange) -> ShownProxy:
        """Change a proxy."""
        services.change_proxy(lookups.proxy_or_404(name, proxy_id), dict(body))
        return showing.show_proxy(lookups.proxy_or_404(name, proxy_id))

    patch = put

    @call("deleteProxy")
    def delete(self, request: Request, name: str, proxy_id: int) -> None:
        """Remove a proxy."""
        services.remove_proxies(lookups.proxy_or_404(name, proxy_id).pool, pk=proxy_id)


class ProxyTest(APIView):
    @call("testProxy", fetches=True)
    def post(self, request: Request, name: str, proxy_id: int) -> ShownProxy:
        """Check a proxy now."""
        row = lookups.proxy_or_404(name, proxy_id)
        check_proxies(row.pool, [row])
        return showing.show_proxy(lookups.proxy_or_404(name, proxy_id))


def _save_agents(pool: AgentPool, body: AgentPoolChange) -> ShownAgentPool:
    agents.save_agent_pool(pool, body.get("name", pool.name), _text(body.get("agents", pool.text)))
    return showing.show_agent_pool(pool, with_headers=True)


class AgentPoolList(APIView):
    @call("listAgentPools")
    def get(self, request: Request) -> Listing[ShownAgentPool]:
        """List the pools of user agents."""
        pools = [pool for pool in lookups.agent_pools() if pool.name > request.GET.get("cursor", "")]
        return listing(request, lambda limit: pools[:limit], lambda pool: pool.name, showing.show_agent_pool)

    @call("createAgentPool", status=201)
    def post(self, request: Request, body: AgentPoolChange) -> ShownAgentPool:
        """Create a pool of user agents."""
        return _save_agents(AgentPool(), body)


class AgentPoolDetail(APIView):
    @call("getAgentPool")
    def get(self, request: Request, name: str) -> ShownAgentPool:
        """Read a pool of user agents."""
        return showing.show_agent_pool(lookups.agent_pool_or_404(name), with_headers=True)

    @call("updateAgentPool")
    def put(self, request: Request, name: str, body: AgentPoolChange) -> ShownAgentPool:
        """Change a pool of user agents."""
        return _save_agents(lookups.agent_pool_or_404(name), body)

    patch = put

    @call("deleteAgentPool")
    def delete(self, request: Request, name: str) -> None:
        """Delete a pool of user agents."""
        agents.delete_agent_pool(lookups.agent_pool_or_404(name))
