"""CEL's operators. Each tries the commonest types first."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from .times import checked_duration, checked_timestamp
from .values import (
    BOOL_KEYS,
    DURATION,
    NUMBERS,
    TIMESTAMP,
    EvaluationError,
    as_string,
    elements,
    expected,
    int64,
    kind,
    uint64,
    undefined,
    well_formed,
)

Binary = Callable[[Any, Any], Any]

ORDERED = frozenset({*NUMBERS, "bool", "string", "bytes", TIMESTAMP, DURATION})
_ABSENT = object()


def _comparable(a: Any, b: Any) -> tuple[Any, Any]:
    """Two numbers. Beside a double, an integer is rounded to a double."""
    if (isinstance(a, float) or isinstance(b, float)) and abs(a) <= 2**64 and abs(b) <= 2**64:
        return float(a), float(b)
    return a, b


def equals(a: Any, b: Any) -> bool:
    first = type(a)
    if first is str:
        return bool(a == b or (not a.isascii() and as_string(a) == well_formed(b)))
    if first is type(b) and (first is int or first is bool or a is None):
        return bool(a == b)
    left, right = kind(a), kind(b)
    if left in NUMBERS and right in NUMBERS:
        return bool(operator.eq(*_comparable(a, b)))
    if left != right:
        return False
    if left == "list":
        return len(a) == len(b) and all(map(equals, a, b))
    if left == "map":
        return len(a) == len(b) and all(equals(item, _entry(b, key)) for key, item in a.items())
    return bool(a == b)


def _ordering(sign: str, test: Binary) -> Binary:
    def compare(a: Any, b: Any) -> Any:
        if type(a) is int and type(b) is int:
            return test(a, b)
        left, right = kind(a), kind(b)
        if left in NUMBERS and right in NUMBERS:
            return test(*_comparable(a, b))
        if left == right and left in ORDERED:
            return test(well_formed(a), well_formed(b))
        raise undefined(sign, a, b)

    return compare


def _quotient(a: int, b: int) -> int:
    if b == 0:
        raise EvaluationError("division by zero")
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * _quotient(a, b)


def _ratio(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _arithmetic(
    sign: str, whole: Binary, real: Binary | None, others: Mapping[tuple[str, str], Binary]
) -> Binary:
    overloads: dict[tuple[str, str], Binary] = {
        ("int", "int"): lambda a, b: int64(whole(a, b)),
        ("uint", "uint"): lambda a, b: uint64(whole(a, b)),
        **others,
    }
    if real:
        overloads["double", "double"] = lambda a, b: real(float(a), float(b))

    def calculate(a: Any, b: Any) -> Any:
        if overload := overloads.get((kind(a), kind(b))):
            return overload(a, b)
        raise undefined(sign, a, b)

    return calculate


_SUMS: dict[tuple[str, str], Binary] = {
    ("string", "string"): lambda a, b: as_string(a) + as_string(b),
    ("bytes", "bytes"): operator.add,
    ("list", "list"): lambda a, b: [*a, *b],
    (TIMESTAMP, DURATION): lambda a, b: checked_timestamp(a.nanoseconds + b.nanoseconds),
    (DURATION, TIMESTAMP): lambda a, b: checked_timestamp(a.nanoseconds + b.nanoseconds),
    (DURATION, DURATION): lambda a, b: checked_duration(a.nanoseconds + b.nanoseconds),
}
_DIFFERENCES: dict[tuple[str, str], Binary] = {
    (TIMESTAMP, DURATION): lambda a, b: checked_timestamp(a.nanoseconds - b.nanoseconds),
    (TIMESTAMP, TIMESTAMP): lambda a, b: checked_duration(a.nanoseconds - b.nanoseconds),
    (DURATION, DURATION): lambda a, b: checked_duration(a.nanoseconds - b.nanoseconds),
}


def negate(value: Any) -> Any:
    match kind(value):
        case "int":
            return int64(-value)
        case "double":
            return -float(value)
    raise undefined("-", value)


def _entry(entries: Mapping[Any, Any], key: Any) -> Any:
    if isinstance(key, str):
        found = entries.get(key, _ABSENT)
        if found is _ABSENT and not key.isascii() and "\ufffd" in (wanted := as_string(key)):
            return next((entries[other] for other in entries if well_formed(other) == wanted), _ABSENT)
        return found
    if type(key) is bool:
        return entries.get(BOOL_KEYS[key], _ABSENT)
    return entries.get(key, _ABSENT) if isinstance(key, int | float) else _ABSENT


def map_of(*entries: tuple[Any, Any]) -> dict[Any, Any]:
    result = {}
    for key, item in entries:
        if kind(key) not in ("string", "int", "uint", "bool"):
            raise expected("a string, an integer or a bool as a key", key)
        result[BOOL_KEYS[key] if type(key) is bool else well_formed(key)] = well_formed(item)
    if len(result) < len(entries):
        raise EvaluationError("a map repeats a key")
    return result


def index(target: Any, key: Any) -> Any:
    holder = kind(target)
    if holder == "map":
        if (found := _entry(target, key)) is _ABSENT:
            raise EvaluationError(f"there is no `{well_formed(key)}`")
        return found
    if holder != "list" or kind(key) not in NUMBERS:
        raise undefined("[]", target, key)
    if 0 <= key < len(target) and key % 1 == 0:
        return target[int(key)]
    raise EvaluationError(f"there is no item {key} in a list of {len(target)}")


def has(target: Any, field: str) -> bool:
    if type(target) is dict or kind(target) == "map":
        return field in target
    raise undefined("has", target)


def is_in(item: Any, target: Any) -> bool:
    if type(target) is not list and kind(target) == "map":
        return _entry(target, item) is not _ABSENT
    items = elements(target)
    if type(item) is str and (item.isascii() or "\ufffd" not in as_string(item)):
        return item in items
    return any(equals(item, other) for other in items)


BINARY: Mapping[str, Binary] = {
    "==": equals,
    "<": _ordering("<", operator.lt),
    "<=": _ordering("<=", operator.le),
    ">": _ordering(">", operator.gt),
    ">=": _ordering(">=", operator.ge),
    "in": is_in,
    "[]": index,
    "+": _arithmetic("+", operator.add, operator.add, _SUMS),
    "-": _arithmetic("-", operator.sub, operator.sub, _DIFFERENCES),
    "*": _arithmetic("*", operator.mul, operator.mul, {}),
    "/": _arithmetic("/", _quotient, _ratio, {}),
    "%": _arithmetic("%", _remainder, None, {}),
}
