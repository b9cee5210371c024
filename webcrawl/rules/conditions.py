"""A filter's condition: a small expression over a record's fields that can run no code."""

import ast
import operator
from collections.abc import Callable, Collection
from typing import Any

from simpleeval import EvalWithCompoundTypes, InvalidExpression

from webcrawl.rules.errors import ConversionError, SettingError, excerpt, suggest_name
from webcrawl.rules.values import as_text

MAX_LENGTH = 2000
MAX_DIGITS = 300
_TOO_LARGE = 10**MAX_DIGITS
_CONSTANTS = {"null": None, "true": True, "false": False}


def _ordering(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], bool]:
    return lambda left, right: left is not None and right is not None and compare(left, right)


def _arithmetic(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Numbers only: on text, * and % can build values of any size."""

    def calculate(left: Any, right: Any) -> Any:
        if left is None or right is None:
            return None
        if not isinstance(left, int | float) or not isinstance(right, int | float):
            raise TypeError("arithmetic needs numbers")
        if abs(left) >= _TOO_LARGE or abs(right) >= _TOO_LARGE:
            raise OverflowError(f"a number has more than the limit of {MAX_DIGITS} digits")
        return apply(left, right)

    return calculate


def _null_safe(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value is None else function(value)


def _contains(part: Any, whole: Any) -> bool:
    return whole is not None and (part is not None or not isinstance(whole, str)) and part in whole


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.is_, ast.IsNot: operator.is_not,
    ast.Lt: _ordering(operator.lt), ast.LtE: _ordering(operator.le),
    ast.Gt: _ordering(operator.gt), ast.GtE: _ordering(operator.ge),
    ast.In: _contains, ast.NotIn: lambda part, whole: not _contains(part, whole),
    ast.Add: _arithmetic(operator.add), ast.Sub: _arithmetic(operator.sub), ast.Mult: _arithmetic(operator.mul),
    ast.Div: _arithmetic(operator.truediv), ast.Mod: _arithmetic(operator.mod),
    ast.Not: operator.not_, ast.USub: _null_safe(operator.neg),
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "len": lambda value: 0 if value is None else len(value),
    "abs": _null_safe(abs),
    "lower": _null_safe(lambda value: as_text(value).lower()),
    "upper": _null_safe(lambda value: as_text(value).upper()),
    "startswith": lambda value, start: as_text(value).startswith(start),
    "endswith": lambda value, end: as_text(value).endswith(end),
}
_ALLOWED = (
    *_OPERATORS, ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load,
    ast.Constant, ast.List, ast.Tuple, ast.Subscript,
)  # fmt: skip


class Condition:
    def __init__(self, text: str, known: Collection[str] | None) -> None:
        """`known` names the fields and params; None if a table's header will decide them."""
        self.text = text.strip()
        try:
            if len(text) > MAX_LENGTH:
                raise ValueError(f"it is longer than {MAX_LENGTH:,} characters")
            self.tree = ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            reason = getattr(error, "msg", error)
            raise SettingError(
                f"{excerpt(text)} is not a condition: {reason}. Use ==, !=, <, >, in, and, or, not."
            ) from error
        nodes = list(ast.walk(self.tree))
        called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
        self.names = {n.id for n in nodes if isinstance(n, ast.Name) and id(n) not in called} - set(_CONSTANTS)
        for node in nodes:
            if not isinstance(node, _ALLOWED) or (id(node) in called and getattr(node, "id", "") not in _FUNCTIONS):
                raise SettingError(
                    f"A condition has fields, numbers, texts, comparisons and the functions {', '.join(_FUNCTIONS)}, "
                    "but no methods or other code. For example: price > 0 and 'lamp' in lower(title)"
                )
        if known is not None and (unknown := sorted(self.names - set(known))):
            raise SettingError(
                f"There is no field {unknown[0]!r}. {suggest_name(unknown[0], known)} Text needs quotes."
            )
        self.evaluator = EvalWithCompoundTypes(operators=_OPERATORS, functions=dict(_FUNCTIONS))

    def holds(self, values: dict[str, Any]) -> bool:
        self.evaluator.names = {name: values.get(name) for name in self.names} | _CONSTANTS
        try:
            return bool(self.evaluator.eval(self.text, self.tree))
        except (TypeError, ValueError, LookupError, ArithmeticError, InvalidExpression, RecursionError) as error:
            raise ConversionError(
                f"The condition {excerpt(self.text)} failed: {error}. To compare numbers, add `| float` to the field."
            ) from error
