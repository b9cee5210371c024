from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from webcrawl.engine.agents import browser_headers
from webcrawl.engine.visitor import DEFAULT_HEADERS
from webcrawl.errors import Conflict
from webcrawl.rules.values import clean_text
from webcrawl.web.query import BadInput
from webcrawl_network import agents, lookups, showing
from webcrawl_network.models import AgentPool


def agent_pool_list(request: HttpRequest) -> HttpResponse:
    context = {"pools": list(map(showing.show_agent_pool, lookups.agent_pools())), "own": DEFAULT_HEADERS["User-Agent"]}
    return render(request, "network/agent_pools.html", context)


def agent_pool(request: HttpRequest, name: str | None = None) -> HttpResponse:
    pool = lookups.agent_pool_or_404(name) if name else AgentPool()
    typed = {key: clean_text(request.POST.get(key, getattr(pool, key))) for key in ("name", "text")}
    context = {
        "name": name,
        "typed": typed,
        "is_saved": bool(pool.pk),
        "is_ready_set": name in agents.READY_SETS,
        "headers": next(({"User-Agent": agent, **browser_headers(agent)} for agent in pool.agents), {}),
    }
    if request.method != "POST":
        return render(request, "network/agent_pool.html", context)
    if ready := agents.READY_SETS.get(request.POST.get("add", "")):
        typed["text"] = "\n".join(dict.fromkeys([*typed["text"].splitlines(), *ready]))
        return render(request, "network/agent_pool.html", context)
    try:
        agents.save_agent_pool(pool, typed["name"], typed["text"])
    except (BadInput, Conflict) as error:
        messages.error(request, f"Not saved. {error}")
        return render(request, "network/agent_pool.html", context, status=400)
    messages.success(request, f"The pool {pool.name} is saved.")
    return redirect("agent-pools")


def delete_agent_pool(request: HttpRequest, name: str) -> HttpResponse:
    pool, is_ready_set = lookups.agent_pool_or_404(name), name in agents.READY_SETS
    if request.method != "POST":
        return render(request, "network/delete_agent_pool.html", {"name": name, "is_ready_set": is_ready_set})
    try:
        agents.delete_agent_pool(pool)
    except Conflict as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"The pool {name} is {'the ready set again' if is_ready_set else 'deleted'}.")
    return redirect("agent-pools")
