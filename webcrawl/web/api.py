"""How the API's answers and errors are written. `calls` declares what each call takes and gives."""

from dataclasses import is_dataclass
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.http import Http404
from rest_framework import exceptions
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from webcrawl.errors import Conflict
from webcrawl.rules.errors import PageError, RulesError
from webcrawl.web.query import BadInput
from webcrawl.web.rates import TooOften
from webcrawl.web.shapes import Error

JUST_DELETED = "This was deleted just now."


class DataclassRenderer(JSONRenderer):
    class encoder_class(JSONEncoder):
        def default(self, obj: Any) -> Any:
            return vars(obj) if is_dataclass(obj) else super().default(obj)


class AlwaysJson(BaseContentNegotiation):
    """Leaves `?format=` to the views."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


def error_body(message: str, field: str | None = None, line: int | None = None) -> Error:
    return {"detail": message, "errors": [{"field": field, "line": line, "message": message}]}


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RulesError):
        problems = [{"field": p.path or "rules", "line": p.line, "message": p.message} for p in error.problems]
        return Response({"detail": str(error), "errors": problems}, 400)
    if isinstance(error, BadInput):
        return Response(error_body(str(error), error.field), 400)
    if isinstance(error, TooOften):
        return Response(error_body(str(error)), 429, headers={"Retry-After": str(error.seconds)})
    if isinstance(error, Conflict):
        return Response(error_body(str(error)), 409)
    if isinstance(error, exceptions.MethodNotAllowed):
        methods = ", ".join(one for one in context["view"].allowed_methods if one not in ("HEAD", "OPTIONS"))
        return Response(error_body(f"{context['request'].method} is not allowed here. Use {methods}."), 405)
    if isinstance(error, PageError):
        return Response(error_body(error.message, "source"), 422)
    if isinstance(error, PermissionDenied):
        return Response(error_body(str(error)), 403)
    if isinstance(error, ObjectDoesNotExist):
        return Response(error_body(JUST_DELETED), 404)
    if isinstance(error, Http404):
        return Response(error_body(str(error)), 404)
    if isinstance(error, exceptions.APIException):
        headers = {"WWW-Authenticate": "Bearer"} if error.status_code == 401 else {}
        return Response(error_body(str(error)), error.status_code, headers=headers)
    return None
