from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.values import clean_text
from webcrawl.web.query import BadInput
from webcrawl_network import lookups, services, showing
from webcrawl_network.checking import BATCH, check_now, check_proxies
from webcrawl_network.models import ProxyPool
from webcrawl_network.pulling import pull_list
from webcrawl_network.spellings import SCHEMES


def _proxies(count: int) -> str:
    return f"{count:,} prox{pluralize(count, 'y,ies')}"


def _test(request: HttpRequest, pool: ProxyPool) -> None:
    tested = check_now(pool)
    passed = sum(row.state == "live" for row in tested)
    rest = " Any others are being tested in the background." if len(tested) == BATCH else ""
    level = messages.SUCCESS if passed == len(tested) else messages.WARNING
    messages.add_message(request, level, f"{passed:,} of {_proxies(len(tested))} passed the test.{rest}")


@require_POST
def control_pool(request: HttpRequest, name: str, action: str) -> HttpResponse:
    pool = lookups.pool_or_404(name)
    try:
        if action == "test":
            _test(request, pool)
        elif action == "pull":
            messages.success(request, f"Pulled the vendor's list, and added {_proxies(pull_list(pool))}.")
        elif action == "remove-down":
            messages.success(request, f"Removed {_proxies(services.remove_down_proxies(pool))}.")
        elif action == "lift-bans":
            services.lift_bans(pool)
            messages.success(request, "The bans are lifted.")
        else:
            raise Http404
    except Conflict as error:
        pool.refresh_from_db()
        if str(error) not in (pool.pull_error, pool.check_error):  # The page shows those by itself.
            messages.error(request, str(error))
    return redirect("proxy-pool", name)


def proxy_detail(request: HttpRequest, name: str, proxy_id: int) -> HttpResponse:
    row, action = lookups.proxy_or_404(name, proxy_id), request.POST.get("action")
    shown = showing.show_proxy(row)
    context = {"name": name, "proxy": shown, "schemes": SCHEMES}
    if request.method != "POST":
        return render(request, "network/proxy.html", context)
    if action == "remove":
        services.remove_proxies(row.pool, pk=row.pk)
        messages.success(request, f"Removed {shown['address']}.")
        return redirect("proxy-pool", name)
    typed = {key: clean_text(request.POST[key]) for key in services.PROXY_PARTS if key in request.POST}
    try:
        services.change_proxy(row, typed)
        for tested in check_proxies(row.pool, [row]):
            level = messages.WARNING if tested.last_error else messages.SUCCESS
            messages.add_message(request, level, f"{tested.proxy.address} {tested.last_error or 'passed the test'}.")
    except (BadInput, Conflict) as error:
        messages.error(request, str(error))
        return render(request, "network/proxy.html", context | {"proxy": shown | typed}, status=400)
    return redirect("proxy-pool", name)
