"""Moves every encrypted value to the newest key. Each row stands alone, so it can be cut off and run again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from cryptography.fernet import InvalidToken
from django.apps import apps
from django.db import connection, transaction

from webcrawl.db.encryption import TOKEN_START, cipher, mark_of
from webcrawl.errors import Conflict
from webcrawl_runs.nodes import live_workers

OTHERWISE_NAMED = {
    "network.PoolProxy.credentials", "network.ProxyPool.check_url", "network.ProxyPool.list_url", "runs.Memory.value",
}  # fmt: skip
"""The encrypted columns whose names do not start with `encrypted`."""
_BATCH = 200
_MAX_PASSES = 5


@dataclass
class Outcome:
    moved: int = 0
    unreadable: Counter[str] = field(default_factory=Counter)
    """By table, the values that none of the keys opens. They stay as they are."""


def encrypted_columns() -> list[tuple[Any, str]]:
    return [
        (model, column.name)
        for model in apps.get_models()
        for column in model._meta.get_fields(include_parents=False)
        if column.name.startswith("encrypted") or f"{model._meta.label}.{column.name}" in OTHERWISE_NAMED
    ]


def refuse_if_nodes_lag(key: str) -> None:
    lagging = live_workers().exclude(node__key_mark=mark_of(key)).values_list("node__hostname", flat=True)
    if names := sorted(set(lagging)):
        raise Conflict(
            f"These nodes still write with another key: {', '.join(names)}. Restart them with this "
            "WEBCRAWL_SECRET_KEY, then repeat the command."
        )


def reencrypt(keys: Sequence[str]) -> Outcome:
    """To the first key. It ends on a pass that finds nothing: a process may save a row as it had read it."""
    moved = 0
    for _ in range(_MAX_PASSES):
        found = Outcome()
        for model, column in encrypted_columns():
            for rows in _batches(model, column):
                _move(model, column, rows, keys, found)
        if not found.moved:
            return Outcome(moved, found.unreadable)
        moved += found.moved
    raise Conflict("Something still writes with an old key. Restart every process with the new one, then repeat this.")


def _batches(model: Any, column: str) -> Iterator[list[tuple[Any, str]]]:
    tokens = model._base_manager.filter(**{f"{column}__startswith": TOKEN_START}).order_by("pk")
    rest = tokens
    while rows := list(rest.values_list("pk", column)[:_BATCH]):
        yield rows
        rest = tokens.filter(pk__gt=rows[-1][0])


def _move(model: Any, column: str, rows: list[tuple[Any, str]], keys: Sequence[str], found: Outcome) -> None:
    # SQLite would sync the disk for each row. On Postgres, to hold several rows could deadlock with a shift.
    with transaction.atomic() if connection.vendor == "sqlite" else nullcontext():
        for pk, token in rows:
            if _opens(keys[0], token):
                continue
            try:
                fresh = cipher(*keys).rotate(token).decode()
            except InvalidToken:
                found.unreadable[model._meta.db_table] += 1
            else:  # Unless someone has stored a newer value meanwhile.
                model._base_manager.filter(pk=pk, **{column: token}).update(**{column: fresh})
                found.moved += 1


def _opens(key: str, token: str) -> bool:
    try:
        cipher(key).decrypt(token)
    except InvalidToken:
        return False
    return True
