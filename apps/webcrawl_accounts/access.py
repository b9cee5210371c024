"""Where requests meet the policy, and the audit log. Websockets meet it in `sockets`."""

from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.utils.deprecation import MiddlewareMixin
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from webcrawl_accounts import policy
from webcrawl_accounts.audit import recording
from webcrawl_accounts.models import Token, User
from webcrawl_accounts.paths import matches
from webcrawl_accounts.services import user_for_header

_IN_ADDRESS = "webcrawl.token_in_address"


def _admit(request: HttpRequest, user: User) -> None:
    refusal = policy.refusal(user, request.method or "", request.path_info)
    if request.method not in policy.READING:
        recording.begin(request, user, is_refused=bool(refusal))
    if refusal:
        raise PermissionDenied(refusal)


class RoleMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        """Takes a token out of the address, so that no link or log line that is made from the request has it."""
        if "token" in request.GET:
            query = request.GET.copy()
            request.META |= {_IN_ADDRESS: query.pop("token")[-1], "QUERY_STRING": query.urlencode()}
            request.GET = QueryDict(query.urlencode())

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> None:
        if getattr(view, "login_required", True):
            _admit(request, cast(User, request.user))

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        recording.finish(request, response)
        if _IN_ADDRESS in request.META:
            response["Cache-Control"] = "no-store"
        return response


class RolePermission(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        _admit(request._request, cast(User, request.user))
        return True


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token | None]:
        header = request.headers.get("Authorization", "")
        in_address = not header and request.META.get(_IN_ADDRESS)
        if not (user := user_for_header(f"Bearer {in_address}" if in_address else header)):
            raise AuthenticationFailed(
                "Send a valid token as `Authorization: Bearer TOKEN`. Yours may have expired or been revoked. "
                "Make one on your account page, or with `webcrawl token USER`."
            )
        if in_address and not (user.token and user.token.read_only and matches(request.path_info, policy.EXPORTS)):
            raise AuthenticationFailed(
                "Only a read-only token may be in an address, and only to fetch items. "
                "Send this one as `Authorization: Bearer TOKEN`."
            )
        return user, user.token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
