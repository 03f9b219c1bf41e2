"""Shapes as self-contained JSON Schema 2020-12."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any
from urllib.parse import quote

from sessionwire.spec.model import Spec
from sessionwire.spec.shapes import Array, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.terms import Side
from sessionwire.spec.traverse import reachable, tag_key

DIALECT = "https://json-schema.org/draft/2020-12/schema"

Schema = dict[str, Any]


def shape_schema(spec: Spec, shape: Shape) -> Schema:
    """A schema for one shape, with every type that it uses under `$defs`.

    JSON Schema cannot count bytes or run CEL, so those limits are the annotations `x-minBytes`,
    `x-maxBytes` and `x-checks`. `Judge` enforces them.
    """
    schema = {"$schema": DIALECT, **inline_schema(shape)}
    if used := definitions(spec, [shape]):
        schema["$defs"] = used
    return schema


def frames_schema(spec: Spec, side: Side) -> Schema:
    """A schema for any one frame that `side` may send."""
    frames = Union(members=tuple(Ref(name=message.reference) for message in spec.messages(side).values()))
    title = f"{spec.name} {spec.version}: {'a command' if side == 'client' else 'an event'}"
    return {"$schema": DIALECT, "title": title, **shape_schema(spec, frames)}


def definitions(spec: Spec, roots: Iterable[Shape]) -> dict[str, Schema]:
    """The `$defs` that these shapes need, by name."""
    names = {shape.name for shape in reachable(spec, roots) if isinstance(shape, Ref)}
    return {name: inline_schema(spec.named(name).shape) for name in sorted(names)}


def inline_schema(shape: Shape) -> Schema:
    """A shape's own schema, which refers to `#/$defs/NAME` for the types that it names."""
    schema: Schema = {"description": shape.description} if shape.description else {}
    schema |= _structure(shape)
    for keyword, value in shape.keywords.items():
        name = f"x-{keyword}" if keyword in ("minBytes", "maxBytes") else keyword
        if name in schema:  # A tuple's length, which the keyword must not replace.
            schema.setdefault("allOf", []).append({name: value})
        else:
            schema[name] = list(value) if isinstance(value, tuple) else deepcopy(value)
    if (most := shape.keywords.get("maxBytes")) is not None:
        schema.setdefault("maxLength", most)  # As near as a plain validator can get.
    if shape.checks:
        schema["x-checks"] = [{"expr": check.expr, "message": check.message} for check in shape.checks]
    if shape.deprecated is not None:
        schema["deprecated"] = True
    if shape.examples:
        schema["examples"] = deepcopy(list(shape.examples))
    return schema


def is_told_apart(union: Union) -> bool:
    """Whether its discriminator picks one member. `extends` may have replaced the field in some of them."""
    if union.discriminator is None:
        return False
    each = [_written_tags(member, union.discriminator) for member in union.members]
    tags = [tag for member in each for tag in member]
    return None not in tags and len(set(tags)) == len(tags)


def _written_tags(shape: Shape, key: str) -> set[tuple[str, Any] | None]:
    """None stands for a record that does not fix the tag. What is named, `extends` has left alone."""
    if isinstance(shape, Union):
        return {tag for member in shape.members for tag in _written_tags(member, key)}
    if not isinstance(shape, Record):
        return set()
    tag = shape.field(key)
    if tag is None or not tag.required or isinstance(tag.shape.keywords.get("const", []), dict | list):
        return {None}
    return {tag_key(tag.shape.keywords["const"])}


def _structure(shape: Shape) -> Schema:
    match shape:
        case Scalar(kind="any"):
            return {}
        case Scalar(kind="bytes"):
            return {"contentMediaType": "application/octet-stream"}
        case Scalar():
            return {"type": shape.kind}
        case Ref():
            return {"$ref": "#/$defs/" + quote(shape.name.replace("~", "~0").replace("/", "~1"), safe="$")}
        case Array():
            return {"type": "array", "items": inline_schema(shape.items)}
        case Tuple(items=()):
            return {"type": "array", "maxItems": 0}
        case Tuple():
            items = [inline_schema(item) for item in shape.items]
            return {"type": "array", "prefixItems": items, "items": False, "minItems": len(items)}
        case Map():
            return {"type": "object", "additionalProperties": inline_schema(shape.values)}
        case Record():
            return _record(shape)
        case Union(members=()):
            return {"not": {}}
        case Union():
            return {"oneOf" if is_told_apart(shape) else "anyOf": list(map(inline_schema, shape.members))}
    raise TypeError(f"not a concrete shape: {shape!r}")


def _record(record: Record) -> Schema:
    schema: Schema = {"type": "object"}
    if record.fields:
        schema["properties"] = {field.name: inline_schema(field.shape) for field in record.fields}
    if required := [field.name for field in record.fields if field.required]:
        schema["required"] = required
    if record.strict:
        schema["additionalProperties"] = False
    return schema
