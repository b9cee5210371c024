from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from webcrawl.errors import Conflict
from webcrawl.rules.values import clean_text
from webcrawl.web.query import BadInput
from webcrawl_accounts import secrets
from webcrawl_accounts.models import Secret
from webcrawl_spiders.secrets import usage


def secret_list(request: HttpRequest) -> HttpResponse:
    found = list(Secret.objects.order_by("name"))
    rows = [(secret, use, secrets.is_readable(secret)) for secret, use in zip(found, usage(found), strict=True)]
    return render(request, "accounts/secrets.html", {"rows": rows})


def secret_form(request: HttpRequest, name: str | None = None) -> HttpResponse:
    secret = secrets.secret_or_404(name) if name else None
    typed = {"name": name or "", "value": "", "hosts": "\n".join(secret.hosts) if secret else ""}
    context: dict[str, Any] = {"secret": secret, "mask": secrets.MASK}
    if request.method == "POST":
        typed = {field: clean_text(request.POST.get(field, "")) for field in typed}
        try:
            if secret:
                secrets.change_secret(secret, typed["value"], [typed["hosts"]])
            else:
                secret = secrets.create_secret(typed["name"], typed["value"], [typed["hosts"]])
        except (BadInput, Conflict) as error:
            context["error"] = error
        else:
            messages.success(request, f"Saved. Rules use it as {{secret.{secret.name}}}.")
            for warning in secrets.warnings_about(typed["value"]):
                messages.warning(request, warning)
            return redirect("secrets")
    if secret:
        context |= {"use": usage([secret])[0], "is_readable": secrets.is_readable(secret)}
    # Not even a refused form gets its value back. The page's script keeps it in the browser instead.
    context |= {"name": typed["name"], "hosts": typed["hosts"]}
    return render(request, "accounts/secret.html", context, status=400 if "error" in context else 200)


def delete_secret(request: HttpRequest, name: str) -> HttpResponse:
    secret = secrets.secret_or_404(name)
    if request.method != "POST":
        return render(request, "accounts/delete_secret.html", {"secret": secret, "use": usage([secret])[0]})
    secret.delete()
    messages.success(request, f"Deleted {name}.")
    return redirect("secrets")
