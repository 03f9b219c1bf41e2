"""CEL's standard functions."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from . import re2
from .times import ACCESSORS, SECOND, duration, time_text, timestamp
from .values import (
    NUMBERS,
    Duration,
    EvaluationError,
    Timestamp,
    Type,
    as_string,
    int64,
    kind,
    uint64,
    undefined,
)

Functions = Mapping[str, Callable[..., Any]]

_DOUBLE = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)", re.ASCII | re.IGNORECASE)
_BOOLS = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}


def size(value: Any) -> int:
    if type(value) is list or kind(value) in ("string", "map", "list", "bytes"):
        return len(value)
    raise undefined("size", value)


def _cannot_convert(value: Any, name: str) -> EvaluationError:
    return EvaluationError(f"{value!r:.60} cannot be converted to {name}")


def _to_int(value: Any) -> int:
    if isinstance(value, Timestamp):
        return value.nanoseconds // SECOND
    if kind(value) == "double" and not -(2**63) < value < 2**63:
        raise _cannot_convert(value, "int")
    if kind(value) in NUMBERS or re.fullmatch("[+-]?[0-9]+", as_string(value)):
        return int64(int(value))
    raise _cannot_convert(value, "int")


def _to_uint(value: Any) -> int:
    if 0 <= value < 2**64 if kind(value) in NUMBERS else re.fullmatch(r"\+?[0-9]+", as_string(value)):
        return uint64(int(value))
    raise _cannot_convert(value, "uint")


def _to_double(value: Any) -> float:
    if kind(value) in NUMBERS or _DOUBLE.fullmatch(as_string(value)):
        return float(value)
    raise _cannot_convert(value, "double")


def _to_bool(value: Any) -> bool:
    found = value if type(value) is bool else _BOOLS.get(as_string(value))
    if found is None:
        raise _cannot_convert(value, "bool")
    return found


def _to_string(value: Any) -> str:
    if isinstance(value, Timestamp | Duration):
        return time_text(value)
    match kind(value):
        case "string":
            return as_string(value)
        case "bool" | "int" | "uint":
            return str(value).lower()
        case "bytes":
            return str(value, "utf-8")
        case "double" if math.isfinite(value):
            return f"{Decimal(repr(float(value))):f}".removesuffix(".0")
        case "double":
            return "NaN" if math.isnan(value) else str(value)
    raise undefined("string", value)


def _matches(text: Any, pattern: Any) -> bool:
    return re2.compiled(as_string(pattern)).find(as_string(text)) is not None


GLOBALS: Functions = {
    "bool": _to_bool,
    "bytes": lambda value: value if isinstance(value, bytes) else as_string(value).encode(),
    "double": _to_double,
    "duration": duration,
    "dyn": lambda value: value,
    "int": _to_int,
    "string": _to_string,
    "timestamp": timestamp,
    "type": lambda value: Type(kind(value)),
    "uint": _to_uint,
}
"""Those called only as `f(x)`."""

METHODS: Functions = {
    "contains": lambda text, part: as_string(part) in as_string(text),
    "endsWith": lambda text, part: as_string(text).endswith(as_string(part)),
    "startsWith": lambda text, part: as_string(text).startswith(as_string(part)),
    **ACCESSORS,
}
"""Those called only as `x.f()`."""

STANDARD: Functions = {**GLOBALS, **METHODS, "chars": size, "matches": _matches, "size": size}
