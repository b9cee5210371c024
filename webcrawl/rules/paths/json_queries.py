"""The JSONPath library, with the limits that all other patterns of the rules have."""

import re
from functools import lru_cache
from typing import Any

import jsonpath
from jsonpath.function_extensions import Match, Search

from webcrawl.rules.errors import SettingError
from webcrawl.rules.patterns import Pattern

_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
_pattern = lru_cache(maxsize=128)(Pattern)


class _Match(Match):
    def __call__(self, value: object, pattern: object) -> bool:
        return isinstance(value, str) and isinstance(pattern, str) and _pattern(pattern).matches_whole(value)


class _Search(Search):
    def __call__(self, value: object, pattern: object) -> bool:
        return isinstance(value, str) and isinstance(pattern, str) and _pattern(pattern).matches(value)


class _Environment(jsonpath.JSONPathEnvironment):
    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        self.function_extensions |= {"match": _Match(), "search": _Search()}

    def compare(self, left: object, operator: str, right: object) -> bool:
        if operator == "=~" and isinstance(right, re.Pattern) and isinstance(left, str):
            flags = "".join(f"(?{letter})" for letter, flag in _FLAGS.items() if right.flags & flag)
            return _pattern(flags + right.pattern).matches_whole(left)
        return super().compare(left, operator, right)


_ENVIRONMENT = _Environment()


def compile_query(expression: str, typed: str) -> Any:
    try:
        return _ENVIRONMENT.compile(expression)
    except (jsonpath.JSONPathError, RecursionError, ValueError, OverflowError, re.error) as error:
        reason = getattr(error, "message", "it cannot be read")
        raise SettingError(f"{typed!r} is not a valid JSON path: {reason}.") from error
