"""What a call's query, body and answer are made of. mypy, the checks of input and the OpenAPI document all read these.

A docstring under a key describes it in the document. A class's name is its name there, so no two may share one.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, NotRequired, Required, TypeVar, cast, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, WithJsonSchema, with_config
from pydantic_core import core_schema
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
    """A null, or an empty text for a choice, counts as a key that was left out."""


@with_config(ConfigDict(use_attribute_docstrings=True, allow_inf_nan=False))
class Query(TypedDict):
    """An empty value counts as one that was left out."""


def ignoring(answer: type) -> Callable[[T], T]:
    """Lets a body have the answer's other keys too, so that what was read can be changed and sent back."""

    def mark(body: Any) -> Any:
        body.ignored = [key for key in get_type_hints(answer) if key not in get_type_hints(body)]
        return body

    return mark


class Media:
    """For an answer that is not JSON: `Annotated[HttpResponseBase, Media("text/csv")]`."""

    def __init__(self, *types: str) -> None:
        self.types = [one.partition(";")[0] for one in types]


@dataclass(frozen=True)
class Only:
    """Marks a key of a query that counts only on the routes with this path argument."""

    argument: str


def one_of(choices: Iterable[str]) -> GetPydanticSchema:
    """`Annotated[str, one_of(REGISTRY)]` is a `Literal` that follows the registry."""
    return GetPydanticSchema(lambda *_: core_schema.literal_schema(list(map(str, choices))))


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


def outcome(is_ok: bool, message: str) -> Outcome:
    return {"ok": is_ok, "message": message}


def picked(shape: type[T], source: object, /, **given: Any) -> T:
    """An answer whose required keys, apart from those given, are the source's attributes."""
    required = cast(Any, shape).__required_keys__
    keys = (key for key in shape.__annotations__ if key in given or key in required)
    return cast(T, {key: given[key] if key in given else getattr(source, key) for key in keys})


def body_with(name: str, keys: Json) -> Any:
    """A body whose keys are known only when the program runs."""
    return with_config(ConfigDict(extra="forbid", strict=True))(cast(Any, TypedDict)(name, keys))


def like_model(name: str, model: type[BaseModel]) -> Any:
    """A body with the keys of a section of the rules. `load_rules` checks the values, once they are in their place."""
    keys: Json = {}
    for key, schema in model.model_json_schema()["properties"].items():
        presence: Any = Required if model.model_fields[key].is_required() else NotRequired
        keys[key] = presence[Annotated[Any, WithJsonSchema(schema)]]
    return body_with(name, keys)
