"""What a call's query, body and answer are made of. mypy, the checks of input and the OpenAPI document all read these.

A docstring under a key describes it in the document. A class's name is its name there, so no two may share one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar, get_type_hints

from pydantic import ConfigDict, Field, WithJsonSchema, with_config
from typing_extensions import TypedDict

T = TypeVar("T")
Json = dict[str, Any]
RULES_REF = "webcrawl:rules"
RulesObject = Annotated[Json, WithJsonSchema({"x-ref": RULES_REF})]
"""Checked by `load_rules`, whose errors have lines."""


@with_config(ConfigDict(use_attribute_docstrings=True))
class Answer(TypedDict):
    pass


@with_config(ConfigDict(use_attribute_docstrings=True, extra="forbid", strict=True))
class Body(TypedDict):
    """A null counts as a key that was left out."""


@with_config(ConfigDict(use_attribute_docstrings=True, allow_inf_nan=False))
class Query(TypedDict):
    """An empty value counts as one that was left out."""


def ignoring(answer: type) -> Callable[[T], T]:
    """Lets a body have the answer's other keys too, so that what was read can be changed and sent back."""

    def mark(body: Any) -> Any:
        body.ignored = [key for key in get_type_hints(answer) if key not in get_type_hints(body)]
        return body

    return mark


@dataclass(frozen=True)
class Media:
    """For an answer that is not JSON: `Annotated[HttpResponseBase, Media("text/csv")]`."""

    type: str


class Paging(Query, total=False):
    cursor: str
    """Where to go on, as the `next` link has it."""
    limit: Annotated[int, Field(ge=1, le=1000)]
    """Entries in one answer, 100 by default."""


class Listing(Answer, Generic[T]):
    results: list[T]
    next: str | None
    """The address of the following entries, or null after the last."""


class Problem(Answer):
    field: str | None
    line: int | None
    """In the rules' text."""
    message: str


class Error(Answer):
    detail: str
    """The cause and the remedy."""
    errors: list[Problem]


class Outcome(Answer):
    ok: bool
    message: str
