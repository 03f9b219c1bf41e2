"""Says whether a value fits a shape and, if it does not, which field is wrong and why.

jsonschema-rs passes a valid value in one call. The judge steps into a shape itself only to find the
field at fault, and where JSON Schema is not enough or not safe: byte limits, CEL checks, strings that
are not UTF-8, some patterns, and recursion, which a deep enough value would turn into a stack overflow.
"""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import jsonschema_rs

from sessionwire.spec import regexes
from sessionwire.spec.bounds import (
    LARGEST,
    MAX_DEPTH,
    beyond_bounds,
    is_shallow,
    is_within,
    needs_python,
    safe_depth,
)
from sessionwire.spec.checks import holds, plain_numbers
from sessionwire.spec.model import Spec
from sessionwire.spec.problems import suggest
from sessionwire.spec.schema import is_told_apart, shape_schema
from sessionwire.spec.shapes import Array, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.syntaxes import pattern_demand
from sessionwire.spec.terms import Side
from sessionwire.spec.traverse import kind_of, kinds, tag_key, tag_values

__all__ = ["MAX_DEPTH", "Judge"]

_DEMANDS = {
    "const": "must be {}",
    "enum": "must be one of {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "minBytes": "must have a length in bytes of at least {}",
    "maxBytes": "must have a length in bytes of at most {}",
    "pattern": "must match {}",
    "minItems": "must have a length of at least {}",
    "maxItems": "must have a length of at most {}",
    "uniqueItems": "must not repeat an item",
    "minProperties": "must have a field count of at least {}",
    "maxProperties": "must have a field count of at most {}",
}
_SURROGATE = re.compile("[\ud800-\udfff]")

Test = Callable[[Any], bool]


@dataclass(frozen=True)
class _Fault:
    why: str
    path: tuple[str | int, ...] = ()

    def __str__(self) -> str:
        where = "".join(
            f".{step}" if isinstance(step, str) and step.isidentifier() else f"[{_show(step)}]"
            for step in self.path
        )
        return f"{where.removeprefix('.')}: {self.why}" if where else self.why


@dataclass
class _Prepared:
    """What is worked out once for a shape. Holding the shape keeps its `id` from being reused."""

    shape: Shape
    kinds: frozenset[str]
    whole: Test | None
    """Passes a valid value in one call; None where that would be unsound or unsafe."""
    limits: list[tuple[Test, str]] | None = None
    variants: dict[tuple[str, Any], Shape] = field(default_factory=dict)


_Verdicts = dict[tuple[int, int], _Fault | None]


