"""Runs the CEL `checks` of a shape. CEL is imported only once a spec has one."""

import re
import sys
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import cel

_STRING_OR_SIZE = re.compile(
    r"""(?P<string>[rR](?:"[^"]*"|'[^']*')|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\bsize(?=\s*\()"""
)


def portable(expr: str) -> str:
    """Call `chars` in place of `size`: CEL counts a string's code points, but this library its bytes."""
    return _STRING_OR_SIZE.sub(lambda match: match["string"] or "chars", expr)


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
def compile_check(expr: str) -> "cel.Program":
    """Raises `ValueError` if `expr` is not CEL."""
    import cel

    return cel.compile(portable(expr))


def holds(expr: str, value: Any) -> bool:
    """Whether a check is true of `value`. One that cannot be evaluated does not hold."""
    import cel

    try:
        return compile_check(expr).execute(cel.Context({"self": value}, {"chars": len})) is True
    except Exception:  # The library raises a different builtin type for each kind of failure.
        return False
