"""How much data one page may give. Rules can copy a value into every record, or make it grow at every step."""

from typing import Any

from webcrawl.rules.errors import PageError

MAX_CHARACTERS = 100_000_000
FEW_RECORDS = 30
_TIMES_THE_PAGE = 5
ENTRY = 20
"""What an entry of a list or a record counts as, besides its text."""


def most_for(body: bytes) -> int:
    return max(MAX_CHARACTERS, _TIMES_THE_PAGE * len(body))


def too_much(body: bytes) -> PageError:
    return PageError(
        "Too much data",
        f"The page gives more than the limit of {most_for(body) / 1e6:.0f} MB of data. Look for a large value that "
        "each record repeats, as with a `page:` path, or for records inside each other.",
    )


def weigh(value: Any) -> int:
    if isinstance(value, str):
        return len(value)
    if isinstance(value, list | dict):
        return ENTRY * len(value) + sum(map(weigh, value.values() if isinstance(value, dict) else value))
    return 0


def check_records(records: list[dict[str, Any]], body: bytes) -> None:
    """Weighing all is spared where each could hold the whole page, and what the first has from elsewhere."""
    if len(records) * (len(body) + weigh(records[0])) <= (room := most_for(body)):
        return
    for record in records:
        if (room := room - sum(map(weigh, record.values()))) < 0:
            raise too_much(body)
