from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from webcrawl.errors import Conflict
from webcrawl.rules.values import clean_text
from webcrawl.web.query import BadInput, choice, id_cursor
from webcrawl_network import lookups, services, shapes, showing
from webcrawl_network.lists import MAX_LIST_BYTES, ProxyList, decode_list, read_list
from webcrawl_network.models import ProxyPool
from webcrawl_network.settings import PoolSettings, shown_settings

_ROWS = 100
_REMARKS = 20


def pool_list(request: HttpRequest) -> HttpResponse:
    pools = list(map(showing.show_pool, lookups.counted_pools().order_by("name")))
    return render(request, "network/pools.html", {"pools": pools})


def pool_detail(request: HttpRequest, name: str) -> HttpResponse:
    pool, state = lookups.pool_or_404(name), choice(request.GET, "state", shapes.FILTERS)
    rows = list(lookups.proxies_with_bans(pool, state).filter(pk__gt=id_cursor(request.GET, default=0))[: _ROWS + 1])
    context = {
        "pool": showing.show_pool(pool),
        "proxies": list(map(showing.show_proxy, rows[:_ROWS])),
        "cursor": rows[_ROWS - 1].pk if len(rows) > _ROWS else None,
        "state": state,
        "filters": shapes.FILTERS,
    }
    return render(request, "network/pool.html", context)


def pool_settings(request: HttpRequest, name: str | None = None) -> HttpResponse:
    pool = lookups.pool_or_404(name) if name else ProxyPool()
    form = PoolSettings(pool, request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {"form": form, "name": name, "typed": _typed(request)}
    if form.is_valid():
        try:
            found = _listed(request, form.cleaned_data["default_scheme"])
            added = services.save_pool(pool, form.cleaned_data, found.proxies)
        except Conflict as error:
            form.add_error("name", str(error))
        except BadInput as error:
            context["error"] = str(error)
        else:
            messages.success(request, f"The pool {pool.name} is saved.")
            return _after_adding(request, pool, found, added)
    return render(request, "network/pool_settings.html", context, status=400 if form.is_bound else 200)


def add_proxies(request: HttpRequest, name: str) -> HttpResponse:
    pool = lookups.pool_or_404(name)
    context = {"pool": shown_settings(pool), "typed": _typed(request), "replace": "replace" in request.POST}
    if request.method != "POST":
        return render(request, "network/add_proxies.html", context)
    try:
        found = _listed(request, pool.default_scheme)
        if not (found.proxies or found.problems):
            raise BadInput("proxies", "Paste some proxies, or choose a file.")
        added = services.add_proxies(pool, found.proxies, replace=bool(context["replace"] and found.proxies))
    except BadInput as error:
        return render(request, "network/add_proxies.html", context | {"error": str(error)}, status=400)
    return _after_adding(request, pool, found, added)


def delete_pool(request: HttpRequest, name: str) -> HttpResponse:
    pool = lookups.pool_or_404(name)
    if request.method != "POST":
        return render(request, "network/delete_pool.html", {"pool": showing.show_pool(pool)})
    services.delete_pool(pool)
    messages.success(request, f"The pool {name} is deleted.")
    return redirect("proxy-pools")


def _typed(request: HttpRequest) -> str:
    return clean_text(request.POST.get("proxies", ""))


def _listed(request: HttpRequest, scheme: str) -> ProxyList:
    found = read_list(_typed(request), scheme)
    if file := request.FILES.get("file"):
        if (file.size or 0) > MAX_LIST_BYTES:
            raise BadInput("proxies", f"The file is larger than the limit of {MAX_LIST_BYTES / 1e6:g} MB.")
        more = read_list(decode_list(file.read()), scheme)
        return ProxyList(found.proxies + more.proxies, found.problems + more.problems, found.notes + more.notes)
    return found


def _after_adding(request: HttpRequest, pool: ProxyPool, found: ProxyList, added: int) -> HttpResponse:
    """Bad lines come back in the form, to be corrected."""
    if found.proxies:
        known = f" Already in the pool: {len(found.proxies) - added:,}." if added < len(found.proxies) else ""
        messages.success(request, f"Added {added:,} prox{pluralize(added, 'y,ies')}.{known}")
    if notes := found.notes:
        more = f" So do {len(notes) - 1:,} more: check their hosts in the table." if len(notes) > 1 else ""
        messages.warning(request, f"Line {notes[0].line}: {notes[0].message}{more}")
    if not found.problems:
        return redirect("proxy-pool", pool.name)
    context = {
        "pool": shown_settings(pool),
        "typed": clean_text("\n".join(problem.text for problem in found.problems)),
        "problems": found.problems[:_REMARKS],
        "problem_count": len(found.problems),
    }
    return render(request, "network/add_proxies.html", context, status=200 if found.proxies else 400)
