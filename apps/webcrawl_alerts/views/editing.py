"""The form of a user's own alert."""

from typing import Any, cast

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.web.query import BadInput
from webcrawl_accounts.models import User
from webcrawl_alerts import alerts
from webcrawl_alerts.channels import all_channels
from webcrawl_alerts.lookups import alert_or_404
from webcrawl_alerts.matching import TESTS, UNITS, WHEN, describe
from webcrawl_alerts.models import SEVERITIES, Alert
from webcrawl_alerts.sampling import Sample
from webcrawl_alerts.watching import PREVIEW_CHANGES, preview
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.services import server_spiders

_CHOICES = {"whens": WHEN, "units": UNITS, "tests": TESTS, "severities": SEVERITIES}


def new_alert(request: HttpRequest) -> HttpResponse:
    if not (name := request.GET.get("spider", "").replace("\0", "")):
        names = server_spiders().order_by("name").values_list("name", flat=True)
        return render(request, "alerts/choose_spider.html", {"names": names})
    sample = Sample(spider := spider_or_404(name))
    prices = [field for field in sample.fields if "price" in field.lower() or "价" in field]
    if price := next(filter(sample.has_numbers, prices), None):
        return _form(request, Alert(spider=spider, when="fell", field=price, amount=10), sample)
    return _form(request, Alert(spider=spider, when="added"), sample)


def edit_alert(request: HttpRequest, alert_id: int) -> HttpResponse:
    alert = alert_or_404(alert_id)
    return _form(request, alert, Sample(alert.spider))


def _form(request: HttpRequest, old: Alert, sample: Sample) -> HttpResponse:
    typed = {name: getattr(old, name) for name in alerts.TEXTS}
    typed["amount"] = "" if old.amount is None else f"{old.amount:.15f}".rstrip("0").rstrip(".")
    typed["channel"], error = old.channel.name if old.channel else "", None
    typed["key"] = next(iter(keys := sample.key_choices()), "")
    if request.method == "POST":
        typed = {name: request.POST.get(name, "") for name in typed}
        if "preview" in request.POST:
            return render(request, "alerts/_preview.html", _previewed(old, typed, sample))
        try:
            saved = alerts.save_alert(old, typed, cast(User, request.user))
        except (BadInput, Conflict) as refusal:
            error = refusal
        else:
            messages.success(request, f"Saved the alert for {saved.spider.name}: {describe(saved)}.")
            return redirect("alerts")
    context = {
        "alert": old,
        "spider": old.spider,
        "typed": typed,
        "fields": sample.fields,
        "keys": keys,
        "channels": all_channels(),
        "is_scheduled": old.spider.schedules.filter(paused=False).exists(),
        "error": error,
    }
    context |= _CHOICES | _previewed(old, typed, sample)
    return render(request, "alerts/alert.html", context, status=400 if error else 200)


def _previewed(old: Alert, typed: dict[str, Any], sample: Sample) -> dict[str, Any]:
    try:
        alert = alerts.edited(old, typed | {"enabled": True})
    except BadInput as refusal:
        return {"unfinished": refusal}
    found = preview(alert, sample, gets_key=bool(typed["key"]))
    return {"found": found, "is_cut": found.read >= PREVIEW_CHANGES, "description": describe(alert)}


@require_POST
def act(request: HttpRequest, alert_id: int, action: str) -> HttpResponse:
    alert = alert_or_404(alert_id)
    if action == "delete":
        alert.delete()
        messages.success(request, f"Deleted the alert for {alert.spider.name}: {describe(alert)}.")
    elif action in ("pause", "resume"):
        try:
            alerts.save_alert(alert, {"enabled": action == "resume"}, cast(User, request.user))
        except BadInput as refusal:
            messages.error(request, f"Edit the alert first. {refusal}")
    else:
        raise Http404
    return redirect("alerts")
