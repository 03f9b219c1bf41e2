"""CEL's values and types. JSON values stand for themselves, and are never copied or changed.

A JSON string may hold half a surrogate pair, and a CEL string may not. Operations read one as U+FFFD.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")


class EvaluationError(Exception):
    """An expression has no value here, most often because it reads a field that is absent."""


class Uint(int):
    __slots__ = ()


@dataclass(frozen=True)
class Type:
    name: str


@dataclass(frozen=True, order=True)
class Timestamp:
    nanoseconds: int
    """Since 1970."""


@dataclass(frozen=True, order=True)
class Duration:
    nanoseconds: int


class BoolKey(str):
    """`true` or `false` as the key of a map, where Python would take it for 1 or 0."""

    __slots__ = ()
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


BOOL_KEYS = (BoolKey("false"), BoolKey("true"))
TIMESTAMP, DURATION = "google.protobuf.Timestamp", "google.protobuf.Duration"
NUMBERS = frozenset({"int", "uint", "double"})

_KINDS: dict[type, str] = {
    bool: "bool",
    Uint: "uint",
    int: "int",
    float: "double",
    str: "string",
    bytes: "bytes",
    type(None): "null_type",
    dict: "map",
    list: "list",
    Mapping: "map",
    Sequence: "list",
    Type: "type",
    Timestamp: TIMESTAMP,
    Duration: DURATION,
}
TYPES = {name: Type(name) for name in _KINDS.values()}


def kind(value: Any) -> str:
    """The name of a value's type. A JSON integer that needs more than 64 bits is a double."""
    name = _KINDS.get(type(value))
    if name is None:
        name = next((name for base, name in _KINDS.items() if isinstance(value, base)), type(value).__name__)
    return "double" if name == "int" and not -(2**63) <= value < 2**63 else name


def undefined(operation: str, *operands: Any) -> EvaluationError:
    return EvaluationError(f"`{operation}` is not defined for {' and '.join(map(kind, operands))}")


def expected(wanted: str, value: Any) -> EvaluationError:
    return EvaluationError(f"expected {wanted}, found {kind(value)}")


def int64(number: int) -> int:
    if -(2**63) <= number < 2**63:
        return number
    raise EvaluationError("the result does not fit in an int")


def uint64(number: int) -> Uint:
    if 0 <= number < 2**64:
        return Uint(number)
    raise EvaluationError("the result does not fit in a uint")


def well_formed(value: Any) -> Any:
    """A string without half a surrogate pair, or any other value as it is."""
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) and not value.isascii() else value


def as_bool(value: Any) -> bool:
    if type(value) is bool:
        return value
    raise expected("a bool", value)


def as_int(value: Any) -> int:
    if kind(value) == "int":
        return int(value)
    raise expected("an int", value)


def as_string(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    raise expected("a string", value)


def as_list(value: Any) -> list[Any]:
    if type(value) is list:
        return value
    if kind(value) == "list":
        return list(value)
    raise expected("a list", value)


def elements(value: Any) -> list[Any]:
    """The items of a list, or the keys of a map."""
    if type(value) is list:
        return value
    if kind(value) == "map":
        return [key is BOOL_KEYS[True] if type(key) is BoolKey else key for key in value]
    return as_list(value)
