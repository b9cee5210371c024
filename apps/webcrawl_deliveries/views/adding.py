from typing import Any, cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from webcrawl.errors import Conflict
from webcrawl.rules.errors import RulesError
from webcrawl.rules.values import clean_text
from webcrawl.web.query import BadInput
from webcrawl_accounts.models import User
from webcrawl_alerts.sampling import Sample
from webcrawl_deliveries import outputs
from webcrawl_deliveries.connecting import try_output
from webcrawl_deliveries.destinations import all_destinations
from webcrawl_deliveries.views.kinds import Kind, kinds
from webcrawl_spiders.lookups import spider_or_404


def new_output(request: HttpRequest, name: str) -> HttpResponse:
    spider, error, offered = spider_or_404(name), "", kinds()
    given = request.POST if request.method == "POST" else request.GET
    kind = next((one for one in offered if one.type == given.get("type")), offered[0])
    typed = {key: clean_text(request.POST.get(key, "")).strip() for key in request.POST}
    if request.method == "POST":
        try:
            version = outputs.add_output(spider, _settings(kind, typed), cast(User, request.user))
        except RulesError as refusal:
            error = " ".join(problem.message for problem in refusal.problems)
        except (BadInput, Conflict) as refusal:
            error = str(refusal)
        else:
            stored = " Its credentials are stored encrypted." * bool(version.notes)
            messages.success(request, f"The output is added, and gets the data of each run from now on.{stored}")
            if "test" in request.POST:
                is_ok, message = try_output(outputs.outputs_of(spider)[-1], spider)
                messages.add_message(request, messages.SUCCESS if is_ok else messages.ERROR, message)
            return redirect("deliveries", name)
    sample = Sample(spider)
    context = {
        "spider": spider,
        "kinds": offered,
        "kind": kind,
        "destinations": [one for one in all_destinations() if one.type == kind.type],
        "boxes": [(*box, typed.get(box[0], "")) for box in kind.boxes],
        "typed": typed,
        "needs_key": sample.needs_key,
        "upsert_keys": typed.get("upsert_keys", "".join(sample.key_choices()[:1])),
        "error": error,
    }
    return render(request, "deliveries/new_output.html", context, status=400 if error else 200)


def _settings(kind: Kind, typed: dict[str, str]) -> dict[str, Any]:
    """Defaults are left out of the rules."""
    place = "destination" if typed.get("destination") else "uri"
    if kind.example and not typed.get(place):
        raise BadInput("uri", f"Enter the address, such as {kind.example}")
    keys = (place, *(box[0] for box in kind.boxes))
    settings: dict[str, Any] = {"type": kind.type} | {key: typed[key] for key in keys if typed.get(key)}
    for key, default in (("send", "items"), ("mode", "upsert")):
        if typed.get(key, default) != default:
            settings[key] = typed[key]
    if names := [name.strip() for name in typed.get("upsert_keys", "").split(",") if name.strip()]:
        settings["upsert_keys"] = names
    return settings