class Judge:
    """Judges values by one spec. No value makes it raise."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._prepared: dict[int, _Prepared] = {}
        self._quick: dict[int, tuple[Test | None, int]] = {}

    def frame(self, sender: Side, frame: Any) -> str | None:
        """Why `sender` may not send this frame, or None if it is valid."""
        messages = self._spec.messages(sender)
        tag = self._spec.tag(frame)
        if tag is not None and tag in messages:
            return self.message(messages[tag].shape, frame)
        key = self._spec.transport.discriminator
        if not isinstance(frame, dict):
            return f"a frame must be an object, not {_show(frame)}"
        if key not in frame:
            return f"{key}: is required"
        noun = "a command" if sender == "client" else "an event"
        return f"{key}: {_show(frame[key])} is not {noun}{suggest(_encodable(tag or '')[:80], messages)}"

    def message(self, shape: Shape, frame: dict[str, Any]) -> str | None:
        """As `frame`, for one whose message has this shape."""
        if (quick := self._quick.get(id(shape))) is None:
            quick = self._quick[id(shape)] = self._quick_test(shape)
        test, levels = quick
        if test and is_within(frame, levels) and _passes(test, frame):
            return None
        return self.value(shape, frame) or beyond_bounds(frame)

    def _quick_test(self, shape: Shape) -> tuple[Test | None, int]:
        """A test that passes a valid frame in one call, and the depth to which it is safe."""
        if whole := self._prepare(shape).whole:
            return whole, MAX_DEPTH
        if needs_python(self._spec, shape):
            return None, 0
        return _validator(shape_schema(self._spec, shape)), safe_depth(self._spec, shape)

    def value(self, shape: Shape, value: Any) -> str | None:
        """Why this value does not fit `shape`, or None if it does."""
        try:
            fault = self._fault(shape, value, 0, {})
        except RecursionError:
            return f"nests more than {MAX_DEPTH} levels deep"
        return None if fault is None else str(fault)

    def _fault(self, shape: Shape, value: Any, depth: int, seen: _Verdicts) -> _Fault | None:
        prepared = self._prepare(shape)
        if prepared.whole and _passes(prepared.whole, value):
            return None
        if depth > MAX_DEPTH:
            raise RecursionError
        kind = kind_of(value)
        if kind not in prepared.kinds or (kind == "number" and not abs(value) <= LARGEST):
            return _Fault(f"must be {_either(prepared.kinds)}, not {_show(value)}")
        if isinstance(shape, Ref):
            fault = self._fault(self._spec.named(shape.name).shape, value, depth, seen)
        elif isinstance(shape, Union):
            fault = self._in_union(shape, value, depth, seen)
        else:
            fault = _outline_fault(shape, value) or self._in_parts(shape, value, depth, seen)
        return fault or self._broken_limit(prepared, value)

    def _in_parts(self, shape: Shape, value: Any, depth: int, seen: _Verdicts) -> _Fault | None:
        for step, part in _parts(shape, value):
            if fault := self._fault(part, value[step], depth + 1, seen):
                return _Fault(fault.why, (step, *fault.path))
        return None

    def _in_union(self, union: Union, value: Any, depth: int, seen: _Verdicts) -> _Fault | None:
        if (key := union.discriminator) is not None and (variants := self._prepare(union).variants):
            if key not in value:
                return _Fault("is required", (key,))
            if isinstance(value[key], str | int | float | None) and tag_key(value[key]) in variants:
                return self._fault(variants[tag_key(value[key])], value, depth, seen)
            tags = _show([tag for _, tag in variants], 300)
            return _Fault(f"must be one of {tags}, not {_show(value[key])}", (key,))
        # Members that overlap would try the same part again at each level of a recursive type.
        if (memo := (id(union), id(value))) not in seen:
            faults = []
            for member in union.members:
                if kind_of(value) in self._prepare(member).kinds:
                    faults.append(self._fault(member, value, depth, seen))
                    if faults[-1] is None:
                        return seen.setdefault(memo, None)
            seen[memo] = _nearest([fault for fault in faults if fault])
        return seen[memo]

    def _broken_limit(self, prepared: _Prepared, value: Any) -> _Fault | None:
        shape = prepared.shape
        if prepared.limits is None:
            prepared.limits = [
                (_keyword_test(keyword, limit), _demand(shape, keyword))
                for keyword, limit in shape.keywords.items()
                if keyword in _DEMANDS
            ]
        if not prepared.limits and not shape.checks:
            return None
        safe = _encodable(value)
        for test, demand in prepared.limits:
            if not _passes(test, safe):
                return _Fault(f"{demand}; found {_show(value)}")
        for check in shape.checks:
            if not holds(check.expr, self._typed(shape, safe)):
                return _Fault(check.message)
        return None

    def _typed(self, shape: Shape, value: Any) -> Any:
        """The value as CEL sees it: a `number` is a double and an `integer` an int, however written."""
        shape = self._spec.resolve(shape)
        if isinstance(shape, Union):
            fitting = (member for member in shape.members if self.value(member, value) is None)
            return self._typed(next(fitting, Scalar(kind="any")), value)
        if isinstance(shape, Scalar):
            return float(value) if shape.kind == "number" and abs(value) <= LARGEST else plain_numbers(value)
        typed = {step: self._typed(part, value[step]) for step, part in _parts(shape, value)}
        if isinstance(value, dict):
            return {key: typed[key] if key in typed else plain_numbers(value[key]) for key in value}
        return list(typed.values())

    def _prepare(self, shape: Shape) -> _Prepared:
        if (prepared := self._prepared.get(id(shape))) is None:
            suffices = is_shallow(self._spec, shape) and not needs_python(self._spec, shape)
            whole = _validator(shape_schema(self._spec, shape)) if suffices else None
            prepared = self._prepared[id(shape)] = _Prepared(shape, kinds(self._spec, shape), whole)
            if isinstance(shape, Union) and shape.discriminator is not None and is_told_apart(shape):
                for member in shape.members:
                    for tag in tag_values(self._spec, member, shape.discriminator):
                        prepared.variants[tag_key(tag)] = member
        return prepared


def _parts(shape: Shape, value: Any) -> Iterable[tuple[Any, Shape]]:
    """Each key or index of `value` that `shape` describes, with the shape that it must have."""
    match shape:
        case Record():
            return [(field.name, field.shape) for field in shape.fields if field.name in value]
        case Map():
            return ((key, shape.values) for key in value)
        case Array():
            return ((index, shape.items) for index in range(len(value)))
        case Tuple():
            return enumerate(shape.items)
    return ()


def _outline_fault(shape: Shape, value: Any) -> _Fault | None:
    if isinstance(shape, Tuple) and len(value) != len(shape.items):
        return _Fault(f"must have a length of {len(shape.items)}, not {len(value)}")
    if isinstance(shape, Record):
        for declared in shape.fields:
            if declared.required and declared.name not in value:
                return _Fault("is required", (declared.name,))
        for key in value if shape.strict else ():
            if shape.field(key) is None:
                return _Fault("is not a known field", (key,))
    return None


def _nearest(faults: list[_Fault]) -> _Fault:
    """Of the ways in which a value misses a union's members, the one that got furthest in."""
    depth = max(len(fault.path) for fault in faults)
    deepest = list(dict.fromkeys(fault for fault in faults if len(fault.path) == depth))
    if len(deepest) == 1:
        return deepest[0]
    return _Fault(f"fits no alternative ({'; or '.join(str(fault)[:200] for fault in deepest[:4])})")


