from collections.abc import Iterable

from webcrawl.engine.budgets import Account
from webcrawl.engine.roster import Roster
from webcrawl.engine.routes import Routes
from webcrawl.rules.errors import Problem, RulesError, suggest_name
from webcrawl.rules.schema import Runtime
from webcrawl_network.models import AgentPool, ProxyPool


def routes_for(runtime: Runtime, budget: Account, *, can_wait: bool, reads_pages: bool = True) -> Routes:
    """Raises RulesError for an unknown pool. The proxies themselves are read at the first request."""
    routes = Routes(can_wait=can_wait, reads_pages=reads_pages)
    if name := runtime.proxy_pool:
        from webcrawl_network.keeping import PoolKeeper

        if name not in (names := list(ProxyPool.objects.order_by("name").values_list("name", flat=True))):
            raise _unknown("proxy_pool", name, names, "Proxy pools")
        routes.roster = Roster(name, PoolKeeper(name).exchange)
    if name := runtime.agent_pool:
        from webcrawl_network.agents import READY_SETS

        if name in (names := list(AgentPool.objects.order_by("name").values_list("name", flat=True))):
            routes.agents = AgentPool.objects.get(name=name).agents
        elif name in READY_SETS:
            routes.agents = READY_SETS[name]
        else:
            raise _unknown("agent_pool", name, [*names, *READY_SETS], "User agents")
    return routes


def _unknown(key: str, name: str, known: Iterable[str], page: str) -> RulesError:
    nearest = f" {suggest_name(name, known)}" if known else ""
    message = f"There is no {key.replace('_', ' ')} {name!r}.{nearest} An admin can add one under Admin, {page}."
    return RulesError([Problem(message, ("runtime", key))])
