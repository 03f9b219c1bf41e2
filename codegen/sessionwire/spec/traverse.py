"""Questions about shapes that the reader, the judge and the emitters all ask."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from sessionwire.spec.model import Spec
from sessionwire.spec.shapes import Array, Map, Record, Ref, Scalar, Shape, Tuple, Union

JSON_KINDS = frozenset({"string", "integer", "number", "boolean", "null", "array", "object"})


def children(shape: Shape) -> tuple[Shape, ...]:
    """The shapes written directly inside this one. Names are not followed."""
    match shape:
        case Array():
            return (shape.items,)
        case Tuple():
            return shape.items
        case Map():
            return (shape.values,)
        case Record():
            return tuple(field.shape for field in shape.fields)
        case Union():
            return shape.members
    return ()


def map_children(shape: Shape, change: Callable[[Shape], Shape]) -> Shape:
    match shape:
        case Array():
            return replace(shape, items=change(shape.items))
        case Tuple():
            return replace(shape, items=tuple(map(change, shape.items)))
        case Map():
            return replace(shape, values=change(shape.values))
        case Record():
            return replace(shape, fields=tuple(replace(f, shape=change(f.shape)) for f in shape.fields))
        case Union():
            return replace(shape, members=tuple(map(change, shape.members)))
    return shape


def reachable(spec: Spec, roots: Iterable[Shape]) -> Iterator[Shape]:
    """Each root and every shape inside one, following names; each is given once."""
    pending = list(roots)[::-1]
    seen: set[int] = set()
    while pending:
        shape = pending.pop()
        if id(shape) not in seen:
            seen.add(id(shape))
            yield shape
            pending += [spec.named(shape.name).shape] if isinstance(shape, Ref) else children(shape)[::-1]


def alternatives(spec: Spec, shape: Shape) -> list[Shape]:
    """What a value of this shape can be, with names followed and unions flattened."""
    if not isinstance(shape := spec.resolve(shape), Union):
        return [shape]
    found: dict[int, Shape] = {}
    pending: list[Shape] = [shape]
    while pending:
        current = spec.resolve(pending.pop())
        if id(current) not in found:
            found[id(current)] = current
            pending += current.members[::-1] if isinstance(current, Union) else ()
    return [one for one in found.values() if not isinstance(one, Union)]


def kinds(spec: Spec, shape: Shape) -> frozenset[str]:
    """The JSON types that a shape allows, or `bytes`. Where `number` is one, so is `integer`."""
    found: set[str] = set()
    for one in alternatives(spec, shape):
        if isinstance(one, Scalar):
            found |= {"any": JSON_KINDS, "number": {"number", "integer"}}.get(one.kind, {one.kind})
        else:
            found.add("array" if isinstance(one, Array | Tuple) else "object")
    return frozenset(found)


def default_of(spec: Spec, shape: Shape) -> tuple[Any, ...]:
    """The default of a shape, or else of the type that it names; empty if there is none."""
    while "default" not in shape.keywords and isinstance(shape, Ref):
        shape = spec.named(shape.name).shape
    return (shape.keywords["default"],) if "default" in shape.keywords else ()


def kind_of(value: Any) -> str:
    """A value's JSON type. A number with no fraction is an `integer`, however it was written."""
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    for python_type, kind in _KINDS:
        if isinstance(value, python_type):
            return kind
    return type(value).__name__


_KINDS = (
    (str, "string"),
    (bool, "boolean"),
    (int, "integer"),
    (dict, "object"),
    (list | tuple, "array"),
    (type(None), "null"),
)


def tag_key(value: Any) -> tuple[str, Any]:
    """A tag as a dictionary key, under which `true` is not `1`."""
    return kind_of(value), value


def tag_values(spec: Spec, shape: Shape, field_name: str) -> tuple[Any, ...]:
    """The constants that a field takes across a shape's records; empty unless every one fixes it."""
    found = {}
    for one in alternatives(spec, shape):
        field = one.field(field_name) if isinstance(one, Record) else None
        if field is None or not field.required:
            return ()
        keywords = {**spec.resolve(field.shape).keywords, **field.shape.keywords}
        if "const" not in keywords or isinstance(keywords["const"], dict | list):
            return ()
        found[tag_key(keywords["const"])] = keywords["const"]
    return tuple(found.values())
