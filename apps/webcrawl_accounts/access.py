"""Who may do what. Viewers read; any request that is not a read needs an editor."""

from typing import Any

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


def _is_permitted(user: object, method: str | None) -> bool:
    return isinstance(user, User) and (method in SAFE_METHODS or user.can_edit)


class RoleMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> None:
        if getattr(view, "login_required", True) and not _is_permitted(request.user, request.method):
            raise PermissionDenied(READ_ONLY)


class RolePermission(BasePermission):
    message = READ_ONLY

    def has_permission(self, request: Request, view: Any) -> bool:
        return _is_permitted(request.user, request.method)


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None]:
        if user := user_for_header(request.headers.get("Authorization", "")):
            return user, None
        raise AuthenticationFailed(
            "Send a valid token as `Authorization: Bearer TOKEN`. `webcrawl token USER` makes one."
        )

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
