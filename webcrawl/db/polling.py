"""For a query that is asked again and again. Django takes ten times as long to build one as the database to run it."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import QuerySet


def polled(query: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """Gives the first column, unconverted. `query` may depend on nothing but its arguments: the time is `Now()`."""
    compiled = lru_cache(maxsize=32)(lambda *arguments: query(*arguments).query.sql_with_params())

    def ask(*arguments: Hashable) -> list[Any]:
        with connection.cursor() as cursor:
            cursor.execute(*compiled(*arguments))
            return [row[0] for row in cursor.fetchall()]

    return ask
