"""The ways in: a password, a one-time link, and the identity provider."""

from django import forms
from django.conf import settings
from django.contrib.auth import authenticate, login, logout, password_validation
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import get_random_string
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.values import clean_text
from webcrawl.web.query import BadInput
from webcrawl_accounts import throttle, users
from webcrawl_accounts.audit.recording import address_of, record_sign_in
from webcrawl_accounts.lookups import public_url
from webcrawl_accounts.models import User

_DEVICE = "webcrawl_device"
_DEVICE_SECONDS = 365 * 24 * 3600
_JUST_IN = "webcrawl_signed_in"
_SESSION_LOST = (
    "You signed in a moment ago, but that session is gone. If it happens again, check that every web process has the "
    "same WEBCRAWL_SECRET_KEY and database."
)


def _next(request: HttpRequest) -> str:
    target = clean_text(request.POST.get("next") or request.GET.get("next", ""))
    is_ours = target.startswith("/") and target.isprintable() and url_has_allowed_host_and_scheme(target, None)
    return target if is_ours else "/"


def _let_in(request: HttpRequest, user: User, action: str, target: str = "/") -> HttpResponse:
    login(request, user)
    record_sign_in(request, user.username, action)
    response = redirect(target)
    for name, seconds in ((_DEVICE, _DEVICE_SECONDS), (_JUST_IN, 10)):
        response.set_signed_cookie(
            name, get_random_string(20), salt=user.username, max_age=seconds, httponly=True, samesite="Lax",
            secure=settings.SESSION_COOKIE_SECURE,
        )  # fmt: skip
    return response


def _form(request: HttpRequest, error: str = "", status: int = 200, name: str = "") -> HttpResponse:
    context = {"error": error, "name": name, "next": _next(request), "has_provider": bool(settings.OIDC)}
    context["needs_first_admin"] = users.needs_first_admin()
    return render(request, "accounts/sign_in.html", context, status=status)


@login_not_required
@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        is_lost = request.COOKIES.get(_JUST_IN) and not request.user.is_authenticated
        return _form(request, _SESSION_LOST if is_lost else "")
    name = User.normalize_username(clean_text(request.POST.get("username", "")).strip()[:150])
    device = request.get_signed_cookie(_DEVICE, "", salt=name, max_age=_DEVICE_SECONDS) or ""
    try:
        attempt = throttle.begin(name, address_of(request), device=device)
    except throttle.TooManyAttempts as error:
        response = _form(request, str(error), 429, name)
        response["Retry-After"] = error.seconds
        return response
    if user := authenticate(request, username=name, password=clean_text(request.POST.get("password", ""))):
        throttle.succeed(attempt)
        return _let_in(request, user, "Sign in", _next(request))
    # An unknown name is not kept: it may be a password in the wrong box.
    known = name if User.objects.filter(username=name).exists() else ""
    record_sign_in(request, known, "Sign in" if known else "Sign in with an unknown name", has_failed=True)
    return _form(request, "That name and password do not match.", name=name)


@login_not_required
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        record_sign_in(request, request.user.get_username(), "Sign out")
    logout(request)
    response = redirect("sign-in")
    response.delete_cookie(_JUST_IN)
    return response


class FirstAdminForm(forms.Form):
    username = forms.CharField(max_length=150, validators=[User.username_validator])
    password = forms.CharField(strip=False, validators=[password_validation.validate_password])


@login_not_required
@never_cache
def first_admin(request: HttpRequest, code: str) -> HttpResponse:
    if not users.is_open_setup_code(code):
        return render(request, "accounts/link_used.html", {"is_setup": True}, status=410)
    form = FirstAdminForm(request.POST or None)
    if form.is_valid():
        user = users.let_in(form.cleaned_data["username"], form.cleaned_data["password"], User.Role.ADMIN)
        return _let_in(request, user, "Become the first admin", reverse("spiders"))
    return render(request, "accounts/first_admin.html", {"form": form})


@login_not_required
@never_cache
def choose_password(request: HttpRequest, code: str) -> HttpResponse:
    """Opening the link does not use it up, since chat programs open links to preview them."""
    if not (link := users.open_link(code)):
        return render(request, "accounts/link_used.html", status=410)
    error = ""
    if request.method == "POST":
        try:
            user = users.use_link(link, clean_text(request.POST.get("password", "")))
        except (BadInput, Conflict) as refusal:
            error = str(refusal)
        else:
            return _let_in(request, user, "Choose a password by link, and sign in")
    context = {"person": link.user, "error": error}
    return render(request, "accounts/choose_password.html", context, status=400 if error else 200)


@login_not_required
@never_cache
@require_GET
def through_provider(request: HttpRequest, *, is_back: bool) -> HttpResponse:
    if not (provider := settings.OIDC):
        raise Http404("Single sign-on is not set up on this server.")
    from webcrawl_accounts import oidc  # authlib takes long to load.

    try:
        if not is_back:
            request.session["after_sign_in"] = _next(request)
            return oidc.send_to(provider, request, public_url(request, reverse("sso-callback")))
        if (target := request.session.pop("after_sign_in", None)) is None:
            return _form(request, "This sign-in was not started in this browser, or at this address. Try again.", 400)
        user = oidc.user_for(provider, oidc.claims_from(provider, request))
    except Conflict as error:
        if is_back:
            record_sign_in(request, "", f"Sign in with single sign-on. {error}", has_failed=True)
        return _form(request, str(error), 403 if is_back else 424)
    return _let_in(request, user, f"Sign in with single sign-on, with the role {user.role}", target)
