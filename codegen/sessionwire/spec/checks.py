"""Runs the CEL `checks` of a shape."""

import sys
from functools import cache
from typing import Any

from sessionwire.spec.cel.program import Program


def plain_numbers(value: Any) -> Any:
    """JSON as a check sees it where no type is declared: a whole number is an int, if one can hold it."""
    if isinstance(value, dict):
        return {key: plain_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain_numbers(item) for item in value]
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= sys.float_info.max:
        return value
    return int(value) if value % 1 == 0 and -(2**63) <= value < 2**63 else float(value)


@cache
def compile_check(expr: str) -> Program:
    """Raises `ValueError` if `expr` is not CEL."""
    return Program(expr)


def holds(expr: str, value: Any) -> bool:
    """Whether a check is true of `value`. One that cannot be evaluated does not hold."""
    return compile_check(expr).holds({"self": value})
