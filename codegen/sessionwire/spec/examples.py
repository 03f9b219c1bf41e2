"""A valid example of any shape, the same on every run. Declared examples come first."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from sessionwire.spec.judge import Judge
from sessionwire.spec.matching_text import matching_text
from sessionwire.spec.model import Spec
from sessionwire.spec.shapes import Array, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.syntaxes import trimmed_lengths

MAX_TRIES = 300
"""Candidates judged for one shape."""
MAX_SIZE = 5000
"""Values and characters in one example."""
_KEPT = 8
_COMFORTABLE_SIZE = 400
_FORMATS = {
    "date": "2025-01-31",
    "date-time": "2025-01-31T12:00:00Z",
    "duration": "PT1S",
    "email": "user@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "12:00:00Z",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}

Limits = Mapping[str, Any]


class NoExampleError(ValueError):
    """The search found no valid value. The shape needs `examples` of its own, or has no valid value."""


class Examples:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._judge = Judge(spec)
        self._found: dict[str, list[Any]] = {}
        self._open: set[str] = set()
        self._failed: set[str] = set()

    def of(self, shape: Shape) -> Any:
        """Raises `NoExampleError` rather than return something invalid."""
        for value in self._values(shape, "text", {}, 1):
            return value
        raise NoExampleError(f"{shape.at}: found no valid value; give this shape `examples`")

    def _values(self, shape: Shape, name: str, outer: Limits, count: int = _KEPT) -> list[Any]:
        """A few valid values. `outer` holds the limits of the reference or union that led here."""
        limits = {**shape.keywords, **outer}
        declared = [*shape.examples, *(limits[key] for key in ("const", "default") if key in limits)]
        candidates = itertools.chain(declared, limits.get("enum") or self._built(shape, name, limits))
        if "const" in limits:
            candidates = itertools.chain([limits["const"]])
        needs_judging = bool(shape.keywords or shape.checks or shape.examples or outer)
        kept: dict[str, Any] = {}
        for value in map(_plain, itertools.islice(candidates, MAX_TRIES + count)):
            if _size(value) > MAX_SIZE and value not in declared:
                continue
            if not needs_judging or self._judge.value(shape, value) is None:
                kept.setdefault(repr(value), value)
            if len(kept) == count:
                break
        return list(kept.values())

    def _built(self, shape: Shape, name: str, limits: Limits) -> Iterable[Any]:
        match shape:
            case Ref():
                return self._named(shape, name, limits)
            case Union():
                each = [self._values(member, name, limits) for member in shape.members]
                return [values[i] for i in range(_KEPT) for values in each if i < len(values)]
            case Scalar():
                return _scalars(shape.kind, name, limits)
            case Tuple():
                return map(list, _combinations([self._values(item, name, {}) for item in shape.items]))
            case Array():
                least = min(limits.get("minItems", 0), MAX_SIZE)
                items = self._values(shape.items, name, {}, max(_KEPT, least))
                return _lists(items, least)
            case Map():
                lists = _lists(self._values(shape.values, name, {}), limits.get("minProperties", 0))
                return ({f"key{i}": item for i, item in enumerate(items, 1)} for items in lists)
            case Record():
                return self._records(shape, limits)
        raise TypeError(shape)

    def _named(self, ref: Ref, name: str, limits: Limits) -> list[Any]:
        """Inside itself a type has no values, which leaves only the ways out of the recursion."""
        target = self._spec.named(ref.name).shape
        shared = not limits and not isinstance(target, Scalar)
        if shared and ref.name in self._found:
            return self._found[ref.name]
        if ref.name in self._open or (shared and ref.name in self._failed):
            return []
        self._open.add(ref.name)
        values = self._values(target, name, limits)
        self._open.remove(ref.name)
        if shared and values:
            self._found[ref.name] = values
            self._failed.clear()
        elif shared:
            self._failed.add(ref.name)
        return values

    def _records(self, shape: Record, limits: Limits) -> Iterator[dict[str, Any]]:
        absent = object()
        options = [self._values(field.shape, field.name, {}) for field in shape.fields]
        roomy = sum(_size(values[0]) for values in options if values) <= _COMFORTABLE_SIZE
        for field, values in zip(shape.fields, options, strict=True):
            if not field.required:
                options_before = 1 if roomy and field.shape.deprecated is None else 0
                values.insert(options_before, absent)
        bare = [absent if absent in values else values[0] for values in options if values]
        rows = _combinations(options)
        for row in itertools.chain(itertools.islice(rows, 1), [bare] * all(options), rows):
            record = {
                field.name: item for field, item in zip(shape.fields, row, strict=True) if item is not absent
            }
            spare = 0 if shape.strict else min(limits.get("minProperties", 0), MAX_SIZE) - len(record)
            yield record | {f"key{i + 1}": i for i in range(spare)}


def _combinations(options: list[list[Any]]) -> Iterator[list[Any]]:
    """The first of each, then every change of one place, then of two, and so on."""
    if not all(options):
        return
    free = [place for place, values in enumerate(options) if len(values) > 1]
    for count in range(len(free) + 1):
        for places in itertools.combinations(free, count):
            for picks in itertools.product(*(options[place][1:] for place in places)):
                changed = dict(zip(places, picks, strict=True))
                yield [changed.get(place, values[0]) for place, values in enumerate(options)]


def _lists(items: list[Any], least: int) -> Iterator[list[Any]]:
    for start, more in itertools.product(range(len(items)), range(2)):
        length = min(max(least, 1), MAX_SIZE) + more
        yield [items[(start + i) % len(items)] for i in range(length)]
        if (start, more, least) == (0, 0, 0):
            yield []
    if not items:
        yield []


def _scalars(kind: str, name: str, limits: Limits) -> Iterable[Any]:
    match kind:
        case "null":
            return [None]
        case "boolean":
            return [True, False]
        case "integer" | "number":
            return _numbers(limits, whole=kind == "integer")
        case "any":
            return itertools.chain([{}, None, True], _strings(name, limits))
    return _strings(name, limits)


def _numbers(limits: Limits, *, whole: bool) -> Iterator[int | float]:
    lows = [Decimal(str(limits[key])) for key in ("minimum", "exclusiveMinimum") if key in limits]
    highs = [Decimal(str(limits[key])) for key in ("maximum", "exclusiveMaximum") if key in limits]
    step = Decimal(str(limits.get("multipleOf", 1)))
    start = math.floor(min([max([Decimal(1), *lows]), *highs]) / step)
    near = ((start + i * sign) * step for i in range(MAX_SIZE) for sign in (1, -1))
    middle = [(max(lows) + min(highs)) / 2] if lows and highs else []
    for number in itertools.chain(itertools.islice(near, 6), lows, highs, middle, near):
        if number == int(number):
            yield int(number)
        elif not whole:
            yield float(number)


def _strings(name: str, limits: Limits) -> Iterator[str]:
    least = min(max(limits.get("minLength", 0), limits.get("minBytes", 0)), MAX_SIZE)
    most = min(limits.get("maxLength", MAX_SIZE), limits.get("maxBytes", MAX_SIZE))
    if limits.get("format") in _FORMATS:
        yield _FORMATS[limits["format"]]
    if lengths := trimmed_lengths(limits):
        most = min(most, MAX_SIZE if lengths[1] is None else lengths[1])
    elif "pattern" in limits:
        for repeats in (3, 1, 0, 2, *range(4, 9), *range(max(least - 16, 9), least + 1)):
            for text in matching_text(limits["pattern"], repeats):
                yield from (text, text.ljust(least, "a"), text.rjust(least, "a"))
        return
    word = name if name.isascii() and name.isprintable() else "text"
    yield from (word.ljust(least, "x")[:most], "", "\U0001f600" * min(least, most))
    for number in itertools.count(2):
        yield f"{word}-{number}".rjust(least, "x")[-most:]


def _plain(value: Any) -> Any:
    """A fresh copy made of dicts and lists."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _size(value: Any) -> int:
    if isinstance(value, dict):
        return 1 + sum(len(key) + _size(item) for key, item in value.items())
    if isinstance(value, list):
        return 1 + sum(map(_size, value))
    return max(len(value), 1) if isinstance(value, str) else 1