def _validator(schema: dict[str, Any]) -> Test:
    return jsonschema_rs.Draft202012Validator(_encodable(schema, -10_000), validate_formats=False).is_valid


def _demand(shape: Shape, keyword: str) -> str:
    if keyword == "pattern" and (words := pattern_demand(shape.keywords)):
        return f"must {words}"
    return _DEMANDS[keyword].format(_show(shape.keywords[keyword], 300))


def _keyword_test(keyword: str, limit: Any) -> Test:
    if keyword == "pattern" and regexes.is_misread(limit):
        with suppress(ValueError):  # Not ECMA-262 after all, so there is no other reading to prefer.
            search = regexes.searcher(limit)
            return lambda value: not isinstance(value, str) or search(value)
    if keyword not in ("minBytes", "maxBytes"):
        return _validator({keyword: limit})

    def within_limit(value: Any) -> bool:
        if not isinstance(value, str | bytes):
            return True
        size = len(value.encode() if isinstance(value, str) else value)
        return bool(size >= limit if keyword == "minBytes" else size <= limit)

    return within_limit


def _passes(test: Test, value: Any) -> bool:
    try:
        return test(value)
    except (ValueError, TypeError, OverflowError):  # A lone surrogate, or something that is not JSON.
        return False


def _encodable(value: Any, depth: int = 0) -> Any:
    """Swap each lone surrogate for a private-use character: still one code point, and three bytes."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub(lambda half: chr(ord(half[0]) + 0x800), value)
    if isinstance(value, list | tuple):
        return [_encodable(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {_encodable_key(key, value): _encodable(item, depth + 1) for key, item in value.items()}
    return value


def _encodable_key(key: Any, fields: dict[Any, Any]) -> Any:
    safe = _encodable(key)
    while isinstance(key, str) and safe != key and safe in fields:
        safe += "#"
    return safe


def _either(allowed: frozenset[str]) -> str:
    names = sorted(allowed - {"integer"} if "number" in allowed else allowed, key=lambda n: (n == "null", n))
    article = {"null": "", "bytes": "", "integer": "an ", "array": "an ", "object": "an "}
    return " or ".join(article.get(name, "a ") + name for name in names) or "absent"


def _show(value: Any, width: int = 60) -> str:
    """A value as short, printable JSON."""
    try:
        text = json.dumps(value[: width + 1] if isinstance(value, str | list) else value, ensure_ascii=False)
    except (ValueError, TypeError, RecursionError):
        return _either(frozenset({kind_of(value)}))
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)
