"""How a call of the API is declared. Its signature says what it takes and gives, and its docstring what it does.

    class HostList(APIView):
        @call("setHostCap", status=201)
        def post(self, request: Request, body: NewCap) -> Cap:

`body` and `query` arrive checked against their shapes (see `shapes`). The other arguments come from the path, and
one that is a `Literal` or `one_of` makes a call of each choice. Returning None answers 204.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import Annotated, Any, Literal, TypeVar, cast, get_origin, get_type_hints

from django.http import Http404, HttpResponseBase
from django.utils.module_loading import import_string
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from webcrawl.rules.errors import excerpt, suggest_name
from webcrawl.web.holds import Waiting, hold_of
from webcrawl.web.inputs import checked_body, checked_query, read_bytes, schema_of
from webcrawl.web.query import MAX_ID, BadInput, id_cursor
from webcrawl.web.shapes import Json, Listing, Paging

T = TypeVar("T")
Shown = TypeVar("Shown")
Handler = TypeVar("Handler", bound=Callable[..., Any])
MAX_KEY_CHARACTERS = 255
_ONCE = "webcrawl_api.repeats.once"
"""By name, since it needs a table, and every app imports this module."""


@dataclass(frozen=True)
class Call:
    name: str
    """The operation's id. `{action}` stands for the path's last part, and `{Owner}` for Spider or Run."""
    handler: Callable[..., Any]
    status: int = 200
    fetches: bool = False
    """It asks another server, so the lower rate limit holds."""
    waits: bool = False
    """It gives one run, and takes `?wait`."""
    keeps_key: bool = False
    """Its service looks after the Idempotency-Key."""

    @cached_property
    def hints(self) -> Json:
        return get_type_hints(self.handler, include_extras=True)

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        marked: tuple[Any, ...] = (Literal, Annotated)
        texts = {name: hint for name, hint in self.hints.items() if get_origin(hint) in marked}
        schemas = {name: schema_of(hint) for name, hint in texts.items() if name != "return"}
        return {name: schema["enum"] for name, schema in schemas.items() if "enum" in schema}

    def respond(self, view: Any, request: Request, path: Json) -> HttpResponseBase:
        seconds = checked_query(Waiting, request.GET).get("wait", 0) if self.waits else 0
        sent = read_bytes(request)
        key = request.headers.get("Idempotency-Key", "") if request.method == "POST" else ""
        if len(key) > MAX_KEY_CHARACTERS:
            raise BadInput("Idempotency-Key", f"An Idempotency-Key has at most {MAX_KEY_CHARACTERS} characters.")
        answer = partial(self._answer, view, request, sent, path)
        response: Any = import_string(_ONCE)(request, key, sent, answer) if key and not self.keeps_key else answer()
        is_due = seconds and response.status_code < 300 and response.data["state"] in ("queued", "running")
        if is_due and (hold := hold_of(request)):
            hold.run_id, hold.seconds = response.data["id"], seconds
        return cast(HttpResponseBase, response)

    def _answer(self, view: Any, request: Request, sent: bytes, path: Json) -> HttpResponseBase:
        for name, choices in self.choices.items():
            if path[name] not in choices:
                raise Http404(f"There is no {name} {excerpt(path[name])}. {suggest_name(path[name], choices)}")
        if "query" in self.hints:
            path = path | {"query": checked_query(self.hints["query"], request.GET)}
        if "body" in self.hints:
            path = path | {"body": checked_body(self.hints["body"], sent)}
        given = self.handler(view, request, **path)
        if isinstance(given, HttpResponseBase):
            return given
        return Response(given, 204 if given is None else self.status)


def call(name: str, **options: Any) -> Callable[[Handler], Handler]:
    """The options are those of `Call`."""

    def declare(handler: Handler) -> Handler:
        declared = Call(name, handler, **options)

        @wraps(handler)
        def respond(view: Any, request: Request, **path: Any) -> HttpResponseBase:
            return declared.respond(view, request, path)

        respond.call = declared  # type: ignore[attr-defined]
        return cast(Handler, respond)

    return declare


def listing(
    request: Request, fetch: Callable[[int], Sequence[T]], cursor: Callable[[T], object], show: Callable[[T], Shown]
) -> Listing[Shown]:
    """`fetch` gives up to so many entries that follow the request's cursor."""
    limit = checked_query(Paging, request.GET).get("limit", 100)
    entries = fetch(limit + 1)
    following = None
    if len(entries) > limit:
        following = replace_query_param(request.build_absolute_uri(), "cursor", str(cursor(entries[limit - 1])))
    return {"results": [show(entry) for entry in entries[:limit]], "next": following}


def by_id(request: Request, rows: Any, show: Callable[[Any], Shown], *, newest_first: bool = False) -> Listing[Shown]:
    """Lists a queryset."""
    if newest_first:
        rows = rows.filter(pk__lt=id_cursor(request.GET, default=MAX_ID)).order_by("-pk")
    else:
        rows = rows.filter(pk__gt=id_cursor(request.GET, default=0)).order_by("pk")
    return listing(request, lambda limit: list(rows[:limit]), lambda row: row.pk, show)


def by_place(request: Request, entries: Iterable[T]) -> Listing[T]:
    """Lists what is worked out whole, and has no lasting key."""
    rest = list(enumerate(entries, 1))[id_cursor(request.GET, default=0) :]
    return listing(request, lambda limit: rest[:limit], lambda pair: pair[0], lambda pair: pair[1])
