"""How a call asks for its answer to be held back. `webcrawl_api.waiting` holds it, once Django is done."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from rest_framework.request import Request

from webcrawl.web.shapes import Query

SCOPE_KEY = "webcrawl.hold"


class Waiting(Query, total=False):
    wait: Annotated[float, Field(ge=0, le=600)]
    """Holds back the answer for up to so many seconds, until the run ends or is paused."""


@dataclass
class Hold:
    is_renewal: bool = False
    """The request is the server's own, for a fresh answer to a call that has waited."""
    run_id: int = 0
    seconds: float = 0.0


def hold_of(request: Request) -> Hold | None:
    hold: Hold | None = getattr(request, "scope", {}).get(SCOPE_KEY)
    return hold
