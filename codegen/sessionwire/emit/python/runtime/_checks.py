"""Conditions written in CEL."""

from functools import cached_property
from typing import Any

import cel

from ._base import LargeNumber, Limit, without_surrogates


class Check(Limit):
    """`expr` must be true of `self`. One that cannot be evaluated does not hold."""

    def __init__(self, expr: str, message: str) -> None:
        self._expr = expr
        self._message = message

    @cached_property
    def _program(self) -> cel.Program:
        return cel.compile(self._expr)

    def enforce(self, value: Any) -> None:
        try:
            verdict = self._program.execute(cel.Context({"self": _encodable(value)}, {"chars": len}))
        except Exception:  # The library raises a different builtin type for each kind of failure.
            verdict = False
        if verdict is not True:
            raise ValueError(self._message)


def _encodable(value: Any) -> Any:
    if isinstance(value, LargeNumber):
        return float(value) if abs(value) < 1e308 else value
    if isinstance(value, dict):
        return {without_surrogates(key): _encodable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_encodable(item) for item in value]
    return without_surrogates(value) if isinstance(value, str) else value
