from typing import Annotated, Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponseBase
from django.shortcuts import render
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import call
from webcrawl.web.shapes import Json, Media
from webcrawl_api.openapi.document import document

_SWAGGER_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class _Session(SessionAuthentication):
    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Schema(APIView):
    authentication_classes = [_Session, *APIView.authentication_classes]

    @call("getOpenApiDocument")
    def get(self, request: Request) -> Json:
        """Read this document. A signed-in browser needs no token."""
        return document()


class Reference(APIView):
    authentication_classes = Schema.authentication_classes

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        is_person = "text/html" in request.headers.get("Accept", "") and "Authorization" not in request.headers
        if is_person and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        return super().dispatch(request, *args, **kwargs)

    @call("browseOpenApiDocument")
    def get(self, request: Request) -> Annotated[HttpResponseBase, Media("text/html")]:
        """Browse this document."""
        page = render(request._request, "api/reference.html")
        page["Content-Security-Policy"] = _SWAGGER_POLICY
        return page
