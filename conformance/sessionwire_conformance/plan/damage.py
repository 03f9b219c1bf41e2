"""Ways to make a valid frame or request invalid, one at a time."""

from collections.abc import Iterator
from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.examples import Examples, NoExampleError
from sessionwire.spec.shapes import Array, Record, Scalar, Shape
from sessionwire.spec.traverse import alternatives, kinds
from sessionwire_conformance.plan.steps import Damage
from sessionwire_conformance.plan.survey import Path, Survey
from sessionwire_conformance.plan.values import UNKNOWN_FIELD

UNDECODABLE = {"truncated": '{"', "text": "not json", "empty": ""}
NOT_COMMANDS: dict[str, Any] = {"null": None, "list": [], "number": 7, "string": "text", "object": {}}
OVERSIZED = "oversized"
LARGE = ("too_long", "too_many")
UNKNOWN_TAG = "sessionwire_no_such_command"

_OTHER_TYPES: dict[str, Any] = {"integer": 7, "string": "7", "array": [], "boolean": True}
_LOOKALIKES: list[tuple[str, str, Any]] = [
    ("object", "array", []),
    ("array", "object", {}),
    ("integer", "number", 1.5),
    ("boolean", "string", "false"),
    ("string", "array", ["7"]),
]
"""A kind, another kind, and a value of that other."""
_MOST_ITEMS = 10_000
_LARGEST = 64 * 2**20


def damages(survey: Survey, owner: str, record: Record, path: Path = ()) -> Iterator[tuple[Damage, Path]]:
    """Every way to damage one field of a record, or of a record that it must contain."""
    spec = survey.spec
    if record.strict:
        yield "extra", (*path, UNKNOWN_FIELD)
    for item in record.fields:
        here, shape = (*path, item.name), spec.resolve(item.shape)
        inner = record_in(spec, shape)
        if not path and _repeats_the_envelope(survey, record):
            if inner:
                yield from damages(survey, owner, inner, here)
            continue
        if item.required:
            yield "missing", here
        if _mistyped(spec, shape) is not None:
            yield "mistyped", here
        if _lookalike(spec, shape) is not None:
            yield "lookalike", here
        if "null" not in kinds(spec, shape):
            yield "null", here
        limits = _limits(spec, item.shape)
        if _out_of_range(limits) is not None:
            yield "out_of_range", here
        if _above(limits) not in (None, _out_of_range(limits)):
            yield "too_high", here
        if isinstance(shape, Array) and not survey.link(owner, here):  # A link says what a list may hold.
            if limits.get("minItems"):
                yield "too_few", here
            if 0 <= limits.get("maxItems", -1) <= _MOST_ITEMS:
                yield "too_many", here
            if _mistyped(spec, shape.items) is not None:
                yield "bad_item", here
        if 0 <= limits.get("maxBytes", limits.get("maxLength", -1)) <= _LARGEST:
            yield "too_long", here
        if inner and len(here) < 3:
            yield from damages(survey, owner, inner, here)


def record_in(spec: Spec, shape: Shape) -> Record | None:
    """The record that a value is, unless it is null."""
    options = [each for each in alternatives(spec, shape) if kinds(spec, each) != {"null"}]
    return options[0] if len(options) == 1 and isinstance(options[0], Record) else None


def _repeats_the_envelope(survey: Survey, record: Record) -> bool:
    """JSON-RPC's own fields are the same in every command, so damaging those of the first is enough."""
    if not (survey.spec.transport.envelope and record.field("jsonrpc") and survey.initiatives):
        return False
    return record not in survey.variants(survey.initiatives[0])


def damaged(spec: Spec, record: Record, value: dict[str, Any], damage: Damage, path: Path) -> dict[str, Any]:
    """A copy of the value with the damage done."""
    name, value = path[0], dict(value)
    item = record.field(name)
    shape = spec.resolve(item.shape) if item else None
    if len(path) > 1:
        if shape and (inner := record_in(spec, shape)):
            whole = value[name] if isinstance(value.get(name), dict) else _example(spec, inner)
            if isinstance(whole, dict):
                value[name] = damaged(spec, inner, whole, damage, path[1:])
    elif damage == "missing":
        value.pop(name, None)
    elif damage == "unknown_tag":
        value[name] = UNKNOWN_TAG
    elif item is None:
        value[name] = 1
    elif damage == "mistyped":
        value[name] = _mistyped(spec, item.shape)
    elif damage == "lookalike":
        value[name] = _lookalike(spec, item.shape)
    elif damage == "null":
        value[name] = None
    elif damage == "too_high":
        value[name] = _above(_limits(spec, item.shape))
    elif damage == "bad_item" and isinstance(shape, Array):
        value[name] = [*value.get(name, [])[1:], _mistyped(spec, shape.items)]
    elif damage in ("too_few", "too_many") and isinstance(shape, Array):
        limits = _limits(spec, item.shape)
        count = limits["minItems"] - 1 if damage == "too_few" else limits["maxItems"] + 1
        value[name] = (value.get(name) or [_example(spec, shape.items)])[:1] * count
    elif damage == "out_of_range":
        value[name] = _out_of_range(_limits(spec, item.shape))
    elif damage == "too_long":
        limits = _limits(spec, item.shape)
        size = limits.get("maxBytes", limits.get("maxLength", 0)) + 1
        value[name] = {"size": size} if isinstance(shape, Scalar) and shape.kind == "bytes" else "a" * size
    return value


def _limits(spec: Spec, shape: Shape) -> dict[str, Any]:
    return {**spec.resolve(shape).keywords, **shape.keywords}


def _mistyped(spec: Spec, shape: Shape) -> Any:
    allowed = kinds(spec, shape)
    return next((sample for kind, sample in _OTHER_TYPES.items() if kind not in allowed), None)


def _lookalike(spec: Spec, shape: Shape) -> Any:
    """A value of the wrong type that a careless check takes for the right one."""
    allowed = kinds(spec, shape)
    fitting = (sample for kind, other, sample in _LOOKALIKES if kind in allowed and other not in allowed)
    return next(fitting, None)


def _example(spec: Spec, shape: Shape) -> Any:
    try:
        return Examples(spec).of(shape)
    except NoExampleError:
        return None


def _above(limits: dict[str, Any]) -> Any:
    return limits["maximum"] + 1 if "maximum" in limits else limits.get("exclusiveMaximum")


def _out_of_range(limits: dict[str, Any]) -> Any:
    """A value of the right type that the limits just exclude."""
    listed = [limits["const"]] if "const" in limits else list(limits.get("enum", ()))
    if listed and all(type(each) is int for each in listed):
        return max(listed) + 1
    if listed and all(isinstance(each, str) for each in listed):
        return "not-a-listed-value"
    for key, step in (("minimum", -1), ("maximum", 1), ("exclusiveMinimum", 0), ("exclusiveMaximum", 0)):
        if key in limits:
            return limits[key] + step
    if limits.get("minLength", 0) > 0:
        return ""
    return "not the pattern!" if "pattern" in limits else None
