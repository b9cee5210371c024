"""The REST API's common ground: one error shape, one list shape, and checked input."""

import json
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from typing import Any, TypeVar

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.http import Http404
from rest_framework import exceptions
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder
from rest_framework.utils.urls import replace_query_param

from webcrawl.errors import Conflict
from webcrawl.rules.errors import ConversionError, PageError, RulesError, suggest_name
from webcrawl.rules.values import clean
from webcrawl.web.query import BadInput, number
from webcrawl.web.rates import TooOften

T = TypeVar("T")
MAX_BODY_BYTES = 10_000_000
JUST_DELETED = "This was deleted just now."
_KINDS: dict[object, str] = {
    dict: "a JSON object",
    str: "a text",
    list: "a list",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
}


class DataclassRenderer(JSONRenderer):
    class encoder_class(JSONEncoder):
        def default(self, obj: Any) -> Any:
            return vars(obj) if is_dataclass(obj) else super().default(obj)


class AlwaysJson(BaseContentNegotiation):
    """Leaves `?format=` to the views."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


def body_of(request: Request, **kinds: type | tuple[type, ...]) -> dict[str, Any]:
    """The request's object, which may have only these keys.

    Read here, since DRF would refuse the Content-Type that `curl -d` sends, and take a chunked body for none.
    """
    if len(text := request.read(MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
        raise BadInput(None, f"The body is larger than the limit of {MAX_BODY_BYTES / 1e6:g} MB.")
    try:
        body = clean(json.loads(text or "{}"))
    except (ValueError, RecursionError, ConversionError) as error:
        raise BadInput(None, f"The body is not usable JSON: {error}") from error
    if not isinstance(body, dict):
        raise BadInput(None, "The body must be a JSON object.")
    for name, value in body.items():
        if name not in kinds:
            raise BadInput(name, f"Unknown key {name!r}. {suggest_name(name, kinds)}")
        wanted = kind if isinstance(kind := kinds[name], tuple) else (kind,)
        if value is not None and type(value) not in wanted and not (type(value) is int and float in wanted):
            raise BadInput(name, f"{name} must be {' or '.join(_KINDS[one] for one in wanted)}.")
    return {name: value for name, value in body.items() if value is not None}


def paged(
    request: Request, fetch: Callable[[int], Sequence[T]], cursor: Callable[[T], object], show: Callable[[T], Any]
) -> Response:
    """`fetch` gives up to so many entries that follow the request's cursor."""
    limit = int(number(request.GET, "limit", default=100, least=1, most=1000))
    entries = fetch(limit + 1)
    following = None
    if len(entries) > limit:
        following = replace_query_param(request.build_absolute_uri(), "cursor", str(cursor(entries[limit - 1])))
    return Response({"results": [show(entry) for entry in entries[:limit]], "next": following})


def error_body(message: str, field: str | None = None, line: int | None = None) -> dict[str, Any]:
    return {"detail": message, "errors": [{"field": field, "line": line, "message": message}]}


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RulesError):
        problems = [{"field": p.path or "rules", "line": p.line, "message": p.message} for p in error.problems]
        return Response({"detail": str(error), "errors": problems}, 400)
    if isinstance(error, BadInput):
        return Response(error_body(str(error), error.field), 400)
    if isinstance(error, Conflict):
        return Response(error_body(str(error)), 409)
    if isinstance(error, TooOften):
        return Response(error_body(str(error)), 429, headers={"Retry-After": str(error.seconds)})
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
