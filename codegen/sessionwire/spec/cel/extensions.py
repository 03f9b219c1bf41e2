"""What rules may call besides CEL's own functions: some of its string and list extensions, and hashes."""

import hashlib
import hmac
from typing import Any

from .functions import Functions
from .operators import BINARY, ORDERED, is_in
from .values import (
    NUMBERS,
    EvaluationError,
    as_int,
    as_list,
    as_string,
    elements,
    kind,
    undefined,
    well_formed,
)

_END: Any = object()
_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_UPPER = {lower: upper for upper, lower in _LOWER.items()}
_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def _span(length: int, start: Any, end: Any) -> slice:
    end = length if end is _END else end
    if 0 <= as_int(start) <= as_int(end) <= length:
        return slice(start, end)
    raise EvaluationError(f"{start} to {end} is not within 0 to {length}")


def _substring(text: Any, start: Any, end: Any = _END) -> str:
    return as_string(text)[_span(len(text), start, end)]


def _index_of(text: Any, part: Any, start: Any = 0) -> int:
    return as_string(text).find(as_string(part), _span(len(text), start, _END).start)


def _replace(text: Any, old: Any, new: Any, limit: Any = -1) -> str:
    return as_string(text).replace(as_string(old), as_string(new), as_int(limit))


def _split(text: Any, separator: Any, limit: Any = -1) -> list[str]:
    whole, separator = as_string(text), as_string(separator)
    if as_int(limit) == 0:
        return []
    if separator:
        return whole.split(separator, max(limit - 1, -1))
    return [*whole[: limit - 1], whole[limit - 1 :]] if 0 < limit < len(whole) else list(whole)


def _flatten(items: Any, depth: Any = 1) -> list[Any]:
    flat = as_list(items)
    if as_int(depth) < 0:
        raise EvaluationError("the depth of `flatten` is negative")
    while depth and "list" in map(kind, flat):
        flat = [part for item in flat for part in (item if kind(item) == "list" else (item,))]
        depth -= 1
    return flat


def _distinct(value: Any) -> list[Any]:
    items = as_list(value)
    if set(map(type, items)) in ({str}, {int}):
        return list(dict.fromkeys(map(well_formed, items)))
    kept: list[Any] = []
    for item in items:
        if not is_in(item, kept):
            kept.append(item)
    return kept


def _sort(value: Any) -> list[Any]:
    items = elements(value)
    kinds = set(map(kind, items))
    if not (kinds <= NUMBERS or (len(kinds) == 1 and kinds <= {*ORDERED, "list"})):
        raise undefined("sort", *{kind(item): item for item in items}.values())
    try:
        return sorted(map(well_formed, items))
    except TypeError:
        raise EvaluationError("the lists to sort hold values that have no order") from None


def _extreme(sign: str, values: tuple[Any, ...]) -> Any:
    items = as_list(values[0]) if len(values) == 1 and kind(values[0]) == "list" else values
    if not items:
        raise EvaluationError("an empty list has no least or greatest item")
    best = items[0]
    for item in items:
        best = item if BINARY[sign](item, best) else best
    return best


def _hmac_sha256(key: Any, text: Any) -> str:
    return hmac.new(as_string(key).encode(), as_string(text).encode(), "sha256").hexdigest()


EXTENSIONS: Functions = {
    "distinct": _distinct,
    "flatten": _flatten,
    "hmac_sha256": _hmac_sha256,
    "indexOf": _index_of,
    "join": lambda items, separator="": as_string(separator).join(map(as_string, elements(items))),
    "lowerAscii": lambda text: as_string(text).translate(_LOWER),
    "max": lambda first, *others: _extreme(">", (first, *others)),
    "min": lambda first, *others: _extreme("<", (first, *others)),
    "replace": _replace,
    "reverse": lambda value: (as_string(value) if isinstance(value, str) else as_list(value))[::-1],
    "sha256": lambda text: hashlib.sha256(as_string(text).encode()).hexdigest(),
    "slice": lambda items, start, end: as_list(items)[_span(len(items), start, end)],
    "sort": _sort,
    "split": _split,
    "substring": _substring,
    "trim": lambda text: as_string(text).strip(_WHITE_SPACE),
    "upperAscii": lambda text: as_string(text).translate(_UPPER),
}
