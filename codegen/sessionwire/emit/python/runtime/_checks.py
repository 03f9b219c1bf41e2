"""Conditions written in CEL."""

from functools import cached_property
from typing import Any, cast

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from sessionwire.spec.cel.program import Program

from ._base import Limit, WholeFloat, WholeNumber, without_surrogates


class Check(Limit):
    """`expr` must be true of `self`. One that cannot be evaluated does not hold."""

    def __init__(self, expr: str, message: str) -> None:
        self._expr = expr
        self._message = message

    @cached_property
    def _program(self) -> Program:
        return Program(self._expr)

    def enforce(self, value: Any) -> None:
        if not self._program.holds({"self": _encodable(value)}):
            raise ValueError(self._message)


class FirstFit:
    """Reads a union as the first member that fits, which decides whether a check sees an int or a double."""

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        schema: Any = handler(source)
        union = schema["schema"] if schema["type"] == "nullable" else schema
        if union["type"] == "union":
            union["mode"] = "left_to_right"
        return cast(core_schema.CoreSchema, schema)


def _encodable_key(key: str, fields: dict[str, Any]) -> str:
    safe = without_surrogates(key)
    while safe != key and safe in fields:
        safe += "#"
    return safe


def _encodable(value: Any) -> Any:
    """A declared `number` is a double. Any other whole number is an int, if one can hold it."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        is_int = not isinstance(value, WholeNumber | WholeFloat) and value % 1 == 0
        return int(value) if is_int and -(2**63) <= value < 2**63 else float(value)
    if isinstance(value, dict):
        return {_encodable_key(key, value): _encodable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_encodable(item) for item in value]
    return without_surrogates(value) if isinstance(value, str) else value
