"""A user's own password and tokens."""

from typing import Any, cast
from urllib.parse import quote

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.values import clean_text
from webcrawl.web.query import BadInput, number
from webcrawl_accounts import services, users
from webcrawl_accounts.audit.recording import address_of, reword
from webcrawl_accounts.lookups import public_url, token_or_404
from webcrawl_accounts.models import Token, User
from webcrawl_accounts.paths import spider_names
from webcrawl_spiders.lookups import spider_or_404


def token_rows(user: User) -> list[tuple[Token, str | None]]:
    tokens = list(user.tokens.order_by("-pk"))
    names = spider_names([token.spider_id for token in tokens if token.spider_id])
    return [(token, names.get(token.spider_id or 0)) for token in tokens]


def _page(request: HttpRequest, status: int = 200, **context: Any) -> HttpResponse:
    context = {"tokens": token_rows(cast(User, request.user)), "spiders": spider_names().values(), **context}
    return render(request, "accounts/account.html", context, status=status)


def _days(request: HttpRequest) -> int | None:
    return int(number(request.POST, "days", default=0, least=0, most=services.MAX_DAYS)) or None


def account(request: HttpRequest) -> HttpResponse:
    return _page(request)


def change_password(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("account")
    user = cast(User, request.user)
    current, new = (clean_text(request.POST.get(name, "")) for name in ("current", "password"))
    try:
        users.change_password(user, current, new, address_of(request))
    except (BadInput, Conflict) as error:
        return _page(request, 400, password_error=error)
    update_session_auth_hash(request, user)
    messages.success(request, "Your password is changed, and you are signed out everywhere else.")
    return redirect("account")


@never_cache
def add_token(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("account")
    typed = {name: clean_text(request.POST.get(name, "")) for name in ("name", "days", "spider", "read_only")}
    user, read_only = cast(User, request.user), bool(typed["read_only"])
    try:
        text = services.issue_token(
            user, typed["name"], days=_days(request), spider=typed["spider"], read_only=read_only
        )
    except (BadInput, Conflict) as error:
        return _page(request, 400, token_error=error, typed=typed)
    return _page(request, new_token=text)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    (token := token_or_404(cast(User, request.user), token_id)).delete()
    reword(request, f"Revoke their token {token.name}")
    messages.success(request, f"Revoked {token.name}.")
    return redirect("account")


@never_cache
def spreadsheet_link(request: HttpRequest) -> HttpResponse:
    spider = spider_or_404(clean_text(request.GET.get("spider", "")))
    context: dict[str, Any] = {"spider": spider}
    if request.method == "POST":
        user, name = cast(User, request.user), f"Spreadsheet of {spider.name}"[:100]
        reword(request, f"Make a spreadsheet link for the spider {spider.name}")
        query = QueryDict(request.GET.get("view", ""), mutable=True)
        try:
            token = services.issue_token(user, name, days=_days(request), spider=spider.name, read_only=True)
        except Conflict as error:
            context["error"] = error
        else:
            query["format"], query["token"] = "csv", token
            context["url"] = public_url(request, f"/api/v1/spiders/{quote(spider.name)}/items/?{query.urlencode()}")
    return render(request, "accounts/spreadsheet.html", context, status=400 if "error" in context else 200)
