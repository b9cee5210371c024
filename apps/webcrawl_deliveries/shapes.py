"""Destinations, outputs and deliveries as the API takes and gives them."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, NotRequired

from webcrawl.rules.schema.output import Output
from webcrawl.web.shapes import Answer, Body, Json, Query, ignoring, like_model, one_of
from webcrawl_deliveries.models import Delivery

DeliveryState = Annotated[str, one_of(Delivery.State.values)]

if TYPE_CHECKING:
    NewOutput = Json
else:
    NewOutput = like_model("NewOutput", Output)


class ShownDestination(Answer):
    name: str
    type: str
    uri: str
    """With its password masked."""
    secret: str | None
    """Masked."""
    set_by: str | None
    """The environment variable that defines it."""


@ignoring(ShownDestination)
class DestinationChange(Body, total=False):
    """A new one needs `name`, `type` and `uri`. Later, what is left out keeps its value."""

    name: str
    type: str
    uri: str
    secret: str


class SigningSecret(Answer):
    secret: str


class ShownOutput(Answer):
    number: int
    """Its place among the rules' outputs, from 1."""
    label: str
    type: str
    send: str
    mode: str
    notes: NotRequired[list[str]]


class DeliveryFilter(Query, total=False):
    state: DeliveryState


class ShownDelivery(Answer):
    id: int
    spider: str
    run: int
    type: str
    label: str
    state: DeliveryState
    sent: int
    refused: int
    refusals: list[Any]
    failures: int
    error: str
    created_at: datetime
    finished_at: datetime | None
    next_attempt_at: datetime | None
    download: str | None
    """The path of its file."""


class StartedDeliveries(Answer):
    results: list[ShownDelivery]
    next: None
