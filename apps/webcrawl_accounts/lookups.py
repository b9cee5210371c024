from django.conf import settings
from django.http import Http404, HttpRequest
from django.urls import reverse

from webcrawl.rules.errors import excerpt
from webcrawl_accounts.models import Token, User


def user_or_404(name: str) -> User:
    if user := User.objects.filter(username=name).first():
        return user
    raise Http404(f"There is no user named {excerpt(name)}.")


def token_or_404(user: User, token_id: int) -> Token:
    if token := user.tokens.filter(pk=token_id).first():
        return token
    raise Http404(f"{user.username} has no token {token_id}. It may have been revoked.")


def public_url(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def link_url(request: HttpRequest, code: str) -> str:
    return public_url(request, reverse("choose-password", args=[code]))
