from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.values import clean_text
from webcrawl.web.query import BadInput
from webcrawl_deliveries import destinations
from webcrawl_deliveries.connecting import signing_secret_of, try_destination
from webcrawl_deliveries.destinations import Named, destination_or_404
from webcrawl_deliveries.naming import TITLES
from webcrawl_deliveries.views.kinds import kinds


def destination_list(request: HttpRequest) -> HttpResponse:
    rows = [(one, TITLES.get(one.type, one.type)) for one in destinations.all_destinations()]
    return render(request, "deliveries/destinations.html", {"rows": rows})


def destination_form(request: HttpRequest, name: str = "") -> HttpResponse:
    old, error = destination_or_404(name) if name else None, ""
    typed = {key: clean_text(request.POST.get(key, "")) for key in ("name", "type", "uri", "secret")}
    typed["type"] = typed["type"] or clean_text(request.GET.get("type", ""))
    if request.method == "POST":
        try:
            if old:
                saved = destinations.change_destination(old, typed["uri"], typed["secret"])
            else:
                saved = destinations.create_destination(*typed.values())
        except (BadInput, Conflict) as refusal:
            error = str(refusal)
        else:
            messages.success(request, f"Saved {saved.name}.")
            if "test" in request.POST:
                _test(request, saved)
            return redirect("destinations")
    offered = [kind for kind in kinds() if kind.example and (not old or kind.type == old.type)]
    context = {"destination": old, "typed": typed, "kinds": offered, "error": error}
    return render(request, "deliveries/destination.html", context, status=400 if error else 200)


@require_POST
def act(request: HttpRequest, name: str, action: str) -> HttpResponse:
    named = destination_or_404(name)
    if action == "signing-secret" and named.type == "webhook" and not named.secret:
        return render(request, "deliveries/signing.html", {"secret": signing_secret_of(named)})
    if action != "test":
        raise Http404
    _test(request, named)
    return redirect("destinations")


def delete(request: HttpRequest, name: str) -> HttpResponse:
    named = destination_or_404(name)
    if request.method != "POST":
        return render(request, "deliveries/delete_destination.html", {"destination": named})
    try:
        destinations.delete_destination(named)
        messages.success(request, f"Deleted {named.name}.")
    except Conflict as error:
        messages.error(request, str(error))
    return redirect("destinations")


def _test(request: HttpRequest, named: Named) -> None:
    is_ok, message = try_destination(named)
    messages.add_message(request, messages.SUCCESS if is_ok else messages.ERROR, f"{named.name}: {message}")
