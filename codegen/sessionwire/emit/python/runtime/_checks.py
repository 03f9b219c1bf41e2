"""Conditions written in CEL."""

import sys
from functools import cache, cached_property
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any, cast

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from ._base import Limit, WholeFloat, WholeNumber, without_surrogates


@cache
def _engine() -> Any:
    """The library's compiled module alone. `import cel` also loads its REPL, which is slow to import."""
    package = find_spec("cel")
    found = package and PathFinder.find_spec("cel.cel", package.submodule_search_locations)
    if not (found and found.loader) or found.name in sys.modules:
        return import_module("cel.cel")
    sys.modules[found.name] = module = module_from_spec(found)
    found.loader.exec_module(module)
    return module


class Check(Limit):
    """`expr` must be true of `self`. One that cannot be evaluated does not hold."""

    def __init__(self, expr: str, message: str) -> None:
        self._expr = expr
        self._message = message

    @cached_property
    def _program(self) -> Any:
        return _engine().compile(self._expr)

    def enforce(self, value: Any) -> None:
        try:
            verdict = self._program.execute(_engine().Context({"self": _encodable(value)}, {"chars": len}))
        except Exception:  # The library raises a different builtin type for each kind of failure.
            verdict = False
        if verdict is not True:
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
