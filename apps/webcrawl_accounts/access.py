"""Who may do what. Viewers read, editors also change and run spiders, and the rest is for admins."""

from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from webcrawl_accounts.models import User
from webcrawl_accounts.services import user_for_header

READ_ONLY = "Your role is viewer, which can look but not change or run anything. Ask an admin for the editor role."
ADMINS_ONLY = "Only an admin can do this. `webcrawl password USER --role admin` makes one."

_ADMIN_PAGES = "/admin/"
_ADMIN_CHANGES = (
    "/workers/",
    *(
        f"/api/v1/{name}/"
        for name in ("proxy-pools", "agent-pools", "hosts", "secrets", "workers", "destinations", "storage", "channels")
    ),
)


def _check(user: User, method: str | None, path: str) -> None:
    is_change = method not in SAFE_METHODS
    if not user.is_admin and (path.startswith(_ADMIN_PAGES) or (is_change and path.startswith(_ADMIN_CHANGES))):
        raise PermissionDenied(ADMINS_ONLY)
    if is_change and not user.can_edit:
        raise PermissionDenied(READ_ONLY)


class RoleMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> None:
        if getattr(view, "login_required", True):
            _check(cast(User, request.user), request.method, request.path_info)


class RolePermission(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        _check(cast(User, request.user), request.method, request.path_info)
        return True


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None]:
        if user := user_for_header(request.headers.get("Authorization", "")):
            return user, None
        raise AuthenticationFailed(
            "Send a valid token as `Authorization: Bearer TOKEN`. `webcrawl token USER` makes one."
        )

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
