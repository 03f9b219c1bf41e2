"""What can be told about a shape before seeing a value, which keeps the checks short."""

from typing import Any

from sessionwire.emit.typescript.declarations import Declarations
from sessionwire.emit.typescript.limits import choices, kind_of
from sessionwire.emit.typescript.source import literal
from sessionwire.spec.shapes import Array, Record, Ref, Scalar, Shape, Tuple, Union

EVERY_KIND = frozenset({"null", "boolean", "number", "string", "array", "object"})
_NOUNS = {"null": "null", "integer": "an integer", "any": "a JSON value", "bytes": "a file"}


def kinds(shape: Shape, declared: Declarations) -> frozenset[str]:
    """The kinds of JSON value that a valid value may have."""
    match shape:
        case Ref():
            found = kinds(declared[shape].shape, declared)
        case Union():
            found = frozenset(kind for member in shape.members for kind in kinds(member, declared))
        case Scalar(kind="any" | "bytes"):
            found = EVERY_KIND
        case Scalar():
            found = frozenset({"number" if shape.kind == "integer" else shape.kind})
        case _:
            found = frozenset({"array" if isinstance(shape, Array | Tuple) else "object"})
    values = choices(shape)
    return found if values is None else found & set(map(kind_of, values))


def tags(shape: Shape, field: str, declared: Declarations) -> list[Any] | None:
    """The values that `field` can have in a valid value, when it is required and they are listed."""
    match shape:
        case Ref():
            return tags(declared[shape].shape, field, declared)
        case Union():
            each = [tags(member, field, declared) for member in shape.members]
            return None if None in each else [value for values in each for value in values or ()]
        case Record() if (found := shape.field(field)) and found.required:
            tag = found.shape
            while choices(tag) is None and isinstance(tag, Ref):
                tag = declared[tag].shape
            values = choices(tag)
            return list(values) if values and all(map(is_primitive, values)) else None
    return None


def is_primitive(value: Any) -> bool:
    return kind_of(value) not in ("array", "object")


def describe(shape: Shape, declared: Declarations) -> str:
    """Follows "must be"."""
    if (values := choices(shape)) is not None:
        return either([literal(value) for value in values])
    match shape:
        case Ref():
            return f"a valid {declared[shape].name}"
        case Union():
            return either([describe(member, declared) for member in shape.members])
        case Scalar():
            return _NOUNS.get(shape.kind, f"a {shape.kind}")
        case Tuple():
            return f"an array of length {len(shape.items)}"
    return "an array" if isinstance(shape, Array) else "an object"


def either(options: list[str]) -> str:
    *others, last = list(dict.fromkeys(options)) or ["absent"]
    if len(others) > 12:
        return f"{', '.join(others[:8])} or one of {len(others) - 7} more"
    return f"{', '.join(others)} or {last}" if others else last
