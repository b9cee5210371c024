"""The admin's pages for users and the audit log."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.values import clean_text
from webcrawl.web.query import MAX_ID, BadInput, id_cursor
from webcrawl_accounts import users
from webcrawl_accounts.audit.reading import events_for
from webcrawl_accounts.audit.recording import reword
from webcrawl_accounts.audit.wording import KINDS
from webcrawl_accounts.lookups import link_url, token_or_404, user_or_404
from webcrawl_accounts.models import Event, User
from webcrawl_accounts.views.account import token_rows

ROWS = 100
ROLES = {
    User.Role.VIEWER: "Reads spiders, runs and data",
    User.Role.EDITOR: "Also changes, runs and schedules spiders",
    User.Role.ADMIN: "Also manages users, secrets, proxies and workers",
}


@never_cache
def user_list(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"roles": ROLES.items()}
    if request.method == "POST":
        typed = {name: clean_text(request.POST.get(name, "")) for name in ("name", "role")}
        try:
            person, code = users.invite(typed["name"], typed["role"])
        except (BadInput, Conflict) as error:
            context |= {"error": error, "typed": typed}
        else:
            reword(request, f"Invite {person.username}, with the role {person.role}")
            context |= {"person": person, "link": link_url(request, code)}
    people = User.objects.select_related("link").filter(pk__gt=id_cursor(request.GET, default=0)).order_by("pk")
    found = list(people[: ROWS + 1])
    context |= {"people": found[:ROWS], "cursor": found[ROWS - 1].pk if len(found) > ROWS else None}
    return render(request, "accounts/users.html", context, status=400 if "error" in context else 200)


def user_detail(request: HttpRequest, name: str, link: str = "") -> HttpResponse:
    person = user_or_404(name)
    context = {"person": person, "roles": ROLES.items(), "tokens": token_rows(person), "link": link}
    return render(request, "accounts/user.html", context)


@never_cache
@require_POST
def act_on_user(request: HttpRequest, name: str, action: str) -> HttpResponse:
    person = user_or_404(name)
    try:
        if action == "link":
            return user_detail(request, name, link_url(request, users.make_link(person)))
        if action == "role":
            role = request.POST.get("role", "")
            reword(request, f"Change the role of {name} from {person.role} to {role}")
            users.set_role(person, role)
            messages.success(request, f"The role of {name} is {role} now.")
        elif action in ("activate", "deactivate"):
            users.change_user(person, is_active=action == "activate")
            messages.success(request, f"{name} is {action}d.")
        elif action == "delete":
            users.delete_user(person)
            messages.success(request, f"Deleted {name}.")
            return redirect("users")
        else:
            raise Http404
    except (BadInput, Conflict) as error:
        messages.error(request, str(error))
        return redirect("user", name)
    return redirect("home") if person == request.user and not person.is_admin else redirect("user", name)


@require_POST
def revoke_token(request: HttpRequest, name: str, token_id: int) -> HttpResponse:
    (token := token_or_404(user_or_404(name), token_id)).delete()
    reword(request, f"Revoke the token {token.name} of {name}")
    messages.success(request, f"Revoked {token.name}.")
    return redirect("user", name)


def audit_log(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"kinds": KINDS, "outcomes": Event.Outcome.values}
    try:
        events = events_for(request.GET).filter(pk__lt=id_cursor(request.GET, default=MAX_ID))
    except BadInput as error:
        return render(request, "accounts/audit.html", context | {"error": error}, status=400)
    found = list(events.order_by("-pk")[: ROWS + 1])
    context |= {"events": found[:ROWS], "cursor": found[ROWS - 1].pk if len(found) > ROWS else None}
    return render(request, "accounts/audit.html", context)
